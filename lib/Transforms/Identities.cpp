// Ops that give back one of their operands.
#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>
#include <array>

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
Result dropIfTypeIsKept(Op op, Rewriter &rewriter) {
  if (op.numOperands() == 0 || !matchesResult(op.operand(0), op, rewriter))
    return rewriter.fail("the shape or the dtype may change");
  return rewriter.replace(op.operand(0));
}

/// slice(x, dim, start, end, 1) -> x, where nothing is cut off.
Result dropWholeSlice(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 5 || rewriter.constantInt(op.operand(4)) != 1)
    return rewriter.fail("the step is not 1");
  // This holds whichever dim is meant.
  if (rewriter.constantInt(op.operand(2)) == 0 &&
      rewriter.constantInt(op.operand(3)) == INT64_MAX &&
      op.operand(0).type() == op.result().type() && op.result().type().is(TypeKind::ValueTensor))
    return rewriter.replace(op.operand(0));
  bool isPartKnown = std::ranges::all_of(
      std::array{1, 2, 3}, [&](size_t index) { return !!rewriter.constantInt(op.operand(index)); });
  if (isPartKnown && matchesResult(op.operand(0), op, rewriter) &&
      !meet(rewriter.evaluate(0), describe(op.result().type())))
    return rewriter.fail("the bounds contradict the declared type");
  return dropIfTypeIsKept(op, rewriter);
}

/// index_select(x, dim, [0]) -> x, where the dim has one element.
Result dropOnlyChoice(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 3 || rewriter.fact(op.operand(2)).tensor().countUpTo(1) != 1)
    return rewriter.fail("there is not exactly one index");
  return dropIfTypeIsKept(op, rewriter);
}

/// any.dims(x, dims) -> x, for bools and dims of one element.
Result dropAnyOfOne(Op op, Rewriter &rewriter) {
  if (rewriter.fact(op.result()).tensor().knownDType != DType::Bool)
    return rewriter.fail("the result is not of bools");
  return dropIfTypeIsKept(op, rewriter);
}

/// where(true, a, b) -> a;  where(c, a, a) -> a
Result dropDecidedWhere(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 3)
    return rewriter.fail("it does not have three operands");
  const Elements &condition = rewriter.fact(op.operand(0)).tensor().elements;
  auto truth = op.operand(1) == op.operand(2) ? true
               : condition.isSplat()          ? condition[0].truth()
                                              : std::nullopt;
  if (!truth)
    return rewriter.fail("the condition is not one constant");
  Value chosen = op.operand(*truth ? 1 : 2);
  if (!matchesResult(chosen, op, rewriter))
    return rewriter.fail("the chosen operand may be broadcast or promoted");
  return rewriter.replace(chosen);
}

/// cast(x) -> x, once x has the type of the cast.
Result dropEmptyCast(Op op, Rewriter &rewriter) {
  if (op.operand(0).type() != op.result().type())
    return rewriter.fail("the types differ");
  return rewriter.replace(op.operand(0));
}

/// add.int(a, 0) -> a;  sub.int(add.int(a, b), b) -> a
Result reuseEqualInt(Op op, Rewriter &rewriter) {
  if (!op.result().type().is(TypeKind::Int))
    return rewriter.fail("the result is not an int");
  const Integer &result = rewriter.fact(op.result()).integer();
  for (Value operand : op.operands())
    if (operand.type().is(TypeKind::Int) && surelyEqual(rewriter.fact(operand).integer(), result))
      return rewriter.replace(operand);
  if (!result.asSymbol() || !rewriter.symbols.canBuild(result, op))
    return rewriter.fail("no earlier int is known to be equal");
  return rewriter.replace(rewriter.symbols.build(result, rewriter));
}

} // namespace

Patterns identityPatterns() {
  return {
      {"dropAnyOfOne", dropAnyOfOne, {"aten.any.dims"}},
      {"dropDecidedWhere", dropDecidedWhere, {"aten.where.self"}},
      {"dropEmptyCast", dropEmptyCast, {"tensor_static_info_cast"}},
      {"dropIfTypeIsKept",
       dropIfTypeIsKept,
       {"aten._to_copy", "aten.broadcast_to", "aten.expand", "aten.reshape", "aten.to.dtype",
        "aten.view"}},
      {"dropOnlyChoice", dropOnlyChoice, {"aten.index_select"}},
      {"dropWholeSlice", dropWholeSlice, {"aten.slice.Tensor"}},
      {"reuseEqualInt",
       reuseEqualInt,
       {"aten.Int.Scalar", "aten.add.int", "aten.floordiv.int", "aten.mul.int", "aten.sub.int"}},
  };
}

} // namespace tms
