// The results of one op without regions, from what is known of its operands.
#pragma once

#include "torch-mlir-static/Eval/Rules.h"
#include "torch-mlir-static/IR/Switches.h"

#include <unordered_map>

namespace tms {

struct InferenceOptions {
  /// Tensors with more elements are not folded, unless they are splats.
  int64_t maxElements = 4096;
  /// Also asks whether an op whose results are declared static can take its operands.
  bool checkDeclared = false;
  Switches switches = {};
};

/// Asks the evaluator first, and the shape library for what that leaves open.
class ResultInference {
public:
  explicit ResultInference(InferenceOptions options) : options(options) {}

  /// One datum for each result, which agrees with its type. Throws `Raises`.
  List infer(Op op, const List &operands);
  /// `describe(type)`, remembered.
  const Datum &declared(Type type);
  /// Why the results of `op` are not all constant. For messages alone, as it evaluates once more.
  std::string whyNotConstant(Op op, const List &operands);

private:
  List evaluate(Op op, const List &operands);
  Datum apply(const Rule &rule, Op op, const List &operands);
  List consultLibrary(Op op, const List &operands, const List &known);
  void narrow(List &known, const List &inferred) const;

  InferenceOptions options;
  std::unordered_map<Type, Datum, HandleHash> descriptions;
  std::unordered_map<std::string, List> libraryAnswers;
};

/// Whether anything can infer the shapes of an op's results.
bool hasShapeRule(Op op);

} // namespace tms
