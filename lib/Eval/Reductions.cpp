// Ops that combine the elements along some dims.
#include "torch-mlir-static/Eval/Arithmetic.h"
#include "torch-mlir-static/Eval/Rules.h"

#include <algorithm>
#include <cmath>

namespace tms {
namespace {

/// The elements that make up one result: `numbers`, each `times` times over.
struct Group {
  std::vector<Number> numbers;
  int64_t times = 1;
  /// Whether they lie along one dim, so that their order in memory is that of `numbers`.
  bool inRow = false;
};

using Reducer = Number (*)(const Group &, DType);

/// Where an op has its operands. Those that it lacks read as None.
struct Layout {
  static constexpr size_t absent = 9;
  size_t dims = absent, keepDim = absent, dtype = absent;
};

Number combine(const Group &group, arith::Binary function, Number total, DType dtype) {
  for (const Number &number : group.numbers)
    total = function(total, number, dtype);
  return total;
}

/// Whether every partial sum of the floats is exact in `dtype`, whatever their order.
bool sumsExactly(const Group &group, DType dtype) {
  double magnitude = 0;
  for (const Number &number : group.numbers)
    magnitude += std::fabs(number.toDouble()) * double(group.times);
  if (magnitude == 0 || !std::isfinite(roundTo(magnitude, dtype)))
    return magnitude == 0;
  double unit = std::ldexp(1.0, std::ilogb(magnitude) - (dtype == DType::Float64 ? 52 : 23));
  return std::ranges::all_of(
      group.numbers, [&](const Number &number) { return std::fmod(number.toDouble(), unit) == 0; });
}

/// Eager combines up to four floats in a row from first to last. For more, its order depends on
/// the processor and on strides, so those are folded only where the order cannot matter.
bool hasOneOrder(const Group &group, DType dtype) {
  return group.times == 1 && group.numbers.size() <= (group.inRow && !isHalf(dtype) ? 4 : 2);
}

bool isConstant(const Group &group) {
  return std::ranges::all_of(group.numbers, &Number::isConstant);
}

Number sum(const Group &group, DType dtype) {
  DType wide = isHalf(dtype) ? DType::Float32 : dtype;
  if (isFloat(dtype) &&
      !(isConstant(group) && (hasOneOrder(group, dtype) || sumsExactly(group, wide))))
    return Number::unknown(dtype);
  Number total = combine(group, arith::add, cast(Integer(0), wide), wide);
  return cast(arith::multiply(total, cast(Integer(group.times), wide), wide), dtype);
}

Number prod(const Group &group, DType dtype) {
  Number one = cast(Integer(1), dtype);
  if (!isFloat(dtype))
    return arith::power(combine(group, arith::multiply, one, dtype), Integer(group.times), dtype);
  if (!isConstant(group))
    return Number::unknown(dtype);
  // Whole numbers whose product is small multiply exactly.
  double bound = 1;
  for (const Number &number : group.numbers) {
    double size = std::fabs(number.toDouble());
    bound *= std::trunc(size) == size ? std::pow(std::max(size, 1.0), group.times) : INFINITY;
  }
  if (!hasOneOrder(group, dtype) && !(roundTo(bound + 1, dtype) == bound + 1 && bound + 1 != bound))
    return Number::unknown(dtype);
  Number total = combine(group, arith::multiply, one, dtype);

  return cast(arith::power(total, Number::real(group.times), DType::Float64), dtype);
}

Number any(const Group &group, DType) {
  return combine(group, arith::bitOr, Number::boolean(false), DType::Bool);
}

Number all(const Group &group, DType) {
  return combine(group, arith::bitAnd, Number::boolean(true), DType::Bool);
}

template <arith::Binary pick>
Number extreme(const Group &group, DType dtype) {
  if (group.numbers.empty())
    throw Raises{"an empty tensor has no least or greatest element"};
  return combine(group, pick, group.numbers[0], dtype);
}

/// The first position of the extreme element.
template <arith::Binary pick>
Number positionOfExtreme(const Group &group, DType dtype) {
  Number best = extreme<pick>(group, dtype);
  if (!isConstant(group))
    return Integer::unknown();
  auto found = std::ranges::find_if(group.numbers, [&](const Number &number) {
    return arith::equal(number, best, dtype).truth() == true || std::isnan(number.toDouble());
  });
  return Integer(found - group.numbers.begin());
}

std::vector<bool> reducedDims(const Datum &dims, int64_t rank) {
  Sizes named = dims.isNone() ? Sizes{} : dims.ifList() ? dims.constants() : Sizes{dims.constant()};
  std::vector<bool> reduced(std::max<int64_t>(rank, 1), named.empty());
  for (int64_t dim : named) {
    if (reduced[normalizeDim(dim, rank)])
      throw Raises{"dim " + std::to_string(dim) + " is named twice"};
    reduced[normalizeDim(dim, rank)] = true;
  }
  return reduced;
}

/// Reduces `self`, whose dtype is the one to compute in, to a tensor of `dtype`.
Tensor reduce(const Call &call, const Tensor &self, Layout layout, std::optional<DType> dtype,
              Reducer reducer) {
  bool keepDim = !call[layout.keepDim].isNone() && call[layout.keepDim].flag();
  if (!self.knownShape)
    return {call[layout.dims].isNone() && !keepDim ? std::optional(Shape{}) : std::nullopt, dtype};
  std::vector<bool> reduced = reducedDims(call[layout.dims], self.rank());
  Shape kept = self.shape(), inner(self.rank(), 1), shape;
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    if (reduced[dim])
      std::swap(kept[dim], inner[dim]);
    if (keepDim || !reduced[dim])
      shape.push_back(kept[dim]);
  }
  Tensor result{kept, dtype}, group{inner, {}};
  auto count = group.countUpTo(INT64_MAX);
  if (self.elements.exist() && self.isStatic() && self.knownDType && dtype && count) {
    auto finish = [&](const Group &all) { return cast(reducer(all, self.dtype()), *dtype); };
    bool inRow = std::ranges::count(group.sizes(), 1) + 1 >= self.rank();
    if (self.elements.isSplat() && *count <= 4)
      result.elements = Elements({finish({std::vector(*count, self.elements[0]), 1, inRow})});
    else if (*count == 0)
      result.elements = Elements({finish({})});
    else if (self.elements.isSplat())
      result.elements = Elements({finish({{self.elements[0]}, *count})});
    else if (self.countUpTo(call.maxElements))
      result = call.generate(result, [&](const Index &outer) {
        Group all{{}, 1, inRow};
        forEachIndex(group.sizes(), [&](Index at) {
          std::ranges::transform(at, outer, at.begin(), std::plus());
          all.numbers.push_back(cast(elementAt(self, at), self.dtype()));
        });
        return finish(all);
      });
  }
  result.knownShape = std::move(shape);
  return result;
}

/// The input in the dtype that a sum or a product is computed in.
Tensor accumulated(const Call &call, size_t dtypeIndex) {
  std::optional<DType> dtype = call[0].tensor().knownDType;
  if (dtype && category(*dtype) < Category::Float)
    dtype = DType::Int64;
  return convert(call[0].tensor(), call.dtype(dtypeIndex, dtype));
}

Rule accumulation(Reducer reducer, Layout layout) {
  return [=](const Call &call) {
    Tensor self = accumulated(call, layout.dtype);
    return reduce(call, self, layout, self.knownDType, reducer);
  };
}

Rule logical(Reducer reducer, Layout layout) {
  return [=](const Call &call) {
    DType dtype = call[0].tensor().dtype() == DType::UInt8 ? DType::UInt8 : DType::Bool;
    Tensor truths = convert(call[0].tensor(), DType::Bool);
    // An empty list of dims means none here, and all everywhere else.
    if (call[layout.dims].ifList() && call[layout.dims].list().empty())
      return convert(truths, dtype);
    return reduce(call, truths, layout, dtype, reducer);
  };
}

/// Gives `dtype`, or the dtype of the input.
Rule selection(Reducer reducer, Layout layout, std::optional<DType> dtype = std::nullopt) {
  return [=](const Call &call) {
    const Tensor &self = call[0].tensor();
    return reduce(call, self, layout, dtype ? dtype : self.knownDType, reducer);
  };
}

/// `argmax` and `argmin`.
template <arith::Binary pick>
Datum position(const Call &call) {
  if (call[0].tensor().knownDType == DType::Bool)
    throw Raises{"it does not take a bool tensor"};
  return selection(positionOfExtreme<pick>, {1, 2}, DType::Int64)(call);
}

template <arith::Binary pick>
Datum extremeAndPosition(const Call &call) {
  return List{selection(extreme<pick>, {1, 2})(call),
              selection(positionOfExtreme<pick>, {1, 2}, DType::Int64)(call)};
}

/// The library has no shape for it.
Datum logSumExp(const Call &call) {
  const Tensor &self = call[0].tensor();
  return reduce(call, {self.knownShape, {}}, {1, 2}, atLeastFloat(self.dtype()), nullptr);
}

Datum countNonzero(const Call &call) {
  Tensor ones = convert(convert(call[0].tensor(), DType::Bool), DType::Int64);
  return reduce(call, ones, {1}, DType::Int64, sum);
}

/// `cumsum` and `cumprod`, which eager computes in order and in a wider dtype.
Rule scan(arith::Binary function, int64_t neutral) {
  return [=](const Call &call) {
    Tensor self = accumulated(call, 2);
    int64_t dim = call.dim(1, self);
    if (!self.elements.exist() || self.rank() == 0)
      return self;
    DType dtype = self.dtype();
    DType wide = isHalf(dtype) ? DType::Float32 : isFloat(dtype) ? DType::Float64 : DType::Int64;
    int64_t stride = product(std::span(self.shape()).subspan(dim + 1)).value();
    std::vector<Number> totals;
    return call.generate(self, [&](const Index &at) {
      Number before = at[dim] ? totals[totals.size() - stride] : cast(Integer(neutral), wide);
      totals.push_back(function(before, cast(elementAt(self, at), wide), wide));
      return cast(totals.back(), dtype);
    });
  };
}

} // namespace

