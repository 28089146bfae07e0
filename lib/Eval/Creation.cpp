// Ops that make a tensor from scalars, and casts.
#include "torch-mlir-static/Eval/Arithmetic.h"
#include "torch-mlir-static/Eval/Rules.h"

#include <algorithm>
#include <cmath>

namespace tms {
namespace {

/// The dtype that PyTorch infers from a Python scalar.
std::optional<DType> defaultDType(const Number &number) {
  if (number.kind() == Number::Kind::Any)
    return std::nullopt;
  return number.isFloat() ? DType::Float32 : number.dtype();
}

/// The declared dtype, since the model may have been traced under another default one. Without
/// one, the dtype operand at `index`, or `inferred` where that is None.
std::optional<DType> chosenDType(const Call &call, size_t index, std::optional<DType> inferred) {
  return call.declaredDType ? call.declaredDType : call.dtype(index, inferred);
}

Shape validShape(const Datum &sizes) {
  Shape shape = sizes.integers();
  if (std::ranges::any_of(shape, [](const Integer &size) { return less(size, 0) == true; }))
    throw Raises{"the shape " + str(shape) + " has a negative size"};
  return shape;
}

Tensor filled(std::optional<Shape> shape, std::optional<DType> dtype, const Number &value) {
  Tensor tensor{std::move(shape), dtype};
  try {
    // Eager fills in a single 16-bit float without a range check.
    if (dtype)
      tensor.elements = Elements(
          {(isHalf(*dtype) && tensor.countUpTo(1) == 1 ? cast : checkedCast)(value, *dtype)});
  } catch (Undecided) {
    // The type is still right.
  }
  return tensor;
}

/// Where an op finds its fill value: in an operand, or in its name.
struct Fill {
  std::optional<int64_t> fixed;

