// Torch tensor types, and the bytes of tensor literals.
#pragma once

#include "torch-mlir-static/IR/Core.h"

namespace tms {

/// A `!torch.vtensor` or `!torch.tensor`, taken apart.
struct TensorType {
  static constexpr int64_t dynamic = -1;

  /// Absent where the rank is unknown.
  std::optional<std::vector<int64_t>> sizes;
  /// Null where the dtype is unknown.
  Type element;

  static std::optional<TensorType> of(Type type);

  bool isStatic() const;
  Type asValueTensor(MlirContext context) const;
};

/// Whether `type` is a torch tensor with a dynamic dim or an unknown rank.
bool isDynamicTensor(Type type);

/// The data of a `torch.vtensor.literal` or `torch.tensor.literal`.
class Literal {
public:
  /// Absent unless the data is a `dense` or `dense_resource` attribute.
  static std::optional<Literal> of(Op op);

  TensorType type() const;
  bool isSplat() const;
  /// The first `count` bytes. Absent where a resource is elided or too short.
  std::optional<std::string> bytes(size_t count) const;

  /// A `dense` attribute that holds `bytes`: all elements, or the one of a splat.
  static Attribute attribute(const TensorType &type, std::string_view bytes);

private:
  Literal(Op op, Attribute data) : op(op), data(data) {}

  Op op;
  Attribute data;
};

} // namespace tms
