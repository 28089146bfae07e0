// The evaluator: for each op that it knows, a rule from what is known of the operands to what is
// known of the result. A rule throws `Raises` or `Undecided` where it gives no result.
#pragma once

#include "torch-mlir-static/Eval/Datum.h"

#include <unordered_map>

namespace tms {

/// One application of an op.
struct Call {
  std::span<const Datum> operands;
  /// The dtype that the IR declares for the result.
  std::optional<DType> declaredDType;
  /// Tensors with more elements keep no values, unless they are splats.
  int64_t maxElements;

  /// An operand, or None where the op has fewer.
  const Datum &operator[](size_t index) const;
  /// The dtype that an operand names, or `otherwise` where it is None.
  std::optional<DType> dtype(size_t index, std::optional<DType> otherwise) const;
  /// An operand that names a dim of `tensor`.
  int64_t dim(size_t index, const Tensor &tensor) const;
  /// For a form that eager refuses, and that torch-mlir's ONNX conversion gives ONNX's meaning.
  /// That conversion declares its types, so this raises where the result has none.
  void allowOnnxForm(const char *form) const;

  /// `result` with `element(index)` at each position, if it is static and small enough.
  Tensor generate(Tensor result, const std::function<Number(const Index &)> &element) const;
  /// A tensor of `shape` that takes its elements from `source`. `locate` turns a position in the
  /// result into the position in the source.
  Tensor rearrange(const Tensor &source, Shape shape,
                   const std::function<void(Index &)> &locate) const;
};

/// Lets a table be searched by a `string_view`.
struct NameHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// An op with several results gives them as a list.
using Rule = std::function<Datum(const Call &)>;
using RuleTable = std::unordered_map<std::string, Rule, NameHash, std::equal_to<>>;

const RuleTable &allRules();
/// The rule for an op such as `aten.add.Tensor`, or null.
const Rule *findRule(std::string_view name);

// One table for each family of ops.
RuleTable scalarRules();
RuleTable listRules();
RuleTable queryRules();
RuleTable creationRules();
RuleTable elementwiseRules();
RuleTable reshapeRules();
RuleTable sliceRules();
RuleTable indexingRules();
RuleTable reductionRules();

/// `tensor.to(dtype)`.
Tensor convert(const Tensor &tensor, std::optional<DType> dtype);

} // namespace tms
