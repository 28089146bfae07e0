// PyTorch's dtypes and their promotion.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tms {

/// The values are PyTorch's `ScalarType` codes.
enum class DType : int64_t {
  UInt8 = 0,
  Int8 = 1,
  Int16 = 2,
  Int32 = 3,
  Int64 = 4,
  Float16 = 5,
  Float32 = 6,
  Float64 = 7,
  Complex64 = 9,
  Complex128 = 10,
  Bool = 11,
  BFloat16 = 15,
};

/// In the order of promotion.
enum class Category { Bool, Int, Float, Complex };

struct DTypeInfo {
  DType dtype;
  /// As the torch dialect spells it.
  std::string_view name;
  Category category;
  int bytes;
};

const DTypeInfo &info(DType dtype);
std::optional<DType> dtypeWithCode(int64_t code);
std::optional<DType> dtypeNamed(std::string_view name);

inline Category category(DType dtype) { return info(dtype).category; }
inline bool isFloat(DType dtype) { return category(dtype) == Category::Float; }
inline bool isHalf(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }
/// The dtype that true division and `sqrt` give.
inline DType atLeastFloat(DType dtype) {
  return category(dtype) < Category::Float ? DType::Float32 : dtype;
}

/// How much say an operand has in promotion, least first.
enum class Priority { Scalar, ZeroDim, Dimensioned };

struct Promoted {
  DType dtype;
  Priority priority;
};

/// `torch.promote_types`.
DType promote(DType lhs, DType rhs);
/// `torch.result_type`, for one operand or more.
DType resultType(std::span<const Promoted> operands);

} // namespace tms
