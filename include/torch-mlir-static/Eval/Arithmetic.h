// Arithmetic as PyTorch's CPU kernels do it. Operands already have the dtype that is given.
#pragma once

#include "torch-mlir-static/Eval/Number.h"

namespace tms::arith {

using Unary = Number (*)(const Number &, DType);
using Binary = Number (*)(const Number &, const Number &, DType);

Number add(const Number &lhs, const Number &rhs, DType dtype);
Number subtract(const Number &lhs, const Number &rhs, DType dtype);
Number multiply(const Number &lhs, const Number &rhs, DType dtype);
/// `lhs + alpha * rhs`.
Number addScaled(const Number &lhs, const Number &rhs, const Number &alpha, DType dtype);
Number trueDivide(const Number &lhs, const Number &rhs, DType dtype);
Number floorDivide(const Number &lhs, const Number &rhs, DType dtype);
Number truncDivide(const Number &lhs, const Number &rhs, DType dtype);
/// Has the sign of the divisor.
Number remainder(const Number &lhs, const Number &rhs, DType dtype);
/// Has the sign of the dividend.
Number fmod(const Number &lhs, const Number &rhs, DType dtype);
Number power(const Number &base, const Number &exponent, DType dtype);
Number minimum(const Number &lhs, const Number &rhs, DType dtype);
Number maximum(const Number &lhs, const Number &rhs, DType dtype);
Number bitAnd(const Number &lhs, const Number &rhs, DType dtype);
Number bitOr(const Number &lhs, const Number &rhs, DType dtype);
Number bitXor(const Number &lhs, const Number &rhs, DType dtype);
Number shiftLeft(const Number &lhs, const Number &rhs, DType dtype);
Number shiftRight(const Number &lhs, const Number &rhs, DType dtype);

Number equal(const Number &lhs, const Number &rhs, DType dtype);
Number notEqual(const Number &lhs, const Number &rhs, DType dtype);
Number less(const Number &lhs, const Number &rhs, DType dtype);
Number lessEqual(const Number &lhs, const Number &rhs, DType dtype);
Number greater(const Number &lhs, const Number &rhs, DType dtype);
Number greaterEqual(const Number &lhs, const Number &rhs, DType dtype);

Number negate(const Number &number, DType dtype);
Number absolute(const Number &number, DType dtype);
Number sign(const Number &number, DType dtype);
Number bitNot(const Number &number, DType dtype);
Number ceil(const Number &number, DType dtype);
Number floor(const Number &number, DType dtype);
/// Rounds a tie to the even neighbour.
Number round(const Number &number, DType dtype);
Number trunc(const Number &number, DType dtype);
Number sqrt(const Number &number, DType dtype);
Number reciprocal(const Number &number, DType dtype);
Number reciprocalSqrt(const Number &number, DType dtype);
Number log(const Number &number, DType dtype);

} // namespace tms::arith
