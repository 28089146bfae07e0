// Forms that torch-mlir would rewrite wrongly even though they are not constant, turned into equal
// forms that it leaves alone. Hiding them would not do, since torch-mlir's back ends fold too.
#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>

namespace tms {
namespace {

/// floordiv.int(c, mul.int(x, c)) -> floordiv.int(1, x), which torch-mlir would take for x.
Result cancelCommonFactor(Op op, Rewriter &rewriter) {
  auto dividend = op.numOperands() == 2 ? rewriter.constantInt(op.operand(0)) : std::nullopt;
  Op product = dividend ? op.operand(1).producer("aten.mul.int") : Op{};
  if (!product || dividend == 0)
    return rewriter.fail("it does not divide a constant by a product");
  for (size_t side : {0, 1})
    if (rewriter.constantInt(product.operand(side)) == dividend)
      return rewriter.replaceWithNew("aten.floordiv.int",
                                     {rewriter.integer(1), product.operand(1 - side)});
  return rewriter.fail("no factor equals the dividend");
}

/// eq(x, x) -> logical_not(ne(x, x)) for floats, where torch-mlir forgets about NaN.
Result keepNaNCheck(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 2 || op.operand(0) != op.operand(1))
    return rewriter.fail("the operands differ");
  const Tensor *self = rewriter.fact(op.operand(0)).ifTensor();
  if (self && self->knownDType && category(self->dtype()) < Category::Float &&
      op.result().type().is(TypeKind::ValueTensor) && self->isStatic())
    return rewriter.replace(rewriter.literal({self->sizes(), Type::parse(op.context(), "i1")},
                                             std::string(!self->countUpTo(0), '\1')));
  Value differs = rewriter.op("aten.ne.Tensor", op.result().type(), op.operands());
  return rewriter.replaceWithNew("aten.logical_not", {differs});
}

/// tensor.int(a, dtype) -> to.dtype(NumToTensor(a), dtype), where torch-mlir would drop the cast.
Rewrite exposeCast(DType exact) {
  return [=](Op op, Rewriter &rewriter) {
    if (!op.result().type().is(TypeKind::ValueTensor) || op.fullName() == "torch.operator")
      return rewriter.fail("the op is not the dialect's, or gives a mutable tensor");
    auto dtype = rewriter.fact(op.result()).tensor().knownDType;
    if (!dtype || dtype == exact)
      return rewriter.fail("it casts nothing");
    TensorType wide{Sizes{}, Type::parse(op.context(), info(exact).name)};
    Value scalar =
        rewriter.op("prim.NumToTensor.Scalar", wide.asValueTensor(op.context()), {op.operand(0)});
    Value code = rewriter.integer(static_cast<int64_t>(*dtype)), no = rewriter.boolean(false);
    return rewriter.replaceWithNew("aten.to.dtype", {scalar, code, no, no, rewriter.none()});
  };
}

/// unflatten(x, -1, sizes) -> unflatten(x, rank - 1, sizes), where torch-mlir would add 1 to the
/// -1.
Result countDimFromFront(Op op, Rewriter &rewriter) {
  auto dim = op.numOperands() == 3 ? rewriter.constantInt(op.operand(1)) : std::nullopt;
  const Tensor *self = dim ? rewriter.fact(op.operand(0)).ifTensor() : nullptr;
  if (!self || !self->knownShape || *dim >= 0 || *dim < -self->rank())
    return rewriter.fail("the dim does not count from the end of a known rank");
  return rewriter.replaceWithNew(
      "aten.unflatten.int", {op.operand(0), rewriter.integer(*dim + self->rank()), op.operand(2)});
}

/// where(c, x, x) -> expand(x, shape), where torch-mlir would not broadcast.
Result keepBroadcast(Op op, Rewriter &rewriter) {
  const Tensor *result = rewriter.fact(op.result()).ifTensor();
  if (op.numOperands() != 3 || op.operand(1) != op.operand(2) || !result || !result->isStatic() ||
      !op.result().type().is(TypeKind::ValueTensor))
    return rewriter.fail("the branches differ, or the result is not a static value tensor");
  std::vector<Value> sizes;
  for (int64_t size : result->sizes())
    sizes.push_back(rewriter.integer(size));
  return rewriter.replaceWithNew("aten.broadcast_to",
                                 {op.operand(1), rewriter.list(rewriter.intType(), sizes)});
}

/// any.dims(x, dims) -> to(any.dims(x != 0, dims), uint8), where torch-mlir would give x itself.
Result reduceBytesAsTruths(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 3 || !op.result().type().is(TypeKind::ValueTensor) ||
      rewriter.fact(op.operand(0)).tensor().knownDType != DType::UInt8)
    return rewriter.fail("the operand is not a value tensor of uint8");
  Type unknown = Type::parse(op.context(), "!torch.vtensor");
  Value truths = rewriter.op("aten.ne.Scalar", unknown, {op.operand(0), rewriter.integer(0)});
  Value any = rewriter.op(op.name(), unknown, {truths, op.operand(1), op.operand(2)});
  Value code = rewriter.integer(static_cast<int64_t>(DType::UInt8)), no = rewriter.boolean(false);
  return rewriter.replaceWithNew("aten.to.dtype", {any, code, no, no, rewriter.none()});
}

