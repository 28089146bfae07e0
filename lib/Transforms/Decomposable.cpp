// Forms on which stock's decomposition crashes, never ends or gives a wrong type, turned into equal
// forms that it takes.
#include "torch-mlir-static/Transforms/Rewriter.h"

namespace tms {
namespace {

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

} // namespace

PatternTable decomposablePatterns() {
  return {
      {"aten._adaptive_avg_pool2d", foldEmptyResult},
      {"aten._adaptive_avg_pool3d", foldEmptyResult},
      {"aten._log_softmax", addDimToNormalize},
      {"aten._softmax", addDimToNormalize},
      {"aten.adaptive_avg_pool2d", foldEmptyResult},
      {"aten.adaptive_avg_pool3d", foldEmptyResult},
      {"aten.any.dims", reduceNoDim},
      {"aten.log_softmax.int", addDimToNormalize},
      {"aten.one_hot", countClasses},
      {"aten.pad", dropTrailingZeroPads},
      {"aten.repeat", foldEmptyResult},
      {"aten.softmax.int", addDimToNormalize},
      {"aten.std.correction", reduceNumberAsWhole},
      {"aten.std.dim", reduceNumberAsWhole},
      {"aten.stft.center", nameDefaultHop},
      {"aten.tile", foldEmptyResult},
      {"aten.to.dtype_layout", nameOwnDType(1)},
      {"aten.to.prim_Device", nameOwnDType(2)},
      {"aten.tril_indices", makeIndicesAsInt64},
      {"aten.triu_indices", makeIndicesAsInt64},
      {"aten.var.correction", reduceNumberAsWhole},
      {"aten.var.dim", reduceNumberAsWhole},
  };
}

} // namespace tms
