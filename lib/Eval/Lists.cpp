// Ops that build and read lists and tuples, and ops that only change a value's type.
#include "torch-mlir-static/Eval/Arithmetic.h"
#include "torch-mlir-static/Eval/Rules.h"

#include <algorithm>

namespace tms {
namespace {

Datum first(const Call &call) { return call[0]; }

Datum construct(const Call &call) { return List(call.operands.begin(), call.operands.end()); }

Datum length(const Call &call) { return Integer(call[0].list().size()); }

Datum element(const Call &call) {
  const List &list = call[0].list();
  int64_t index = call[1].constant(), size = list.size();
  if (index < -size || index >= size)
    throw Raises{"a list of length " + std::to_string(size) + " has no element " +
                 std::to_string(index)};
  return list[index < 0 ? index + size : index];
}

Datum concatenate(const Call &call) {
  List joined = call[0].list();
  joined.insert(joined.end(), call[1].list().begin(), call[1].list().end());
  if (std::ssize(joined) > call.maxElements)
    throw Undecided{"the list is too long"};
  return joined;
}

Datum repeat(const Call &call) {
  const List &list = call[0].list();
  int64_t times = list.empty() ? 0 : call[1].constant();
  if (times > 0 && times > call.maxElements / std::ssize(list))
    throw Undecided{"the list is too long"};
  List repeated;
  for (; times > 0; --times)
    repeated.insert(repeated.end(), list.begin(), list.end());
  return repeated;
}

/// `list[start:end:step]`.
Datum slice(const Call &call) {
  const List &list = call[0].list();
  int64_t size = list.size(), step = call[3].constant();
  if (step == 0)
    throw Raises{"the step of a slice is zero"};
  int64_t lowest = step > 0 ? 0 : -1, highest = lowest + size;
  auto bound = [&](const Datum &given, int64_t otherwise) {
    if (given.isNone())
      return otherwise;
    int64_t index = given.constant();
    return std::clamp(index < 0 ? index + size : index, lowest, highest);
  };
  int64_t start = bound(call[1], step > 0 ? lowest : highest);
  int64_t end = bound(call[2], step > 0 ? highest : lowest);
  List sliced;
  for (int64_t taken = 0, count = rangeLength(start, end, step).value(); taken < count; ++taken)
    sliced.push_back(list[start + taken * step]);
  return sliced;
}

Rule listComparison(bool wantEqual) {
  return [=](const Call &call) {
    Shape lhs = call[0].integers(), rhs = call[1].integers();
    Number same = Number::boolean(lhs.size() == rhs.size());
    for (size_t index = 0; index < std::min(lhs.size(), rhs.size()); ++index)
      same = arith::bitAnd(same, Number::boolean(equal(lhs[index], rhs[index])), DType::Bool);
    return wantEqual ? same : arith::bitNot(same, DType::Bool);
  };
}

Datum contains(const Call &call) {
  Number found = Number::boolean(false);
  for (const Integer &candidate : call[0].integers())
    found = arith::bitOr(found, Number::boolean(equal(candidate, call[1].integer())), DType::Bool);
  return found;
}

/// Combines the elements. An empty list gives `empty`, or raises where there is none.
Rule fold(arith::Binary combine, std::optional<Number> empty = std::nullopt) {
  return [=](const Call &call) {
    std::optional<Number> total = empty;
    for (const Datum &next : call[0].list())
      total = total ? combine(*total, next.number(), total->dtype()) : next.number();
    if (!total)
      throw Raises{"the list is empty"};
    return *total;
  };
}

} // namespace

RuleTable listRules() {
  return {
      {"aten.__contains__.int_list", contains},
      {"aten.__getitem__.t", element},
      {"aten.add.t", concatenate},
      {"aten.all.bool", fold(arith::bitAnd, Number::boolean(true))},
      {"aten.any.bool", fold(arith::bitOr, Number::boolean(false))},
      {"aten.eq.int_list", listComparison(true)},
      {"aten.len.t", length},
      {"aten.list.t", [](const Call &call) { return List(call[0].list()); }},
      {"aten.mul.left_t", repeat},
      {"aten.ne.int_list", listComparison(false)},
      {"aten.slice.t", slice},
      {"aten.sum.int", fold(arith::add, Integer(0))},
      {"copy.to_tensor", first},
      {"copy.to_vtensor", first},
      {"derefine", first},
      {"prim.ListConstruct", construct},
      {"prim.ListUnpack", first},
      {"prim.TupleConstruct", construct},
      {"prim.TupleIndex", element},
      {"prim.TupleUnpack", first},
      {"prim.max.self_int", fold(arith::maximum)},
      {"prim.min.self_int", fold(arith::minimum)},
      {"prim.unchecked_cast", first},
      {"tensor_static_info_cast", first},
  };
}

} // namespace tms