/// item(x) -> Int.Tensor(x) for an int out of a bool tensor, where torch-mlir would give -1.
Result readTruthAsOne(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 1 || !op.result().type().is(TypeKind::Int) ||
      rewriter.fact(op.operand(0)).tensor().knownDType != DType::Bool)
    return rewriter.fail("it does not read an int out of a bool tensor");
  if (std::ranges::all_of(op.result().uses(), [](Use use) { return use.user.is("aten.Bool.int"); }))
    return rewriter.fail("only the truth of the int is used");
  return rewriter.replaceWithNew("aten.Int.Tensor", op.operands());
}

/// Takes a few elements out of a literal that is too large to fold. torch-mlir's back ends would do
/// so with a fold that crashes on a step.
Result pickFromLargeLiteral(Op op, Rewriter &rewriter) {
  constexpr int64_t mostPicked = 16, largestLiteral = 1 << 20;
  Op literal = op.operand(0).producer("vtensor.literal");
  Type type = op.result().type();
  if (!literal || rewriter.fact(literal.result()).tensor().isConstant())
    return rewriter.fail("the operand is not a large literal");
  if (!type.is(TypeKind::ValueTensor) || !rewriter.fact(op.result()).tensor().countUpTo(mostPicked))
    return rewriter.fail("the result may have more than 16 elements");
  auto picked =
      meet(rewriter.evaluate(mostPicked, readConstant(literal, largestLiteral)), describe(type));
  if (!picked || !isConstant(*picked, type))
    return rewriter.fail("the positions are not constant, or the literal cannot be read");
  return rewriter.replace(buildConstant(rewriter, *picked, type));
}

/// index_select(x, dim, a ui64 literal) -> the same with an si64 one, which we can fold.
Result signIndex(Op op, Rewriter &rewriter) {
  Op producer = op.numOperands() == 3 ? op.operand(2).producer("vtensor.literal") : Op{};
  auto index = producer ? Literal::of(producer) : std::nullopt;
  if (!index || !index->isSplat() || index->type().element.str() != "ui64")
    return rewriter.fail("the index is not one ui64");
  Value signedIndex = rewriter.literal({index->type().sizes, Type::parse(op.context(), "si64")},
                                       *index->bytes(sizeof(int64_t)));
  return rewriter.replaceWithNew(op.name(), {op.operand(0), op.operand(1), signedIndex});
}

} // namespace

Patterns avoidFoldPatterns() {
  return {
      {"cancelCommonFactor", cancelCommonFactor, {"aten.floordiv.int"}},
      {"countDimFromFront", countDimFromFront, {"aten.unflatten.int"}},
      {"exposeCast", exposeCast(DType::Float64), {"aten.tensor.float"}},
      {"exposeCast", exposeCast(DType::Int64), {"aten.tensor.int"}},
      {"keepBroadcast", keepBroadcast, {"aten.where.self"}},
      {"keepNaNCheck", keepNaNCheck, {"aten.eq.Tensor"}},
      {"pickFromLargeLiteral",
       pickFromLargeLiteral,
       {"aten.index_select", "aten.select.int", "aten.slice.Tensor"}},
      {"readTruthAsOne", readTruthAsOne, {"aten.item"}},
      {"reduceBytesAsTruths", reduceBytesAsTruths, {"aten.any.dims"}},
      {"signIndex", signIndex, {"aten.index_select"}},
  };
}

} // namespace tms