  Number value(const Call &call, size_t index) const {
    return fixed ? Integer(*fixed) : call[index].number();
  }
  /// How many operands the value takes up.
  size_t width() const { return fixed ? 0 : 1; }
};

/// `ones(size, dtype)` and `full(size, value, dtype)`.
Rule full(Fill fill) {
  return [=](const Call &call) {
    Number value = fill.value(call, 1);
    auto inferred = fill.fixed ? DType::Float32 : defaultDType(value);
    return filled(validShape(call[0]), chosenDType(call, 1 + fill.width(), inferred), value);
  };
}

/// `ones_like(self, dtype)` and `full_like(self, value, dtype)`.
Rule fullLike(Fill fill) {
  return [=](const Call &call) {
    const Tensor &self = call[0].tensor();
    return filled(self.knownShape, call.dtype(1 + fill.width(), self.knownDType),
                  fill.value(call, 1));
  };
}

/// `new_ones(self, size, dtype)` and `new_full(self, size, value, dtype)`.
Rule newFull(Fill fill) {
  return [=](const Call &call) {
    return filled(validShape(call[1]), call.dtype(2 + fill.width(), call[0].tensor().knownDType),
                  fill.value(call, 2));
  };
}

Datum numToTensor(const Call &call) {
  const Number &value = call[0].number();
  return filled(Shape{}, call.declaredDType ? *call.declaredDType : value.dtype(), value);
}

Datum scalarTensor(const Call &call) {
  return filled(Shape{}, chosenDType(call, 1, DType::Float32), call[0].number());
}

void flatten(const Datum &data, const Shape &shape, size_t dim, std::vector<Number> &numbers) {
  if (dim == shape.size())
    return numbers.push_back(data.number());
  if (!shape[dim].is(data.list().size()))
    throw Raises{"the rows of the list differ in length"};
  for (const Datum &element : data.list())
    flatten(element, shape, dim + 1, numbers);
}

/// `torch.tensor(data, dtype)` of a scalar or of nested lists. It casts without a range check.
Datum fromData(const Call &call) {
  if (call[0].isUnknown())
    throw Undecided{"the list is not known"};
  Shape shape;
  for (const List *level = call[0].ifList(); level;
       level = level->empty() ? nullptr : level->front().ifList())
    shape.push_back(level->size());
  std::vector<Number> numbers;
  flatten(call[0], shape, 0, numbers);
  auto inferred = numbers.empty() ? std::nullopt : defaultDType(numbers[0]);
  return convert({shape, std::nullopt, Elements(std::move(numbers))},
                 chosenDType(call, 1, inferred));
}

Datum shapeAsTensor(const Call &call) {
  const Shape &shape = call[0].tensor().shape();
  return Tensor{Shape{Integer(shape.size())}, DType::Int64,
                Elements(std::vector<Number>(shape.begin(), shape.end()))};
}

Integer lengthOfRealRange(const Number &start, const Number &end, const Number &step) {
  if (!start.isConstant() || !end.isConstant())
    return Integer::unknown();
  double length = std::ceil((end.toDouble() - start.toDouble()) / step.toDouble());
  if (!(length >= 0 && length < 0x1p63))
    throw Undecided{"the range has no length that fits in 64 bits"};
  return int64_t(length);
}

Tensor range(const Call &call, Number start, Number end, Number step, size_t dtypeIndex) {
  bool anyFloat = start.isFloat() || end.isFloat() || step.isFloat();
  std::optional<DType> inferred = anyFloat ? DType::Float32 : DType::Int64;
  if (!anyFloat && std::max({start.kind(), end.kind(), step.kind()}) == Number::Kind::Any)
    inferred.reset();
  Tensor result{Shape{Integer::unknown()}, chosenDType(call, dtypeIndex, inferred)};
  if (!step.isConstant() || !result.knownDType)
    return result;
  DType dtype = result.dtype();
  // Eager truncates float bounds for an integer dtype in ways that differ between the dtypes.
  if (anyFloat && !isFloat(dtype))
    for (const Number &bound : {start, end, step})
      if (!bound.isConstant() || std::trunc(bound.toDouble()) != bound.toDouble())
        return result;

  DType wide = isFloat(dtype) ? DType::Float64 : DType::Int64;
  if (step.toDouble() == 0)
    throw Raises{"the step of a range is zero"};
  auto beyond = step.toDouble() > 0 ? arith::greater : arith::less;
  if (beyond(cast(start, wide), cast(end, wide), wide).truth() == true)
    throw Raises{"the range from " + start.str() + " to " + end.str() + " runs against its step"};

  auto asInteger = [](const Number &number) { return cast(number, DType::Int64).integer(); };
  bool exact = dtype == DType::Int64 || (!anyFloat && !(start.isConstant() && end.isConstant()));
  result.knownShape->front() =
      exact ? rangeLength(asInteger(start), asInteger(end), asInteger(step).value())
            : lengthOfRealRange(start, end, step);
  // A 16-bit float accumulates in f32, and f32 in f64.
  if (isHalf(dtype))
    wide = DType::Float32;
  return call.generate(result, [&](const Index &index) {
    Number steps = cast(Integer(index[0]), wide);
    return cast(arith::addScaled(cast(start, wide), cast(step, wide), steps, wide), dtype);
  });
}

/// `arange(end)`, `arange(start, end)` or `arange(start, end, step)`.
Rule arange(size_t bounds) {
  return [=](const Call &call) {
    return range(call, bounds > 1 ? call[0].number() : Integer(0), call[bounds > 1].number(),
                 bounds > 2 ? call[2].number() : Integer(1), bounds);
  };
}

/// `iota(length, start, step, dtype)`.
Datum iota(const Call &call) {
  Integer start = call[1].integer(), step = call[2].integer();
  return range(call, start, start + call[0].integer() * step, step, 3);
}

/// A cast whose dtype is the operand at `index`.
Rule to(size_t index) {
  return [=](const Call &call) {
    return convert(call[0].tensor(), call.dtype(index, call[0].tensor().knownDType));
  };
}

Rule to(DType dtype) {
  return [=](const Call &call) { return convert(call[0].tensor(), dtype); };
}

Datum toOther(const Call &call) { return convert(call[0].tensor(), call[1].tensor().knownDType); }

Datum same(const Call &call) { return call[0]; }

} // namespace

RuleTable creationRules() {
  constexpr Fill zero{0}, one{1}, given{std::nullopt};
  return {
      {"aten._cast_Float", to(DType::Float32)},
      {"aten._cast_Long", to(DType::Int64)},
      {"aten._shape_as_tensor", shapeAsTensor},
      {"aten._to_copy", to(1)},
      {"aten.alias", same},
      {"aten.alias_copy", same},
      {"aten.arange", arange(1)},
      {"aten.arange.start", arange(2)},
      {"aten.arange.start_step", arange(3)},
      {"aten.clone", same},
      {"aten.contiguous", same},
      {"aten.cpu", same},
      {"aten.detach", same},
      {"aten.detach_copy", same},
      {"aten.fill.Scalar", fullLike(given)},
      {"aten.full", full(given)},
      {"aten.full_like", fullLike(given)},
      {"aten.lift_fresh_copy", same},
      {"aten.new_full", newFull(given)},
      {"aten.new_ones", newFull(one)},
      {"aten.new_zeros", newFull(zero)},
      {"aten.ones", full(one)},
      {"aten.ones_like", fullLike(one)},
      {"aten.scalar_tensor", scalarTensor},
      {"aten.tensor", fromData},
      {"aten.tensor.bool", fromData},
      {"aten.tensor.float", fromData},
      {"aten.tensor.int", fromData},
      {"aten.to.device", to(2)},
      {"aten.to.dtype", to(1)},
      {"aten.to.dtype_layout", to(1)},
      {"aten.to.other", toOther},
      {"aten.to.prim_Device", to(2)},
      {"aten.type_as", toOther},
      {"aten.zero", fullLike(zero)},
      {"aten.zeros", full(zero)},
      {"aten.zeros_like", fullLike(zero)},
      {"prim.NumToTensor.Scalar", numToTensor},
      {"prims.convert_element_type", to(1)},
      {"prims.iota", iota},
      {"prims.view_of", same},
  };
}

} // namespace tms
