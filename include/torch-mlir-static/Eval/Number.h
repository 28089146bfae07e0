// One scalar or tensor element, and its conversion between dtypes.
#pragma once

#include "torch-mlir-static/Eval/DType.h"
#include "torch-mlir-static/Eval/Integer.h"

#include <bit>

namespace tms {

/// Thrown where PyTorch is sure to raise.
struct Raises {
  std::string reason;
};

/// Thrown where too little is known, or where we do not vouch for the result.
struct Undecided {
  const char *reason;
};

/// A bool, an int or a float, whose value may be unknown.
class Number {
public:
  /// `Any` is for a `!torch.number` of which not even that is known.
  enum class Kind { Bool, Int, Float, Any };

  Number() : Number(Kind::Any, Integer::unknown()) {}
  Number(Integer value) : Number(Kind::Int, std::move(value)) {}
  static Number boolean(std::optional<bool> value) {
    return {Kind::Bool, value ? Integer(*value) : Integer::unknown()};
  }
  static Number real(double value) { return {Kind::Float, std::bit_cast<int64_t>(value)}; }
  static Number unknown(Kind kind) { return {kind, Integer::unknown()}; }
  static Number unknown(DType dtype) { return unknown(kindOf(dtype)); }
  static Kind kindOf(DType dtype);

  Kind kind() const { return tag; }
  bool isFloat() const { return tag == Kind::Float; }
  bool isConstant() const { return bits.isConstant(); }
  bool isUnknown() const { return bits.isUnknown(); }
  /// The value of a bool or an int.
  const Integer &integer() const { return bits; }
  /// The value of any constant.
  double toDouble() const;
  std::optional<bool> truth() const;
  /// The dtype that holds a Python scalar of this kind.
  DType dtype() const;

  bool sameAs(const Number &other) const { return tag == other.tag && bits.sameAs(other.bits); }
  std::string str() const;

private:
  Number(Kind kind, Integer bits) : tag(kind), bits(std::move(bits)) {}

  Kind tag;
  Integer bits;
};

/// `value` after a trip through the floating-point `dtype`.
double roundTo(double value, DType dtype);

/// As `Tensor.to`: integers wrap around. Unknown where C++ leaves the result undefined.
Number cast(const Number &number, DType dtype);
/// As a `Scalar` operand is converted: undecided where PyTorch refuses a value out of range.
Number checkedCast(const Number &number, DType dtype);

/// To and from the little-endian bytes of a tensor element.
Number decode(const char *bytes, DType dtype);
void encode(const Number &number, DType dtype, std::string &bytes);

} // namespace tms
