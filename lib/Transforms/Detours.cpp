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

/// pad(x, [1, 2, 0, 0], "circular") -> pad(x, [1, 2], "circular"), which stock would try to
/// decompose for ever.
bool dropTrailingZeroPads(Op op, Rewriter &rewriter) {
  Op list = op.numOperands() == 4 ? op.operand(1).producer("prim.ListConstruct") : Op{};
  if (!list || rewriter.fact(op.operand(2)).text() == "constant")
    return false;
  Sizes pads = rewriter.fact(list.result()).constants();
  std::vector<Value> kept = list.operands();
  while (kept.size() > 2 && pads[kept.size() - 1] == 0 && pads[kept.size() - 2] == 0)
    kept.resize(kept.size() - 2);
  return kept.size() < pads.size() &&
         rewriter.replaceWithNew("aten.pad",
                                 {op.operand(0), rewriter.list(rewriter.intType(), kept),
                                  op.operand(2), op.operand(3)});
}

/// tril_indices(..., dtype) -> to(tril_indices(..., int64), dtype). Stock would try to decompose it
/// for ever without a dtype, and takes any other for int64.
bool makeIndicesAsInt64(Op op, Rewriter &rewriter) {
  constexpr size_t dtype = 3;
  constexpr auto int64 = static_cast<int64_t>(DType::Int64);
  std::vector<Value> operands = op.operands();
  if (op.fullName() == "torch.operator" || !op.result().type().is(TypeKind::ValueTensor))
    return false;
  bool isDefault = rewriter.fact(operands[dtype]).isNone();
  if (!isDefault && rewriter.fact(operands[dtype]).constant() == int64)
    return false;
  Value wanted = std::exchange(operands[dtype], rewriter.integer(int64));
  if (isDefault)
    return rewriter.replaceWithNew(op.name(), operands);
  TensorType wide{TensorType::of(op.result().type())->sizes, Type::parse(op.context(), "si64")};
  Value indices = rewriter.op(op.name(), wide.asValueTensor(op.context()), operands);
  Value no = rewriter.boolean(false);
  return rewriter.replaceWithNew("aten.to.dtype", {indices, wanted, no, no, rewriter.none()});
}

/// to(x, dtype=None) -> to(x, dtype(x)), where stock would give invalid IR, or never end.
Pattern nameOwnDType(size_t dtype) {
  return [=](Op op, Rewriter &rewriter) {
    std::vector<Value> operands = op.operands();
    if (op.fullName() == "torch.operator" || !rewriter.fact(operands[dtype]).isNone())
      return false;
    operands[dtype] = rewriter.op("prim.dtype", rewriter.intType(), {operands[0]});
    return rewriter.replaceWithNew(op.name(), operands);
  };
}

/// repeat(x, [2, 0]) -> a literal without elements, which stock would not know how to shape.
bool foldEmptyResult(Op op, Rewriter &rewriter) {
  const Tensor &result = rewriter.fact(op.result()).tensor();
  if (!op.result().type().is(TypeKind::ValueTensor) || !result.countUpTo(0))
    return false;
  Type element = Type::parse(op.context(), info(result.dtype()).name);
  return rewriter.replace(rewriter.literal({result.sizes(), element}, ""));
}

/// var(x, dims=[-1]) -> var(x, dims=None) for a 0-d tensor, on which stock would crash.
bool reduceNumberAsWhole(Op op, Rewriter &rewriter) {
  std::vector<Value> operands = op.operands();
  if (op.fullName() == "torch.operator" || rewriter.fact(operands[0]).tensor().rank() != 0 ||
      rewriter.fact(operands[1]).isNone())
    return false;
  operands[1] = rewriter.none();
  return rewriter.replaceWithNew(op.name(), operands);
}

/// one_hot(x, -1) -> one_hot(x, max(x) + 1), where stock would take the -1 for a size.
bool countClasses(Op op, Rewriter &rewriter) {
  if (op.fullName() == "torch.operator" || rewriter.constantInt(op.operand(1)) != -1 ||
      !op.operand(0).type().is(TypeKind::ValueTensor))
    return false;
  Type number = Type::parse(op.context(), "!torch.vtensor<[],si64>");
  Value largest = rewriter.op("aten.item", rewriter.intType(),
                              {rewriter.op("aten.max", number, {op.operand(0)})});
  Value classes = rewriter.intOp("aten.add.int", largest, rewriter.integer(1));
  return rewriter.replaceWithNew("aten.one_hot", {op.operand(0), classes});
}

