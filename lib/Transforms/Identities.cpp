// Ops that give back one of their operands.
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>

namespace tms {
namespace {

/// Whether `value` is a value tensor with the shape and the dtype of the op's result.
bool matchesResult(Value value, Op op, Rewriter &rewriter) {
  if (!value.type().is(TypeKind::ValueTensor) || !op.result().type().is(TypeKind::ValueTensor))
    return false;
  const Tensor &from = rewriter.fact(value).tensor(), &to = rewriter.fact(op.result()).tensor();
  Type element = TensorType::of(value.type())->element;
  return element && element == TensorType::of(op.result().type())->element && from.knownShape &&
         to.knownShape && std::ranges::equal(from.shape(), to.shape(), surelyEqual);
}

/// view(x, sizes) -> x, for an op that moves no element when it keeps the shape and the dtype.
bool dropIfTypeIsKept(Op op, Rewriter &rewriter) {
  return op.numOperands() > 0 && matchesResult(op.operand(0), op, rewriter) &&
         rewriter.replace(op.operand(0));
}

/// slice(x, dim, start, end, 1) -> x, where nothing is cut off.
bool dropWholeSlice(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 5 || rewriter.constantInt(op.operand(4)) != 1)
    return false;
  // This holds whichever dim is meant.
  bool isWhole = rewriter.constantInt(op.operand(2)) == 0 &&
                 rewriter.constantInt(op.operand(3)) == INT64_MAX &&
                 op.operand(0).type() == op.result().type() &&
                 op.result().type().is(TypeKind::ValueTensor);
  return isWhole ? rewriter.replace(op.operand(0)) : dropIfTypeIsKept(op, rewriter);
}

/// index_select(x, dim, [0]) -> x, where the dim has one element.
bool dropOnlyChoice(Op op, Rewriter &rewriter) {
  const Tensor *index = op.numOperands() == 3 ? rewriter.fact(op.operand(2)).ifTensor() : nullptr;
  return index && index->countUpTo(1) == 1 && dropIfTypeIsKept(op, rewriter);
}

/// any.dims(x, dims) -> x, for bools and dims of one element.
bool dropAnyOfOne(Op op, Rewriter &rewriter) {
  const Tensor *result = rewriter.fact(op.result()).ifTensor();
  return result && result->knownDType == DType::Bool && dropIfTypeIsKept(op, rewriter);
}

/// where(true, a, b) -> a;  where(c, a, a) -> a
bool dropDecidedWhere(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 3 || !rewriter.fact(op.operand(0)).ifTensor())
    return false;
  const Elements &condition = rewriter.fact(op.operand(0)).tensor().elements;
  auto truth = op.operand(1) == op.operand(2) ? true
               : condition.isSplat()          ? condition[0].truth()
                                              : std::nullopt;
  Value chosen = op.operand(truth == true ? 1 : 2);
  return truth && matchesResult(chosen, op, rewriter) && rewriter.replace(chosen);
}

/// cast(x) -> x, once x has the type of the cast.
bool dropEmptyCast(Op op, Rewriter &rewriter) {
  return op.operand(0).type() == op.result().type() && rewriter.replace(op.operand(0));
}

/// add.int(a, 0) -> a;  sub.int(add.int(a, b), b) -> a
bool reuseEqualInt(Op op, Rewriter &rewriter) {
  if (!op.result().type().is(TypeKind::Int))
    return false;
  const Integer &result = rewriter.fact(op.result()).integer();
  for (Value operand : op.operands())
    if (operand.type().is(TypeKind::Int) && surelyEqual(rewriter.fact(operand).integer(), result))
      return rewriter.replace(operand);
  return result.asSymbol() && rewriter.symbols.canBuild(result, op) &&
         rewriter.replace(rewriter.symbols.build(result, rewriter));
}

} // namespace

PatternTable identityPatterns() {
  return {
      {"aten._to_copy", dropIfTypeIsKept},
      {"aten.add.int", reuseEqualInt},
      {"aten.any.dims", dropAnyOfOne},
      {"aten.broadcast_to", dropIfTypeIsKept},
      {"aten.expand", dropIfTypeIsKept},
      {"aten.floordiv.int", reuseEqualInt},
      {"aten.index_select", dropOnlyChoice},
      {"aten.mul.int", reuseEqualInt},
      {"aten.reshape", dropIfTypeIsKept},
      {"aten.slice.Tensor", dropWholeSlice},
      {"aten.sub.int", reuseEqualInt},
      {"aten.to.dtype", dropIfTypeIsKept},
      {"aten.view", dropIfTypeIsKept},
      {"aten.where.self", dropDecidedWhere},
      {"tensor_static_info_cast", dropEmptyCast},
  };
}

} // namespace tms
