// Ops that broadcast their operands and compute each element on its own.
#include "torch-mlir-static/Eval/Arithmetic.h"
#include "torch-mlir-static/Eval/Rules.h"

#include <algorithm>
#include <cmath>

namespace tms {
namespace {

using Operands = std::vector<Datum>;
using Kernel = std::function<Number(std::span<const Number>)>;

/// `torch.result_type`, where it is known.
std::optional<DType> commonDType(const Operands &operands) {
  std::vector<Promoted> ifZeroDim, ifDimensioned;
  int unranked = 0;
  for (const Datum &operand : operands) {
    const Tensor *tensor = operand.ifTensor();
    if (tensor ? !tensor->knownDType : operand.number().kind() == Number::Kind::Any)
      return std::nullopt;
    Promoted known = tensor ? Promoted{tensor->dtype(), Priority::ZeroDim}
                            : Promoted{operand.number().dtype(), Priority::Scalar};
    bool ranked = !tensor || tensor->knownShape;
    unranked += !ranked;
    if (tensor && ranked && tensor->rank() > 0)
      known.priority = Priority::Dimensioned;
    ifZeroDim.push_back(known);
    ifDimensioned.push_back({known.dtype, ranked ? known.priority : Priority::Dimensioned});
  }
  DType dtype = resultType(ifZeroDim);
  bool uniform = std::ranges::all_of(ifZeroDim, [&](Promoted operand) {
    return operand.dtype == dtype || category(operand.dtype) < category(dtype);
  });
  if (dtype != resultType(ifDimensioned) || (unranked > 1 && !uniform))
    return std::nullopt;
  return dtype;
}

/// Eager refuses a bad scalar operand even where there is no element to use it on.
bool takesItsScalars(const Operands &operands, const Kernel &kernel) try {
  std::vector<Number> numbers;
  for (const Datum &operand : operands)
    numbers.push_back(operand.ifTensor() ? Integer(1) : operand.number());
  return kernel(numbers).isConstant();
} catch (const Raises &) {
  return true; // A division by zero that is never made.
}

/// Broadcasts tensors and scalars, and applies `kernel` to the elements at each position.
/// With `partial`, the kernel may make do with the first operand's elements alone.
Tensor map(const Call &call, const Operands &operands, std::optional<DType> dtype,
           const Kernel &kernel, bool partial = false) {
  Tensor result{Shape{}, dtype};
  bool known = dtype && category(*dtype) != Category::Complex;
  for (const Datum &operand : operands) {
    const Tensor *tensor = operand.ifTensor();
    if (!tensor)
      continue;
    if (!tensor->knownShape || !result.knownShape)
      result.knownShape.reset();
    else
      result.knownShape = broadcast(result.shape(), tensor->shape());
    known &= tensor->elements.exist() || (partial && &operand != &operands[0]);
  }
  if (!known)
    return result;

  std::vector<Number> numbers(operands.size());
  auto compute = [&](const Index &index) {
    std::ranges::transform(operands, numbers.begin(), [&](const Datum &operand) {
      return operand.ifTensor() ? elementAt(operand.tensor(), index) : operand.number();
    });
    return kernel(numbers);
  };
  bool splats = std::ranges::all_of(operands, [](const Datum &operand) {
    return !operand.ifTensor() || operand.tensor().elements.stored().size() <= 1;
  });
  if (result.countUpTo(0) && !takesItsScalars(operands, kernel))
    return result;
  if (!splats || result.countUpTo(0))
    return call.generate(std::move(result), compute);
  result.elements = Elements({compute({})});
  return result;
}

/// The dtypes that an op computes in and gives.
enum Domain : unsigned {
  Bools = 1,
  Ints = 2,
  Floats = 4,
  Numbers = Ints | Floats,
  Bits = Bools | Ints,
  All = Bools | Numbers,
  /// Computes in floats, whatever it is given.
  InFloats = All | 8,
  /// Computes on the truth of each operand.
  InBools = All | 16,
  Predicate = All | 32,
};

/// Undecided for a dtype that eager has no kernel for.
std::optional<DType> computeDType(const Operands &operands, Domain domain) {
  if (domain == InBools)
    return DType::Bool;
  auto dtype = commonDType(operands);
  if (dtype && !(domain & 1 << static_cast<int>(category(*dtype))))
    throw Undecided{"PyTorch has no kernel for this dtype"};
  return dtype && domain == InFloats ? atLeastFloat(*dtype) : dtype;
}

Tensor mapIn(const Call &call, const Operands &operands, Domain domain,
             const std::function<Number(std::span<const Number>, DType)> &kernel) {
  auto dtype = computeDType(operands, domain);
  // Where the IR declares another width than eager gives, the back ends compute in that one.
  if (auto declared = call.declaredDType;
      dtype && declared && domain != Predicate && category(*declared) == category(*dtype))
    dtype = declared;
  return map(
      call, operands, domain == Predicate ? DType::Bool : dtype,
      [&](std::span<const Number> numbers) { return dtype ? kernel(numbers, *dtype) : Number(); });
}

Rule unary(arith::Unary function, Domain domain) {
  return [=](const Call &call) {
    return mapIn(call, {call[0]}, domain, [&](auto numbers, DType dtype) {
      return function(cast(numbers[0], dtype), dtype);
    });
  };
}

Rule binary(arith::Binary function, Domain domain) {
  return [=](const Call &call) {
    return mapIn(call, {call[0], call[1]}, domain, [&](auto numbers, DType dtype) {
      return function(cast(numbers[0], dtype), cast(numbers[1], dtype), dtype);
    });
  };
}

/// For 16-bit floats, these kernels compute in f32 and take a single right operand unrounded.
Rule scaling(arith::Binary function, Domain domain) {
  return [=](const Call &call) {
    bool single = !call[1].ifTensor() || call[1].tensor().countUpTo(1) == 1;
    return mapIn(call, {call[0], call[1]}, domain, [&](auto numbers, DType dtype) {
      DType wide = single && isHalf(dtype) ? DType::Float32 : dtype;
      return cast(function(cast(numbers[0], dtype), cast(numbers[1], wide), wide), dtype);
    });
  };
}

Datum divideWithMode(const Call &call) {
  static const Rule plain = scaling(arith::trueDivide, InFloats),
                    floor = scaling(arith::floorDivide, Numbers),
                    trunc = scaling(arith::truncDivide, Numbers);
  if (!call[2].isNone() && call[2].text() != "floor" && call[2].text() != "trunc")
    throw Undecided{"the rounding mode is not known"};
  return (call[2].isNone() ? plain : call[2].text() == "floor" ? floor : trunc)(call);
}

/// `call[first] ± alpha * call[1 - first]`.
Rule addition(size_t first, bool subtracts) {
  return [=](const Call &call) {
    const Number &alpha = call[2].number();
    Operands operands = {call[first], call[1 - first]};
    for (const Datum &operand : operands)
      if (subtracts && commonDType({operand}) == DType::Bool)
        throw Undecided{"bools cannot be subtracted"};
    return mapIn(call, operands, All, [&](auto numbers, DType dtype) {
      if (alpha.kind() == Number::Kind::Any || (alpha.isFloat() && !isFloat(dtype)))
        return Number::unknown(dtype);
      Number scale = subtracts ? arith::negate(alpha, promote(alpha.dtype(), DType::Int64)) : alpha;
      return arith::addScaled(cast(numbers[0], dtype), cast(numbers[1], dtype),
                              checkedCast(scale, dtype), dtype);
    });
  };
}

/// Eager has kernels of their own for the common exponents, and they round differently.
Number raiseToScalar(const Number &base, const Number &exponent, DType dtype) {
  if (!exponent.isConstant())
    return Number::unknown(dtype);
  double power = exponent.toDouble();
  if (!isFloat(dtype))
    return arith::power(base, checkedCast(exponent, dtype), dtype);
  Number square = arith::multiply(base, base, dtype);
  if (dtype != DType::Float16) {
    if (power == 0.5 || power == -0.5)
      return (power > 0 ? arith::sqrt : arith::reciprocalSqrt)(base, dtype);
    if (power == 2 || power == 3)
      return power == 2 ? square : arith::multiply(square, base, dtype);
    if (power == -1 || power == -2)
      return arith::reciprocal(power == -1 ? base : square, dtype);
  }
  if (dtype == DType::Float32)
    return cast(arith::power(base, cast(exponent, DType::Float64), DType::Float64), dtype);
  return arith::power(base, checkedCast(exponent, dtype), dtype);
}

Datum powerOfScalar(const Call &call) {
  auto dtype = commonDType({call[0], call[1]});
  if (dtype && category(*dtype) < Category::Float && less(call[1].integer(), 0) == true)
    throw Raises{"an integer is raised to a negative power"};
  return mapIn(call, {call[0], call[1]}, Numbers, [](auto numbers, DType dtype) {
    return raiseToScalar(cast(numbers[0], dtype), numbers[1], dtype);
  });
}

/// The bounds are the operands at `low` and `high`, where the op has them.
Rule clamp(size_t low, size_t high) {
  return [=](const Call &call) {
    Operands operands = {call[0]};
    std::vector<arith::Binary> limits;
    for (auto [index, limit] : {std::pair(low, &arith::maximum), std::pair(high, &arith::minimum)})
      if (!call[index].isNone()) {
        operands.push_back(call[index]);
        limits.push_back(limit);
      }
    if (limits.empty())
      throw Undecided{"there is no bound"};
    Domain domain = operands.size() == 2 && operands[1].ifTensor() ? All : Numbers;
    return mapIn(call, operands, domain, [&](auto numbers, DType dtype) {
      Number result = cast(numbers[0], dtype);
      for (size_t bound = 1; bound < operands.size(); ++bound) {
        auto convert = operands[bound].ifTensor() ? cast : checkedCast;
        result = limits[bound - 1](result, convert(numbers[bound], dtype), dtype);
      }
      return result;
    });
  };
}

/// `checksRange` says whether a scalar that `dtype` cannot hold is refused.
Tensor choose(const Call &call, const Operands &operands, std::optional<DType> dtype,
              bool checksRange) {
  auto kernel = [&](std::span<const Number> numbers) {
    auto branch = [&](size_t index) {
      return (checksRange && !operands[index].ifTensor() ? checkedCast : cast)(numbers[index],
                                                                               *dtype);
    };
    Number yes = branch(1), no = branch(2);
    auto condition = numbers[0].truth();
    return condition ? (*condition ? yes : no) : join(yes, no).number();
  };
  return map(call, operands, dtype, kernel, true);
}

Datum where(const Call &call) {
  auto dtype = commonDType({call[1], call[2]});
  return choose(call, {call[0], call[1], call[2]}, dtype, dtype && !isHalf(*dtype));
}

Datum maskedFill(const Call &call) {
  return choose(call, {call[1], call[2], call[0]}, call[0].tensor().knownDType, true);
}

Datum square(const Call &call) {
  const Datum operands[] = {call[0], Integer(2)};
  return powerOfScalar({operands, call.declaredDType, call.maxElements});
}

Number relu(const Number &number, DType dtype) {
  return arith::maximum(number, cast(Integer(0), dtype), dtype);
}

Number isNaN(const Number &number, DType dtype) { return arith::notEqual(number, number, dtype); }

Number isInfinite(const Number &number, DType dtype) {
  return isFloat(dtype)
             ? arith::equal(arith::absolute(number, dtype), Number::real(INFINITY), dtype)
             : Number::boolean(false);
}

} // namespace

RuleTable elementwiseRules() {
  constexpr size_t absent = 9;
  RuleTable table = {
      {"aten.abs", unary(arith::absolute, Numbers)},
      {"aten.absolute", unary(arith::absolute, Numbers)},
      {"aten.bitwise_not", unary(arith::bitNot, Bits)},
      {"aten.ceil", unary(arith::ceil, Numbers)},
      {"aten.div.Scalar_mode", divideWithMode},
      {"aten.div.Tensor_mode", divideWithMode},
      {"aten.fix", unary(arith::trunc, Numbers)},
      {"aten.floor", unary(arith::floor, Numbers)},
      {"aten.floor_divide", scaling(arith::floorDivide, Numbers)},
      {"aten.floor_divide.Scalar", scaling(arith::floorDivide, Numbers)},
      {"aten.isinf", unary(isInfinite, Predicate)},
      {"aten.isnan", unary(isNaN, Predicate)},
      {"aten.log", unary(arith::log, InFloats)},
      {"aten.logical_and", binary(arith::bitAnd, InBools)},
      {"aten.logical_not", unary(arith::bitNot, InBools)},
      {"aten.logical_or", binary(arith::bitOr, InBools)},
      {"aten.logical_xor", binary(arith::bitXor, InBools)},
      {"aten.max.other", binary(arith::maximum, All)},
      {"aten.maximum", binary(arith::maximum, All)},
      {"aten.min.other", binary(arith::minimum, All)},
      {"aten.minimum", binary(arith::minimum, All)},
      {"aten.neg", unary(arith::negate, Numbers)},
      {"aten.pow.Scalar", binary(arith::power, Numbers)},
      {"aten.pow.Tensor_Scalar", powerOfScalar},
      {"aten.pow.Tensor_Tensor", binary(arith::power, Numbers)},
      {"aten.reciprocal", unary(arith::reciprocal, InFloats)},
      {"aten.relu", unary(relu, Numbers)},
      {"aten.round", unary(arith::round, Numbers)},
      {"aten.rsqrt", unary(arith::reciprocalSqrt, InFloats)},
      {"aten.sgn", unary(arith::sign, All)},
      {"aten.sign", unary(arith::sign, All)},
      {"aten.sqrt", unary(arith::sqrt, InFloats)},
      {"aten.square", square},
      {"aten.trunc", unary(arith::trunc, Numbers)},
      {"aten.where.Scalar", where},
      {"aten.where.ScalarOther", where},
      {"aten.where.ScalarSelf", where},
      {"aten.where.self", where},
      {"prims.sqrt", unary(arith::sqrt, InFloats)},
  };
  const RuleTable withTensorAndScalarForm = {
      {"aten.__and__", binary(arith::bitAnd, Bits)},
      {"aten.__lshift__", binary(arith::shiftLeft, Ints)},
      {"aten.__or__", binary(arith::bitOr, Bits)},
      {"aten.__rshift__", binary(arith::shiftRight, Ints)},
      {"aten.__xor__", binary(arith::bitXor, Bits)},
      {"aten.add", addition(0, false)},
      {"aten.bitwise_and", binary(arith::bitAnd, Bits)},
      {"aten.bitwise_left_shift", binary(arith::shiftLeft, Ints)},
      {"aten.bitwise_or", binary(arith::bitOr, Bits)},
      {"aten.bitwise_right_shift", binary(arith::shiftRight, Ints)},
      {"aten.bitwise_xor", binary(arith::bitXor, Bits)},
      {"aten.div", scaling(arith::trueDivide, InFloats)},
      {"aten.eq", binary(arith::equal, Predicate)},
      {"aten.fmod", binary(arith::fmod, Numbers)},
      {"aten.ge", binary(arith::greaterEqual, Predicate)},
      {"aten.gt", binary(arith::greater, Predicate)},
      {"aten.le", binary(arith::lessEqual, Predicate)},
      {"aten.lt", binary(arith::less, Predicate)},
      {"aten.masked_fill", maskedFill},
      {"aten.mul", scaling(arith::multiply, All)},
      {"aten.ne", binary(arith::notEqual, Predicate)},
      {"aten.remainder", binary(arith::remainder, Numbers)},
      {"aten.rsub", addition(1, true)},
      {"aten.sub", addition(0, true)},
  };
  for (const auto &[name, rule] : withTensorAndScalarForm)
    for (const char *overload : {".Tensor", ".Scalar"})
      table.emplace(name + overload, rule);
  for (std::string overload : {"", ".Tensor"}) {
    table.emplace("aten.clamp" + overload, clamp(1, 2));
    table.emplace("aten.clamp_min" + overload, clamp(1, absent));
    table.emplace("aten.clamp_max" + overload, clamp(absent, 1));
  }
  return table;
}

} // namespace tms
