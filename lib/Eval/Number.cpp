#include "torch-mlir-static/Eval/Number.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace tms {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The layout of a 16-bit float.
struct HalfFormat {
  int fractionBits;
  int bias;

  explicit HalfFormat(DType dtype)
      : fractionBits(dtype == DType::Float16 ? 10 : 7), bias(dtype == DType::Float16 ? 15 : 127) {}

  unsigned infinity() const { return (2 * bias + 1) << fractionBits; }

  double decode(unsigned bits) const {
    unsigned magnitude = bits & 0x7fff;
    int exponent = std::max<int>(magnitude >> fractionBits, 1);
    double value =
        std::ldexp(magnitude - ((exponent - 1) << fractionBits), exponent - bias - fractionBits);
    if (magnitude >= infinity())
      value = magnitude == infinity() ? INFINITY : NAN;
    return bits & 0x8000 ? -value : value;
  }

  /// Rounds to the nearest value, and to the even one in a tie.
  unsigned encode(float value) const {
    unsigned sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isnan(value))
      return infinity() | 1 << (fractionBits - 1);
    if (std::isinf(value) || value == 0)
      return sign | (value == 0 ? 0 : infinity());
    int exponent = std::max(std::ilogb(value) + bias, 1);
    double steps = std::ldexp(double(std::fabs(value)), bias + fractionBits - exponent);
    unsigned magnitude = ((exponent - 1) << fractionBits) + unsigned(std::nearbyint(steps));
    return sign | std::min(magnitude, infinity());
  }
};

int64_t wrap(int64_t value, DType dtype) {
  int unused = 64 - 8 * info(dtype).bytes;
  return dtype == DType::UInt8 ? value & 0xff : int64_t(uint64_t(value) << unused) >> unused;
}

Number floatToInt(double value, DType dtype) {
  // PyTorch goes through int64 on the way to uint8.
  int bits = dtype == DType::UInt8 ? 64 : 8 * info(dtype).bytes;
  double whole = std::trunc(value), limit = std::ldexp(1.0, bits - 1);
  if (!(-limit <= whole && whole < limit))
    return Number::unknown(dtype);
  return Integer(wrap(int64_t(whole), dtype));
}

bool fits(const Number &number, DType dtype) {
  double value = number.toDouble();
  if (dtype == DType::Bool || dtype == DType::Float64)
    return true;
  if (isFloat(dtype)) {
    double largest = isHalf(dtype) ? HalfFormat(dtype).decode(HalfFormat(dtype).infinity() - 1)
                                   : std::numeric_limits<float>::max();
    return !std::isfinite(value) || std::fabs(value) <= largest;
  }
  if (dtype == DType::UInt8)
    return value <= 255 && value >= (number.isFloat() ? 0 : -255);
  double limit = std::ldexp(1.0, 8 * info(dtype).bytes - 1);
  return (dtype == DType::Int64 && !number.isFloat()) || (-limit <= value && value <= limit - 1);
}

} // namespace

Number::Kind Number::kindOf(DType dtype) {
  constexpr Kind kinds[] = {Kind::Bool, Kind::Int, Kind::Float, Kind::Any};
  return kinds[static_cast<int>(category(dtype))];
}

double Number::toDouble() const {
  return isFloat() ? std::bit_cast<double>(bits.value()) : double(bits.value());
}

std::optional<bool> Number::truth() const {
  if (isConstant())
    return toDouble() != 0;
  auto isZero = equal(bits, 0);
  return isZero ? std::optional(!*isZero) : std::nullopt;
}

DType Number::dtype() const {
  if (tag == Kind::Any)
    throw Undecided{"it is not known whether a number is an int or a float"};
  return tag == Kind::Bool ? DType::Bool : tag == Kind::Int ? DType::Int64 : DType::Float64;
}

std::string Number::str() const {
  if (!isConstant() || tag == Kind::Int)
    return bits.str();
  if (tag == Kind::Bool)
    return bits.is(0) ? "false" : "true";
  char buffer[32];
  std::string text(buffer, std::to_chars(buffer, std::end(buffer), toDouble()).ptr);
  return text.find_first_of(".en") == text.npos ? text + ".0" : text;
}

double roundTo(double value, DType dtype) {
  if (dtype == DType::Float64)
    return value;
  float single = static_cast<float>(value);
  return isHalf(dtype) ? HalfFormat(dtype).decode(HalfFormat(dtype).encode(single)) : single;
}

Number cast(const Number &number, DType dtype) {
  if (dtype == DType::Bool)
    return Number::boolean(number.truth());
  if (dtype == DType::Int64 && number.kind() <= Number::Kind::Int)
    return number.integer();
  if (!number.isConstant() || category(dtype) == Category::Complex)
    return Number::unknown(dtype);
  if (!isFloat(dtype))
    return number.isFloat() ? floatToInt(number.toDouble(), dtype)
                            : Number(wrap(number.integer().value(), dtype));
  // Going through a double would round a large integer twice.
  if (!number.isFloat() && dtype != DType::Float64)
    return Number::real(roundTo(static_cast<float>(number.integer().value()), dtype));
  return Number::real(roundTo(number.toDouble(), dtype));
}

Number checkedCast(const Number &number, DType dtype) {
  if (number.isConstant() && !fits(number, dtype))
    throw Undecided{"a scalar does not fit in the dtype"};
  return cast(number, dtype);
}

Number decode(const char *bytes, DType dtype) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, info(dtype).bytes);
  if (dtype == DType::Float64)
    return Number::real(std::bit_cast<double>(bits));
  if (dtype == DType::Float32)
    return Number::real(std::bit_cast<float>(uint32_t(bits)));
  if (isHalf(dtype))
    return Number::real(HalfFormat(dtype).decode(bits));
  return cast(Integer(int64_t(bits)), dtype);
}

void encode(const Number &number, DType dtype, std::string &bytes) {
  uint64_t bits = number.integer().value();
  if (dtype == DType::Float32)
    bits = std::bit_cast<uint32_t>(static_cast<float>(number.toDouble()));
  else if (isHalf(dtype))
    bits = HalfFormat(dtype).encode(static_cast<float>(number.toDouble()));
  bytes.append(reinterpret_cast<const char *>(&bits), info(dtype).bytes);
}

} // namespace tms