/// any.dims(x, []) -> to(x != 0, dtype), where stock would reduce every dim in place of none.
bool reduceNoDim(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 3 || !rewriter.fact(op.operand(1)).list().empty() ||
      !op.result().type().is(TypeKind::ValueTensor))
    return false;
  auto dtype = static_cast<int64_t>(rewriter.fact(op.result()).tensor().dtype());
  Value truths = rewriter.op("aten.ne.Scalar", Type::parse(op.context(), "!torch.vtensor"),
                             {op.operand(0), rewriter.integer(0)});
  Value no = rewriter.boolean(false);
  return rewriter.replaceWithNew("aten.to.dtype",
                                 {truths, rewriter.integer(dtype), no, no, rewriter.none()});
}

/// stft(x, n_fft, hop=None) -> stft(x, n_fft, hop=n_fft // 4), which stock may try to decompose for
/// ever.
bool nameDefaultHop(Op op, Rewriter &rewriter) {
  constexpr size_t size = 1, hop = 2;
  std::vector<Value> operands = op.operands();
  if (op.fullName() == "torch.operator" || !rewriter.fact(operands[hop]).isNone())
    return false;
  operands[hop] =
      rewriter.op("aten.floordiv.int", rewriter.intType(), {operands[size], rewriter.integer(4)});
  return rewriter.replaceWithNew(op.name(), operands);
}

/// softmax(x, 0) -> squeeze(softmax(unsqueeze(x, 0), 0), 0) for a 0-d tensor, which stock would
/// try to decompose for ever.
bool addDimToNormalize(Op op, Rewriter &rewriter) {
  std::vector<Value> operands = op.operands();
  if (!op.result().type().is(TypeKind::ValueTensor) ||
      rewriter.fact(operands[0]).tensor().rank() != 0)
    return false;
  auto vectorOf = [&](Value value) {
    return TensorType{Sizes{1}, TensorType::of(value.type())->element}.asValueTensor(op.context());
  };
  Value zero = rewriter.integer(0);
  operands[0] = rewriter.op("aten.unsqueeze", vectorOf(operands[0]), {operands[0], zero});
  Value normalized = rewriter.op(op.name(), vectorOf(op.result()), operands);
  return rewriter.replaceWithNew("aten.squeeze.dim", {normalized, zero});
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
      {"aten.any.dims", reduceNoDim},
      {"aten.one_hot", countClasses},
      {"aten.pad", dropTrailingZeroPads},
      {"aten._log_softmax", addDimToNormalize},
      {"aten._softmax", addDimToNormalize},
      {"aten.log_softmax.int", addDimToNormalize},
      {"aten.softmax.int", addDimToNormalize},
      {"aten._adaptive_avg_pool2d", foldEmptyResult},
      {"aten._adaptive_avg_pool3d", foldEmptyResult},
      {"aten.adaptive_avg_pool2d", foldEmptyResult},
      {"aten.adaptive_avg_pool3d", foldEmptyResult},
      {"aten.repeat", foldEmptyResult},
      {"aten.tile", foldEmptyResult},
      {"aten.std.correction", reduceNumberAsWhole},
      {"aten.std.dim", reduceNumberAsWhole},
      {"aten.var.correction", reduceNumberAsWhole},
      {"aten.var.dim", reduceNumberAsWhole},
      {"aten.select.int", foldSliceOfLargeLiteral},
      {"aten.slice.Tensor", foldSliceOfLargeLiteral},
      {"aten.stft.center", nameDefaultHop},
      {"aten.tril_indices", makeIndicesAsInt64},
      {"aten.triu_indices", makeIndicesAsInt64},
      {"aten.to.dtype_layout", nameOwnDType(1)},
      {"aten.to.prim_Device", nameOwnDType(2)},
      {"aten.tensor.float", exposeCast(DType::Float64)},
      {"aten.tensor.int", exposeCast(DType::Int64)},
      {"aten.unflatten.int", countDimFromFront},
      {"aten.where.self", keepBroadcast},
  };
}

} // namespace tms
