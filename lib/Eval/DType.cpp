#include "torch-mlir-static/Eval/DType.h"

#include <algorithm>

namespace tms {
namespace {

constexpr DTypeInfo dtypes[] = {
    {DType::Int64, "si64", Category::Int, 8},
    {DType::Float32, "f32", Category::Float, 4},
    {DType::Bool, "i1", Category::Bool, 1},
    {DType::Float64, "f64", Category::Float, 8},
    {DType::Int32, "si32", Category::Int, 4},
    {DType::Int16, "si16", Category::Int, 2},
    {DType::Int8, "si8", Category::Int, 1},
    {DType::UInt8, "ui8", Category::Int, 1},
    {DType::Float16, "f16", Category::Float, 2},
    {DType::BFloat16, "bf16", Category::Float, 2},
    {DType::Complex64, "complex<f32>", Category::Complex, 8},
    {DType::Complex128, "complex<f64>", Category::Complex, 16},
};

template <class Key, class Member>
std::optional<DType> findBy(const Key &key, Member member) {
  auto found = std::ranges::find(dtypes, key, member);
  return found == std::end(dtypes) ? std::nullopt : std::optional(found->dtype);
}

/// An operand of lower priority only counts where its category is higher.
std::optional<DType> combine(std::optional<DType> higher, std::optional<DType> lower) {
  if (!higher || !lower)
    return higher ? higher : lower;
  if (category(*lower) <= category(*higher))
    return higher;
  if (category(*lower) == Category::Complex && isFloat(*higher))
    return promote(*higher, DType::Complex64);
  return lower;
}

} // namespace

const DTypeInfo &info(DType dtype) { return *std::ranges::find(dtypes, dtype, &DTypeInfo::dtype); }

std::optional<DType> dtypeWithCode(int64_t code) { return findBy(DType(code), &DTypeInfo::dtype); }

std::optional<DType> dtypeNamed(std::string_view name) { return findBy(name, &DTypeInfo::name); }

DType promote(DType lhs, DType rhs) {
  if (category(lhs) < category(rhs))
    std::swap(lhs, rhs);
  if (category(lhs) == Category::Complex && rhs == DType::Float64)
    return DType::Complex128;
  if (lhs == rhs || category(lhs) != category(rhs))
    return lhs;
  if (info(lhs).bytes != info(rhs).bytes)
    return info(lhs).bytes > info(rhs).bytes ? lhs : rhs;
  return isFloat(lhs) ? DType::Float32 : DType::Int16;
}

DType resultType(std::span<const Promoted> operands) {
  std::optional<DType> byPriority[3];
  for (auto [dtype, priority] : operands) {
    if (priority == Priority::Scalar && isFloat(dtype))
      dtype = DType::Float32;
    std::optional<DType> &slot = byPriority[static_cast<int>(priority)];
    slot = slot ? promote(*slot, dtype) : dtype;
  }
  return *combine(byPriority[2], combine(byPriority[1], byPriority[0]));
}

} // namespace tms
