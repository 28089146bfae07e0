#include "torch-mlir-static/IR/TensorType.h"

#include <algorithm>
#include <charconv>

namespace tms {
namespace {

struct TensorAccessors {
  bool (*hasSizes)(MlirType);
  int64_t (*rank)(MlirType);
  int64_t (*sizes)(MlirType, int64_t *);
  bool (*hasDtype)(MlirType);
  MlirType (*dtype)(MlirType);
};

constexpr TensorAccessors valueTensor = {
    torchMlirTorchValueTensorTypeHasSizes, torchMlirTorchValueTensorTypeGetRank,
    torchMlirTorchValueTensorTypeGetSizes, torchMlirTorchValueTensorTypeHasDtype,
    torchMlirTorchValueTensorTypeGetDtype};

constexpr TensorAccessors mutableTensor = {
    torchMlirTorchNonValueTensorTypeHasSizes, torchMlirTorchNonValueTensorTypeGetRank,
    torchMlirTorchNonValueTensorTypeGetSizes, torchMlirTorchNonValueTensorTypeHasDtype,
    torchMlirTorchNonValueTensorTypeGetDtype};

/// The C API's getters for resources crash on one that is elided, and cannot tell its length.
/// A detached op is printed with its resource, as `"0x` and a 4-byte alignment before the data.
std::optional<std::string> resourceBytes(Op literal, size_t count) {
  Op copy = literal.clone();
  std::string text = copy.str();
  copy.erase();

  constexpr size_t header = 3 + 8;
  size_t start = text.rfind("\"0x");
  if (start == text.npos || text.rfind("dialect_resources", start) == text.npos ||
      text.find('"', start + 1) < start + header + 2 * count)
    return std::nullopt;
  std::string bytes(count, '\0');
  const char *digits = text.data() + start + header;
  for (char &byte : bytes) {
    unsigned value = 0;
    digits = std::from_chars(digits, digits + 2, value, 16).ptr;
    byte = static_cast<char>(value);
  }
  return bytes;
}

} // namespace

std::optional<TensorType> TensorType::of(Type type) {
  bool isValue = torchMlirTypeIsATorchValueTensor(type.raw);
  if (!isValue && !torchMlirTypeIsATorchNonValueTensor(type.raw))
    return std::nullopt;
  const TensorAccessors &get = isValue ? valueTensor : mutableTensor;
  TensorType tensor;
  if (get.hasSizes(type.raw)) {
    tensor.sizes.emplace(get.rank(type.raw));
    get.sizes(type.raw, tensor.sizes->data());
  }
  if (get.hasDtype(type.raw))
    tensor.element = {get.dtype(type.raw)};
  return tensor;
}

bool TensorType::isStatic() const { return sizes && std::ranges::count(*sizes, dynamic) == 0; }

Type TensorType::asValueTensor(MlirContext context) const {
  if (!sizes)
    return {torchMlirTorchValueTensorTypeGet(context, -1, nullptr, element.raw)};
  return {torchMlirTorchValueTensorTypeGet(context, sizes->size(), sizes->data(), element.raw)};
}

bool isDynamicTensor(Type type) {
  auto tensor = TensorType::of(type);
  return tensor && !tensor->isStatic();
}

std::optional<Literal> Literal::of(Op op) {
  Attribute data = op.attribute("value");
  if (data &&
      (mlirAttributeIsADenseElements(data.raw) || mlirAttributeIsADenseResourceElements(data.raw)))
    return Literal(op, data);
  return std::nullopt;
}

TensorType Literal::type() const {
  MlirType shaped = mlirAttributeGetType(data.raw);
  std::vector<int64_t> sizes(mlirShapedTypeGetRank(shaped));
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    sizes[dim] = mlirShapedTypeGetDimSize(shaped, dim);
  return {std::move(sizes), Type{mlirShapedTypeGetElementType(shaped)}};
}

bool Literal::isSplat() const {
  return mlirAttributeIsADenseElements(data.raw) && mlirDenseElementsAttrIsSplat(data.raw);
}

std::optional<std::string> Literal::bytes(size_t count) const {
  if (count == 0)
    return "";
  if (!mlirAttributeIsADenseElements(data.raw))
    return resourceBytes(op, count);
  return std::string(static_cast<const char *>(mlirDenseElementsAttrGetRawData(data.raw)), count);
}

Attribute Literal::attribute(const TensorType &type, std::string_view bytes) {
  MlirType shaped =
      mlirRankedTensorTypeGet(type.sizes->size(), type.sizes->data(), type.element.raw, {});
  return {mlirDenseElementsAttrRawBufferGet(shaped, bytes.size(), bytes.data())};
}

} // namespace tms
