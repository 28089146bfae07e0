#include "torch-mlir-static/IR/Builder.h"

namespace tms {

Builder::Builder(Op op, std::vector<Op> *log)
    : block(op.block()), before(op), location(mlirOperationGetLocation(op.raw)),
      context(op.context()), log(log) {}

Builder::Builder(Value value)
    : block(value.block()), before(value.producer() ? value.producer().next() : block.front()),
      location(mlirValueGetLocation(value.raw)), context(value.type().context()) {}

Op Builder::create(std::string_view fullName, const std::vector<Type> &results,
                   const std::vector<Value> &operands,
                   const std::vector<MlirNamedAttribute> &attributes) {
  MlirOperationState state = mlirOperationStateGet(ref(fullName), location);
  for (Type type : results)
    mlirOperationStateAddResults(&state, 1, &type.raw);
  for (Value value : operands)
    mlirOperationStateAddOperands(&state, 1, &value.raw);
  for (const MlirNamedAttribute &attribute : attributes)
    mlirOperationStateAddAttributes(&state, 1, &attribute);
  Op created{mlirOperationCreate(&state)};
  mlirBlockInsertOwnedOperationBefore(block.raw, before.raw, created.raw);
  if (log)
    log->push_back(created);
  return created;
}

Value Builder::op(std::string_view name, Type result, const std::vector<Value> &operands) {
  return create(std::string("torch.").append(name), {result}, operands).result();
}

Value Builder::constant(std::string_view fullName, Type type, MlirAttribute value) {
  return create(fullName, {type}, {}, {{mlirIdentifierGet(context, ref("value")), value}}).result();
}

Value Builder::none() { return op("constant.none", {torchMlirTorchNoneTypeGet(context)}, {}); }

Value Builder::boolean(bool value) {
  return constant("torch.constant.bool", boolType(), mlirBoolAttrGet(context, value));
}

Value Builder::integer(int64_t value) {
  return constant("torch.constant.int", intType(),
                  mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), value));
}

Value Builder::real(double value) {
  return constant("torch.constant.float", floatType(),
                  mlirFloatAttrDoubleGet(context, mlirF64TypeGet(context), value));
}

Value Builder::literal(const TensorType &type, std::string_view bytes) {
  return constant("torch.vtensor.literal", type.asValueTensor(context),
                  Literal::attribute(type, bytes).raw);
}

Value Builder::list(Type element, const std::vector<Value> &elements) {
  return op("prim.ListConstruct", {torchMlirTorchListTypeGet(element.raw)}, elements);
}

Value Builder::intOp(std::string_view name, Value lhs, Value rhs) {
  return op(name, intType(), {lhs, rhs});
}

Value Builder::cast(Value value, Type type) {
  if (value.type() == type)
    return value;
  if (TensorType::of(type) && value.type().kind() == type.kind())
    return op("tensor_static_info_cast", type, {value});
  return value.type().isSubtypeOf(type) ? op("derefine", type, {value}) : Value{};
}

MlirNamedAttribute Builder::stringAttribute(std::string_view name, std::string_view text) const {
  return {mlirIdentifierGet(context, ref(name)), mlirStringAttrGet(context, ref(text))};
}

} // namespace tms
