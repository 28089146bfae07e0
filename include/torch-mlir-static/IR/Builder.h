// Creates torch ops.
#pragma once

#include "torch-mlir-static/IR/TensorType.h"

namespace tms {

/// Inserts ops at one place, and gives them the source location of what they stand for.
class Builder {
public:
  /// Before `op`, with its location. New ops are also added to `log`, if there is one.
  explicit Builder(Op op, std::vector<Op> *log = nullptr);
  /// Right after the definition of `value`, with its location.
  explicit Builder(Value value);

  Op create(std::string_view fullName, const std::vector<Type> &results,
            const std::vector<Value> &operands,
            const std::vector<MlirNamedAttribute> &attributes = {});
  /// `op("aten.relu", type, {x})` creates `torch.aten.relu` and gives its result.
  Value op(std::string_view name, Type result, const std::vector<Value> &operands);

  Value none();
  Value boolean(bool value);
  Value integer(int64_t value);
  Value real(double value);
  Value literal(const TensorType &type, std::string_view bytes);
  Value list(Type element, const std::vector<Value> &elements);
  Value intOp(std::string_view name, Value lhs, Value rhs);

  /// `value` with another type that also describes it. Null where no cast can say so.
  Value cast(Value value, Type type);

  MlirNamedAttribute stringAttribute(std::string_view name, std::string_view text) const;
  Type boolType() const { return {torchMlirTorchBoolTypeGet(context)}; }
  Type intType() const { return {torchMlirTorchIntTypeGet(context)}; }
  Type floatType() const { return {torchMlirTorchFloatTypeGet(context)}; }

private:
  Value constant(std::string_view fullName, Type type, MlirAttribute value);

  Block block;
  Op before;
  MlirLocation location;
  MlirContext context;
  std::vector<Op> *log = nullptr;
};

} // namespace tms
