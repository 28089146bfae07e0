// Ops that turn a tensor into scalars: its sizes, its dtype, or its one element.
#include "torch-mlir-static/Eval/Rules.h"

namespace tms {
namespace {

Integer sizeOf(const Tensor &tensor, int64_t dim) {
  if (tensor.rank() == 0)
    throw Raises{"a 0-d tensor has no dims"};
  return tensor.shape()[normalizeDim(dim, tensor.rank())];
}

Datum size(const Call &call) { return sizeOf(call[0].tensor(), call[1].constant()); }

Datum sizes(const Call &call) { return listOf(call[0].tensor().shape()); }

Datum count(const Call &call) {
  const Tensor &tensor = call[0].tensor();
  if (tensor.isStatic() && !tensor.countUpTo(INT64_MAX))
    throw Undecided{"the number of elements does not fit in 64 bits"};
  return product(tensor.shape());
}

Number onlyElement(const Tensor &tensor) {
  if (tensor.isStatic() && tensor.countUpTo(1) != 1)
    throw Raises{"a tensor of shape " + str(tensor.shape()) + " is not one number"};
  // With a dynamic shape, the op may raise.
  return tensor.isStatic() && tensor.knownDType ? cast(tensor.elements[0], tensor.dtype())
                                                : Number();
}

Datum item(const Call &call) { return onlyElement(call[0].tensor()); }

Rule itemAs(DType dtype) {
  return [=](const Call &call) { return cast(onlyElement(call[0].tensor()), dtype); };
}

List nest(const Tensor &tensor, size_t dim, size_t &next) {
  List list(tensor.shape()[dim].value());
  for (Datum &element : list)
    element = dim + 1 < tensor.shape().size() ? Datum(nest(tensor, dim + 1, next))
                                              : cast(tensor.elements[next++], tensor.dtype());
  return list;
}

Datum toList(const Call &call) {
  const Tensor &tensor = call[0].tensor();
  if (tensor.rank() == 0)
    return item(call);
  if (tensor.countUpTo(call.maxElements).value_or(0) == 0)
    throw Undecided{"the tensor is dynamic, empty or too large"};
  size_t next = 0;
  return nest(tensor, 0, next);
}

/// The shape library's `torch.promote_dtypes`: ranks, with None for a scalar, and dtypes.
Datum promoteDTypes(const Call &call) {
  std::vector<Promoted> operands;
  for (const Datum &rank : call[0].list()) {
    auto dtype = dtypeWithCode(call[1].list().at(operands.size()).constant());
    if (!dtype)
      throw Undecided{"a dtype is not one that the evaluator knows"};
    operands.push_back({*dtype, rank.isNone()          ? Priority::Scalar
                                : rank.constant() == 0 ? Priority::ZeroDim
                                                       : Priority::Dimensioned});
  }
  if (operands.empty())
    throw Undecided{"there is no dtype to promote"};
  return Integer(static_cast<int64_t>(resultType(operands)));
}

} // namespace

RuleTable queryRules() {
  return {
      {"aten.Bool.Tensor", itemAs(DType::Bool)},
      {"aten.Float.Tensor", itemAs(DType::Float64)},
      {"aten.FloatImplicit", itemAs(DType::Float64)},
      {"aten.Int.Tensor", itemAs(DType::Int64)},
      {"aten.IntImplicit", itemAs(DType::Int64)},
      {"aten.ScalarImplicit", item},
      {"aten._local_scalar_dense", item},
      {"aten.dim", [](const Call &call) { return Integer(call[0].tensor().rank()); }},
      {"aten.is_floating_point",
       [](const Call &call) { return Number::boolean(isFloat(call[0].tensor().dtype())); }},
      {"aten.is_nonzero", itemAs(DType::Bool)},
      {"aten.item", item},
      {"aten.len.Tensor", [](const Call &call) { return sizeOf(call[0].tensor(), 0); }},
      {"aten.numel", count},
      {"aten.size", sizes},
      {"aten.size.int", size},
      {"aten.sym_numel", count},
      {"aten.sym_size.int", size},
      {"prim.dtype",
       [](const Call &call) { return Integer(static_cast<int64_t>(call[0].tensor().dtype())); }},
      {"prim.tolist", toList},
      {"promote_dtypes", promoteDTypes},
  };
}

} // namespace tms
