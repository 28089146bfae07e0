// Forms that stock would rewrite wrongly even though they are not constant, turned into equal
// forms that it leaves alone. Hiding them would not do, since stock's back ends fold too.
#include "torch-mlir-static/Eval/Rules.h"
#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

namespace tms {
namespace {

/// floordiv.int(c, mul.int(x, c)) -> floordiv.int(1, x), which stock would take for x.
bool cancelCommonFactor(Op op, Rewriter &rewriter) {
  auto dividend = op.numOperands() == 2 ? rewriter.constantInt(op.operand(0)) : std::nullopt;
  Op product = dividend ? op.operand(1).producer("aten.mul.int") : Op{};
  if (!product || dividend == 0)
    return false;
  for (size_t side : {0, 1})
    if (rewriter.constantInt(product.operand(side)) == dividend)
      return rewriter.replaceWithNew("aten.floordiv.int",
                                     {rewriter.integer(1), product.operand(1 - side)});
  return false;
}

/// eq(x, x) -> logical_not(ne(x, x)) for floats, where stock forgets about NaN.
bool keepNaNCheck(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 2 || op.operand(0) != op.operand(1))
    return false;
  const Tensor *self = rewriter.fact(op.operand(0)).ifTensor();
  if (self && self->knownDType && category(self->dtype()) < Category::Float &&
      op.result().type().is(TypeKind::ValueTensor) && self->isStatic())
    return rewriter.replace(rewriter.literal({self->sizes(), Type::parse(op.context(), "i1")},
                                             std::string(!self->countUpTo(0), '\1')));
  Value differs = rewriter.op("aten.ne.Tensor", op.result().type(), op.operands());
  return rewriter.replaceWithNew("aten.logical_not", {differs});
}

/// tensor.int(a, dtype) -> to.dtype(NumToTensor(a), dtype), where stock would drop the cast.
Pattern exposeCast(DType exact) {
  return [=](Op op, Rewriter &rewriter) {
    if (!op.result().type().is(TypeKind::ValueTensor) || op.fullName() == "torch.operator")
      return false;
    auto dtype = rewriter.fact(op.result()).tensor().knownDType;
    if (!dtype || dtype == exact)
      return false;
    TensorType wide{Sizes{}, Type::parse(op.context(), info(exact).name)};
    Value scalar =
        rewriter.op("prim.NumToTensor.Scalar", wide.asValueTensor(op.context()), {op.operand(0)});
    Value code = rewriter.integer(static_cast<int64_t>(*dtype)), no = rewriter.boolean(false);
    return rewriter.replaceWithNew("aten.to.dtype", {scalar, code, no, no, rewriter.none()});
  };
}

/// unflatten(x, -1, sizes) -> unflatten(x, rank - 1, sizes), where stock would add 1 to the -1.
bool countDimFromFront(Op op, Rewriter &rewriter) {
  auto dim = op.numOperands() == 3 ? rewriter.constantInt(op.operand(1)) : std::nullopt;
  const Tensor *self = dim ? rewriter.fact(op.operand(0)).ifTensor() : nullptr;
  if (!self || !self->knownShape || *dim >= 0 || *dim < -self->rank())
    return false;
  return rewriter.replaceWithNew(
      "aten.unflatten.int", {op.operand(0), rewriter.integer(*dim + self->rank()), op.operand(2)});
}

/// where(c, x, x) -> expand(x, shape), where stock would not broadcast.
bool keepBroadcast(Op op, Rewriter &rewriter) {
  const Tensor *result = rewriter.fact(op.result()).ifTensor();
  if (op.numOperands() != 3 || op.operand(1) != op.operand(2) || !result || !result->isStatic() ||
      !op.result().type().is(TypeKind::ValueTensor))
    return false;
  std::vector<Value> sizes;
  for (int64_t size : result->sizes())
    sizes.push_back(rewriter.integer(size));
  return rewriter.replaceWithNew("aten.broadcast_to",
                                 {op.operand(1), rewriter.list(rewriter.intType(), sizes)});
}

/// Folds a few elements out of a literal that is above our cap, as stock's back ends would do
/// with a fold that crashes on a step.
bool foldSliceOfLargeLiteral(Op op, Rewriter &rewriter) {
  constexpr int64_t stockCap = 16, largestLiteral = 1 << 20;
  Op literal = op.operand(0).producer("vtensor.literal");
  if (!literal || rewriter.fact(literal.result()).tensor().isConstant() ||
      !op.result().type().is(TypeKind::ValueTensor) ||
      !rewriter.fact(op.result()).tensor().countUpTo(stockCap))
    return false;
  List operands = {readConstant(literal, largestLiteral)};
  for (size_t index = 1; index < op.numOperands(); ++index)
    operands.push_back(rewriter.fact(op.operand(index)));
  auto sliced =
      meet((*findRule(op.name()))({operands, {}, stockCap}), describe(op.result().type()));
  return sliced && isConstant(*sliced, op.result().type()) &&
         rewriter.replace(buildConstant(rewriter, *sliced, op.result().type()));
}

} // namespace

PatternTable detourPatterns() {
  return {
      {"aten.eq.Tensor", keepNaNCheck},
      {"aten.floordiv.int", cancelCommonFactor},
      {"aten.select.int", foldSliceOfLargeLiteral},
      {"aten.slice.Tensor", foldSliceOfLargeLiteral},
      {"aten.tensor.float", exposeCast(DType::Float64)},
      {"aten.tensor.int", exposeCast(DType::Int64)},
      {"aten.unflatten.int", countDimFromFront},
      {"aten.where.self", keepBroadcast},
  };
}

} // namespace tms
