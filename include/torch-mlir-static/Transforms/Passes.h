// The passes. Each works on a module or on one function.
#pragma once

#include "torch-mlir-static/Shapes/Results.h"

namespace tms {

/// Folds values and refines types until nothing changes, and gives whether anything did.
/// Function signatures stay as they are.
bool resolve(Op root, const InferenceOptions &options);

/// What the next of torch-mlir's passes runs.
enum class NextPass {
  /// The ops' canonicalization patterns, and their folds.
  Canonicalization,
  /// Patterns of its own, which need to see the tensor ops, and the ops' folds.
  Lowering,
};

/// Turns the ops that torch-mlir would get wrong into opaque ones.
void hideOps(Op root, NextPass next);
/// Undoes `hideOps`.
void revealOps(Op root);

struct Census {
  int64_t ops = 0;
  /// Tensors with a dynamic dim or an unknown rank.
  int64_t dynamicValues = 0;
  /// Values of type `!torch.tensor`.
  int64_t mutableValues = 0;
  /// A hash of the op names and result types, in any order.
  uint64_t fingerprint = 0;
};

Census takeCensus(Op root);

/// What is known of the program, as the JSON that `analysis.py` reads.
std::string describeAsJson(Op root, InferenceOptions options, bool withFacts);
/// The patterns, the ops that have a fold, and the views, as the JSON that `native.py` reads.
std::string tablesAsJson();

} // namespace tms
