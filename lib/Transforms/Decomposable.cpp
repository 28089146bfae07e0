// Forms on which torch-mlir's decomposition crashes, never ends or gives a wrong type, turned into
// equal forms that it takes.
#include "torch-mlir-static/Transforms/Rewriter.h"

namespace tms {
namespace {

/// pad(x, [1, 2, 0, 0], "circular") -> pad(x, [1, 2], "circular"), which torch-mlir would try to
/// decompose for ever.
Result dropTrailingZeroPads(Op op, Rewriter &rewriter) {
  Op list = op.numOperands() == 4 ? op.operand(1).producer("prim.ListConstruct") : Op{};
  if (!list || rewriter.fact(op.operand(2)).text() == "constant")
    return rewriter.fail("the mode is constant, or the pads are not in sight");
  Sizes pads = rewriter.fact(list.result()).constants();
  std::vector<Value> kept = list.operands();
  while (kept.size() > 2 && pads[kept.size() - 1] == 0 && pads[kept.size() - 2] == 0)
    kept.resize(kept.size() - 2);
  if (kept.size() == pads.size())
    return rewriter.fail("the last pads are not zero");
  return rewriter.replaceWithNew(
      "aten.pad",
      {op.operand(0), rewriter.list(rewriter.intType(), kept), op.operand(2), op.operand(3)});
}

/// tril_indices(..., dtype) -> to(tril_indices(..., int64), dtype). torch-mlir would try to
/// decompose it for ever without a dtype, and takes any other for int64.
Result makeIndicesAsInt64(Op op, Rewriter &rewriter) {
  constexpr size_t dtype = 3;
  constexpr auto int64 = static_cast<int64_t>(DType::Int64);
  std::vector<Value> operands = op.operands();
  if (op.fullName() == "torch.operator" || !op.result().type().is(TypeKind::ValueTensor))
    return rewriter.fail("the op is not the dialect's, or gives a mutable tensor");
  bool isDefault = rewriter.fact(operands[dtype]).isNone();
  if (!isDefault && rewriter.fact(operands[dtype]).constant() == int64)
    return rewriter.fail("the dtype is int64 already");
  Value wanted = std::exchange(operands[dtype], rewriter.integer(int64));
  if (isDefault)
    return rewriter.replaceWithNew(op.name(), operands);
  TensorType wide{TensorType::of(op.result().type())->sizes, Type::parse(op.context(), "si64")};
  Value indices = rewriter.op(op.name(), wide.asValueTensor(op.context()), operands);
  Value no = rewriter.boolean(false);
  return rewriter.replaceWithNew("aten.to.dtype", {indices, wanted, no, no, rewriter.none()});
}

/// to(x, dtype=None) -> to(x, dtype(x)), where torch-mlir would give invalid IR, or never end.
Rewrite nameOwnDType(size_t dtype) {
  return [=](Op op, Rewriter &rewriter) {
    std::vector<Value> operands = op.operands();
    if (op.fullName() == "torch.operator" || !rewriter.fact(operands[dtype]).isNone())
      return rewriter.fail("a dtype is given");
    operands[dtype] = rewriter.op("prim.dtype", rewriter.intType(), {operands[0]});
    return rewriter.replaceWithNew(op.name(), operands);
  };
}

/// repeat(x, [2, 0]) -> a literal without elements, which torch-mlir would not know how to shape.
Result foldEmptyResult(Op op, Rewriter &rewriter) {
  const Tensor &result = rewriter.fact(op.result()).tensor();
  if (!op.result().type().is(TypeKind::ValueTensor) || !result.countUpTo(0))
    return rewriter.fail("the result is not an empty value tensor");
  Type element = Type::parse(op.context(), info(result.dtype()).name);
  return rewriter.replace(rewriter.literal({result.sizes(), element}, ""));
}

/// var(x, dims=[-1]) -> var(x, dims=None) for a 0-d tensor, on which torch-mlir would crash.
Result reduceNumberAsWhole(Op op, Rewriter &rewriter) {
  std::vector<Value> operands = op.operands();
  if (op.fullName() == "torch.operator" || rewriter.fact(operands[0]).tensor().rank() != 0 ||
      rewriter.fact(operands[1]).isNone())
    return rewriter.fail("the operand is not 0-d, or no dims are given");
  operands[1] = rewriter.none();
  return rewriter.replaceWithNew(op.name(), operands);
}

/// one_hot(x, -1) -> one_hot(x, max(x) + 1), where torch-mlir would take the -1 for a size.
Result countClasses(Op op, Rewriter &rewriter) {
  if (op.fullName() == "torch.operator" || rewriter.constantInt(op.operand(1)) != -1 ||
      !op.operand(0).type().is(TypeKind::ValueTensor))
    return rewriter.fail("the number of classes is given, or the tensor is mutable");
  Type number = Type::parse(op.context(), "!torch.vtensor<[],si64>");
  Value largest = rewriter.op("aten.item", rewriter.intType(),
                              {rewriter.op("aten.max", number, {op.operand(0)})});
  Value classes = rewriter.intOp("aten.add.int", largest, rewriter.integer(1));
  return rewriter.replaceWithNew("aten.one_hot", {op.operand(0), classes});
}

/// any.dims(x, []) -> to(x != 0, dtype), where torch-mlir would reduce every dim in place of none.
Result reduceNoDim(Op op, Rewriter &rewriter) {
  if (op.numOperands() != 3 || !rewriter.fact(op.operand(1)).list().empty() ||
      !op.result().type().is(TypeKind::ValueTensor))
    return rewriter.fail("it reduces some dim, or gives a mutable tensor");
  auto dtype = static_cast<int64_t>(rewriter.fact(op.result()).tensor().dtype());
  Value truths = rewriter.op("aten.ne.Scalar", Type::parse(op.context(), "!torch.vtensor"),
                             {op.operand(0), rewriter.integer(0)});
  Value no = rewriter.boolean(false);
  return rewriter.replaceWithNew("aten.to.dtype",
                                 {truths, rewriter.integer(dtype), no, no, rewriter.none()});
}

/// stft(x, n_fft, hop=None) -> stft(x, n_fft, hop=n_fft // 4), which torch-mlir may try to
/// decompose for ever.
Result nameDefaultHop(Op op, Rewriter &rewriter) {
  constexpr size_t size = 1, hop = 2;
  std::vector<Value> operands = op.operands();
  if (op.fullName() == "torch.operator" || !rewriter.fact(operands[hop]).isNone())
    return rewriter.fail("a hop length is given");
  operands[hop] =
      rewriter.op("aten.floordiv.int", rewriter.intType(), {operands[size], rewriter.integer(4)});
  return rewriter.replaceWithNew(op.name(), operands);
}

/// softmax(x, 0) -> squeeze(softmax(unsqueeze(x, 0), 0), 0) for a 0-d tensor, which torch-mlir
/// would try to decompose for ever.
Result addDimToNormalize(Op op, Rewriter &rewriter) {
  std::vector<Value> operands = op.operands();
  if (!op.result().type().is(TypeKind::ValueTensor) ||
      rewriter.fact(operands[0]).tensor().rank() != 0)
    return rewriter.fail("the operand is not a 0-d value tensor");
  auto vectorOf = [&](Value value) {
    return TensorType{Sizes{1}, TensorType::of(value.type())->element}.asValueTensor(op.context());
  };
  Value zero = rewriter.integer(0);
  operands[0] = rewriter.op("aten.unsqueeze", vectorOf(operands[0]), {operands[0], zero});
  Value normalized = rewriter.op(op.name(), vectorOf(op.result()), operands);
  return rewriter.replaceWithNew("aten.squeeze.dim", {normalized, zero});
}

} // namespace

Patterns decomposablePatterns() {
  return {
      {"addDimToNormalize",
       addDimToNormalize,
       {"aten._log_softmax", "aten._softmax", "aten.log_softmax.int", "aten.softmax.int"}},
      {"countClasses", countClasses, {"aten.one_hot"}},
      {"dropTrailingZeroPads", dropTrailingZeroPads, {"aten.pad"}},
      {"foldEmptyResult",
       foldEmptyResult,
       {"aten._adaptive_avg_pool2d", "aten._adaptive_avg_pool3d", "aten.adaptive_avg_pool2d",
        "aten.adaptive_avg_pool3d", "aten.repeat", "aten.tile"}},
      {"makeIndicesAsInt64", makeIndicesAsInt64, {"aten.tril_indices", "aten.triu_indices"}},
      {"nameDefaultHop", nameDefaultHop, {"aten.stft.center"}},
      {"nameOwnDType", nameOwnDType(1), {"aten.to.dtype_layout"}},
      {"nameOwnDType", nameOwnDType(2), {"aten.to.prim_Device"}},
      {"reduceNoDim", reduceNoDim, {"aten.any.dims"}},
      {"reduceNumberAsWhole",
       reduceNumberAsWhole,
       {"aten.std.correction", "aten.std.dim", "aten.var.correction", "aten.var.dim"}},
  };
}

} // namespace tms
