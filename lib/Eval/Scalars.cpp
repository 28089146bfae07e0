// Ops on Python's bools, ints, floats and strings.
#include "torch-mlir-static/Eval/Arithmetic.h"
#include "torch-mlir-static/Eval/Rules.h"

namespace tms {
namespace {

/// Computes in int64 unless an operand is a float, or `least` asks for floats.
Rule binary(arith::Binary function, DType least = DType::Int64) {
  return [=](const Call &call) {
    const Number &lhs = call[0].number(), &rhs = call[1].number();
    DType dtype = promote(least, promote(lhs.dtype(), rhs.dtype()));
    return function(cast(lhs, dtype), cast(rhs, dtype), dtype);
  };
}

Rule unary(arith::Unary function, DType least = DType::Int64) {
  return [=](const Call &call) {
    DType dtype = promote(least, call[0].number().dtype());
    return function(cast(call[0].number(), dtype), dtype);
  };
}

Rule roundedToInt(arith::Unary function) {
  return [round = unary(function)](const Call &call) {
    return cast(round(call).number(), DType::Int64);
  };
}

Rule conversion(DType dtype) {
  return [=](const Call &call) { return cast(call[0].number(), dtype); };
}

Rule textComparison(bool wantEqual) {
  return [=](const Call &call) {
    return Number::boolean((call[0].text() == call[1].text()) == wantEqual);
  };
}

/// `x is None`.
Rule noneCheck(bool wantSame) {
  return [=](const Call &call) {
    if (call[0].isUnknown() || call[1].isUnknown() || !(call[0].isNone() || call[1].isNone()))
      return Number::boolean(std::nullopt);
    return Number::boolean((call[0].isNone() && call[1].isNone()) == wantSame);
  };
}

Datum lengthOfRange(const Call &call) {
  if (call[2].constant() == 0)
    throw Raises{"the step of a range is zero"};
  return rangeLength(call[0].integer(), call[1].integer(), call[2].constant());
}

Datum elementOfRange(const Call &call) {
  return call[1].integer() + call[0].integer() * call[2].integer();
}

/// An op that comes in one overload for each pair of operand kinds.
struct Overloaded {
  std::string_view name;
  Rule rule;
};

} // namespace

RuleTable scalarRules() {
  constexpr DType real = DType::Float64, truth = DType::Bool;
  RuleTable table = {
      {"aten.Bool.float", conversion(truth)},
      {"aten.Bool.int", conversion(truth)},
      {"aten.Float.Scalar", conversion(real)},
      {"aten.Float.bool", conversion(real)},
      {"aten.Float.int", conversion(real)},
      {"aten.Int.Scalar", conversion(DType::Int64)},
      {"aten.Int.bool", conversion(DType::Int64)},
      {"aten.Int.float", conversion(DType::Int64)},
      {"aten.__and__.bool", binary(arith::bitAnd, truth)},
      {"aten.__and__.int", binary(arith::bitAnd)},
      {"aten.__derive_index", elementOfRange},
      {"aten.__is__", noneCheck(true)},
      {"aten.__isnot__", noneCheck(false)},
      {"aten.__lshift__.int", binary(arith::shiftLeft)},
      {"aten.__not__", unary(arith::bitNot, truth)},
      {"aten.__or__.bool", binary(arith::bitOr, truth)},
      {"aten.__or__.int", binary(arith::bitOr)},
      {"aten.__range_length", lengthOfRange},
      {"aten.__rshift__.int", binary(arith::shiftRight)},
      {"aten.__xor__.bool", binary(arith::bitXor, truth)},
      {"aten.eq.bool", binary(arith::equal)},
      {"aten.eq.str", textComparison(true)},
      {"aten.ne.bool", binary(arith::notEqual)},
      {"aten.ne.str", textComparison(false)},
      {"aten.pow.int_to_int", binary(arith::power)},
  };

  const Overloaded binaries[] = {
      {"aten.add", binary(arith::add)},
      {"aten.div", binary(arith::trueDivide, real)},
      {"aten.eq", binary(arith::equal)},
      {"aten.floordiv", binary(arith::floorDivide)},
      {"aten.fmod", binary(arith::fmod, real)},
      {"aten.ge", binary(arith::greaterEqual)},
      {"aten.gt", binary(arith::greater)},
      {"aten.le", binary(arith::lessEqual)},
      {"aten.lt", binary(arith::less)},
      {"aten.mul", binary(arith::multiply)},
      {"aten.ne", binary(arith::notEqual)},
      {"aten.pow", binary(arith::power, real)},
      {"aten.remainder", binary(arith::remainder)},
      {"aten.sub", binary(arith::subtract)},
      {"prim.max", binary(arith::maximum)},
      {"prim.min", binary(arith::minimum)},
  };
  const Overloaded unaries[] = {
      {"aten.ceil", roundedToInt(arith::ceil)},  {"aten.floor", roundedToInt(arith::floor)},
      {"aten.log", unary(arith::log, real)},     {"aten.neg", unary(arith::negate)},
      {"aten.round", unary(arith::round, real)}, {"aten.sqrt", unary(arith::sqrt, real)},
      {"prim.abs", unary(arith::absolute)},
  };
  for (const auto &[name, rule] : binaries)
    for (const char *overload : {"", ".int", ".float", ".int_float", ".float_int"})
      table.emplace(std::string(name) + overload, rule);
  for (const auto &[name, rule] : unaries)
    for (const char *overload : {".int", ".float", ".Scalar"})
      table.emplace(std::string(name) + overload, rule);
  return table;
}

} // namespace tms