RuleTable reductionRules() {
  constexpr Layout whole{}, alongDims{1, 2};
  constexpr Layout wholeInDType{.dtype = 1}, alongDimsInDType{1, 2, 3};
  return {
      {"aten.all", logical(all, whole)},
      {"aten.all.dim", logical(all, alongDims)},
      {"aten.all.dims", logical(all, alongDims)},
      {"aten.amax", selection(extreme<arith::maximum>, alongDims)},
      {"aten.amin", selection(extreme<arith::minimum>, alongDims)},
      {"aten.any", logical(any, whole)},
      {"aten.any.dim", logical(any, alongDims)},
      {"aten.any.dims", logical(any, alongDims)},
      {"aten.argmax", position<arith::maximum>},
      {"aten.argmin", position<arith::minimum>},
      {"aten.count_nonzero", countNonzero},
      {"aten.count_nonzero.dim_IntList", countNonzero},
      {"aten.cumprod", scan(arith::multiply, 1)},
      {"aten.cumsum", scan(arith::add, 0)},
      {"aten.logsumexp", logSumExp},
      {"aten.max", selection(extreme<arith::maximum>, whole)},
      {"aten.max.dim", extremeAndPosition<arith::maximum>},
      {"aten.min", selection(extreme<arith::minimum>, whole)},
      {"aten.min.dim", extremeAndPosition<arith::minimum>},
      {"aten.prod", accumulation(prod, wholeInDType)},
      {"aten.prod.dim_int", accumulation(prod, alongDimsInDType)},
      {"aten.sum", accumulation(sum, wholeInDType)},
      {"aten.sum.dim_IntList", accumulation(sum, alongDimsInDType)},
  };
}

} // namespace tms
