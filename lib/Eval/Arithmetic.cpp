#include "torch-mlir-static/Eval/Arithmetic.h"

#include <cmath>
#include <functional>

namespace tms::arith {
namespace {

/// Applies `function` in the precision of the kernel: `double` for f64, else `float`.
template <class Function, class... Numbers>
Number onFloats(DType dtype, Function function, const Numbers &...operands) {
  if (!(operands.isConstant() && ...))
    return Number::unknown(dtype);
  if (dtype == DType::Float64)
    return Number::real(function(operands.toDouble()...));
  return Number::real(roundTo(function(static_cast<float>(operands.toDouble())...), dtype));
}

template <class Function, class... Numbers>
Number onConstantInts(DType dtype, Function function, const Numbers &...operands) {
  if (!(operands.isConstant() && ...))
    return Number::unknown(dtype);
  return cast(Integer(function(operands.integer().value()...)), dtype);
}

/// For the operations that are written alike for floats and for polynomials.
template <class Function>
Number onEither(DType dtype, Function function, const Number &lhs, const Number &rhs) {
  return isFloat(dtype) ? onFloats(dtype, function, lhs, rhs)
                        : cast(function(lhs.integer(), rhs.integer()), dtype);
}

template <class Function>
Number rounded(const Number &number, DType dtype, Function function) {
  return isFloat(dtype) ? onFloats(dtype, function, number) : number;
}

const Integer &divisor(const Number &number) {
  if (number.integer().is(0))
    throw Raises{"integer division by zero"};
  return number.integer();
}

/// The processor traps on the one quotient that does not fit.
void refuseOverflowingQuotient(const Number &lhs, const Number &rhs, DType dtype) {
  if (rhs.integer().is(-1) && ((dtype == DType::Int64 && lhs.integer().is(INT64_MIN)) ||
                               (dtype == DType::Int32 && lhs.integer().is(INT32_MIN))))
    throw Undecided{"the quotient overflows"};
}

Number boolean(bool value) { return Number::boolean(value); }

Number negation(const Number &truth) {
  return truth.isConstant() ? boolean(truth.integer().is(0)) : truth;
}

Number pick(bool smaller, const Number &lhs, const Number &rhs, DType dtype) {
  if (!isFloat(dtype))
    return cast((smaller ? tms::minimum : tms::maximum)(lhs.integer(), rhs.integer()), dtype);
  auto choose = [=](auto a, auto b) { return std::isnan(b) || (smaller ? b < a : a < b) ? b : a; };
  return onFloats(dtype, choose, lhs, rhs);
}

/// A shift by the width or more, or by a negative amount, moves every bit out.
bool shiftsAllOut(int64_t amount, DType dtype) {
  return amount < 0 || amount >= 8 * info(dtype).bytes;
}

} // namespace

Number add(const Number &lhs, const Number &rhs, DType dtype) {
  return onEither(dtype, std::plus(), lhs, rhs);
}

Number subtract(const Number &lhs, const Number &rhs, DType dtype) {
  return onEither(dtype, std::minus(), lhs, rhs);
}

Number multiply(const Number &lhs, const Number &rhs, DType dtype) {
  return onEither(dtype, std::multiplies(), lhs, rhs);
}

Number addScaled(const Number &lhs, const Number &rhs, const Number &alpha, DType dtype) {
  if (!isFloat(dtype) || isHalf(dtype))
    return add(lhs, multiply(alpha, rhs, dtype), dtype);
  return onFloats(dtype, [](auto a, auto b, auto k) { return std::fma(k, b, a); }, lhs, rhs, alpha);
}

Number trueDivide(const Number &lhs, const Number &rhs, DType dtype) {
  return onFloats(dtype, std::divides(), lhs, rhs);
}

Number floorDivide(const Number &lhs, const Number &rhs, DType dtype) {
  if (!isFloat(dtype))
    return cast(tms::floorDivide(lhs.integer(), divisor(rhs)), dtype);
  // Python's rule: the quotient that goes with `%`, which is not always floor(a / b).
  auto quotient = [=]<class Real>(Real a, Real b) -> Real {
    auto narrow = [=](Real value) { return static_cast<Real>(roundTo(value, dtype)); };
    if (b == 0)
      return a / b;
    Real rest = std::fmod(a, b), exact = narrow(narrow(a - rest) / b);
    if (rest != 0 && (rest < 0) != (b < 0))
      exact = narrow(exact - 1);
    if (exact == 0)
      return std::copysign(Real(0), a / b);
    return std::floor(exact) + (exact - std::floor(exact) > Real(0.5));
  };
  return onFloats(dtype, quotient, lhs, rhs);
}

Number truncDivide(const Number &lhs, const Number &rhs, DType dtype) {
  if (isFloat(dtype))
    return trunc(trueDivide(lhs, rhs, dtype), dtype);
  refuseOverflowingQuotient(lhs, rhs, dtype);
  if (auto exact = lhs.integer().dividedExactly(divisor(rhs)))
    return cast(*exact, dtype);
  return onConstantInts(dtype, std::divides(), lhs, rhs);
}

Number remainder(const Number &lhs, const Number &rhs, DType dtype) {
  if (!isFloat(dtype))
    return cast(lhs.integer() - tms::floorDivide(lhs.integer(), divisor(rhs)) * rhs.integer(),
                dtype);
  auto modulo = [](auto a, auto b) {
    auto rest = std::fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  };
  return onFloats(dtype, modulo, lhs, rhs);
}

Number fmod(const Number &lhs, const Number &rhs, DType dtype) {
  if (isFloat(dtype))
    return onFloats(dtype, [](auto a, auto b) { return std::fmod(a, b); }, lhs, rhs);
  if (lhs.integer().dividedExactly(divisor(rhs)))
    return Integer(0);
  return onConstantInts(dtype, std::modulus(), lhs, rhs);
}

Number power(const Number &base, const Number &exponent, DType dtype) {
  if (isFloat(dtype))
    return onFloats(dtype, [](auto a, auto b) { return std::pow(a, b); }, base, exponent);
  if (!exponent.isConstant())
    return Number::unknown(dtype);
  int64_t count = exponent.integer().value();
  if (count < 0) {
    auto inverse = [=](int64_t a) -> int64_t { return a != 1 && a != -1 ? 0 : count % 2 ? a : 1; };
    return onConstantInts(dtype, inverse, base);
  }
  Integer result = 1;
  for (Integer square = base.integer(); count; count /= 2, square = square * square)
    if (count % 2)
      result = result * square;
  return cast(result, dtype);
}

Number minimum(const Number &lhs, const Number &rhs, DType dtype) {
  return pick(true, lhs, rhs, dtype);
}

Number maximum(const Number &lhs, const Number &rhs, DType dtype) {
  return pick(false, lhs, rhs, dtype);
}

Number bitAnd(const Number &lhs, const Number &rhs, DType dtype) {
  if (lhs.integer().is(0) || rhs.integer().is(0))
    return cast(Integer(0), dtype);
  return onConstantInts(dtype, std::bit_and(), lhs, rhs);
}

Number bitOr(const Number &lhs, const Number &rhs, DType dtype) {
  if (dtype == DType::Bool && (lhs.integer().is(1) || rhs.integer().is(1)))
    return boolean(true);
  return onConstantInts(dtype, std::bit_or(), lhs, rhs);
}

Number bitXor(const Number &lhs, const Number &rhs, DType dtype) {
  return onConstantInts(dtype, std::bit_xor(), lhs, rhs);
}

Number shiftLeft(const Number &lhs, const Number &rhs, DType dtype) {
  auto shift = [=](int64_t a, int64_t b) -> int64_t {
    return shiftsAllOut(b, dtype) ? 0 : uint64_t(a) << b;
  };
  return onConstantInts(dtype, shift, lhs, rhs);
}

Number shiftRight(const Number &lhs, const Number &rhs, DType dtype) {
  auto shift = [=](int64_t a, int64_t b) { return a >> (shiftsAllOut(b, dtype) ? 63 : b); };
  return onConstantInts(dtype, shift, lhs, rhs);
}

Number equal(const Number &lhs, const Number &rhs, DType dtype) {
  if (!isFloat(dtype))
    return Number::boolean(tms::equal(lhs.integer(), rhs.integer()));
  return cast(onFloats(dtype, std::equal_to(), lhs, rhs), DType::Bool);
}

Number notEqual(const Number &lhs, const Number &rhs, DType dtype) {
  return negation(equal(lhs, rhs, dtype));
}

Number less(const Number &lhs, const Number &rhs, DType dtype) {
  if (!isFloat(dtype))
    return Number::boolean(tms::less(lhs.integer(), rhs.integer()));
  return cast(onFloats(dtype, std::less(), lhs, rhs), DType::Bool);
}

Number lessEqual(const Number &lhs, const Number &rhs, DType dtype) {
  if (!isFloat(dtype))
    return negation(less(rhs, lhs, dtype));
  return cast(onFloats(dtype, std::less_equal(), lhs, rhs), DType::Bool);
}

Number greater(const Number &lhs, const Number &rhs, DType dtype) { return less(rhs, lhs, dtype); }

Number greaterEqual(const Number &lhs, const Number &rhs, DType dtype) {
  return lessEqual(rhs, lhs, dtype);
}

Number negate(const Number &number, DType dtype) {
  return isFloat(dtype) ? onFloats(dtype, std::negate(), number)
                        : cast(number.integer() * -1, dtype);
}

Number absolute(const Number &number, DType dtype) {
  if (isFloat(dtype))
    return onFloats(dtype, [](auto a) { return std::fabs(a); }, number);
  return cast(tms::maximum(number.integer(), number.integer() * -1), dtype);
}

Number sign(const Number &number, DType dtype) {
  auto signum = [](auto a) -> decltype(a) { return (a > 0) - (a < 0); };
  return isFloat(dtype) ? onFloats(dtype, signum, number) : onConstantInts(dtype, signum, number);
}

Number bitNot(const Number &number, DType dtype) {
  return dtype == DType::Bool ? negation(number) : cast(-1 - number.integer(), dtype);
}

Number ceil(const Number &number, DType dtype) {
  return rounded(number, dtype, [](auto a) { return std::ceil(a); });
}

Number floor(const Number &number, DType dtype) {
  return rounded(number, dtype, [](auto a) { return std::floor(a); });
}

Number round(const Number &number, DType dtype) {
  return rounded(number, dtype, [](auto a) { return std::nearbyint(a); });
}

Number trunc(const Number &number, DType dtype) {
  return rounded(number, dtype, [](auto a) { return std::trunc(a); });
}

Number sqrt(const Number &number, DType dtype) {
  return onFloats(dtype, [](auto a) { return std::sqrt(a); }, number);
}

Number reciprocal(const Number &number, DType dtype) {
  return onFloats(dtype, [](auto a) { return 1 / a; }, number);
}

Number reciprocalSqrt(const Number &number, DType dtype) {
  return reciprocal(sqrt(number, dtype), dtype);
}

Number log(const Number &number, DType dtype) {
  return onFloats(dtype, [](auto a) { return std::log(double(a)); }, number);
}

} // namespace tms::arith
