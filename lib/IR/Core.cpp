#include "torch-mlir-static/IR/Core.h"

namespace tms {
namespace {

void appendTo(MlirStringRef piece, void *text) {
  static_cast<std::string *>(text)->append(piece.data, piece.length);
}

template <class Element, class Get>
std::vector<Element> collect(intptr_t count, Get get) {
  std::vector<Element> elements;
  elements.reserve(count);
  for (intptr_t index = 0; index < count; ++index)
    elements.push_back(get(index));
  return elements;
}

} // namespace

Type Type::parse(MlirContext context, std::string_view text) {
  // The parser needs a terminating NUL.
  return {mlirTypeParseGet(context, tms::ref(std::string(text)))};
}

TypeKind Type::kind() const {
  static constexpr std::pair<bool (*)(MlirType), TypeKind> kinds[] = {
      {torchMlirTypeIsATorchValueTensor, TypeKind::ValueTensor},
      {torchMlirTypeIsATorchInt, TypeKind::Int},
      {torchMlirTypeIsATorchList, TypeKind::List},
      {torchMlirTypeIsATorchNone, TypeKind::None},
      {torchMlirTypeIsATorchBool, TypeKind::Bool},
      {torchMlirTypeIsATorchFloat, TypeKind::Float},
      {torchMlirTypeIsATorchNumber, TypeKind::Number},
      {torchMlirTypeIsATorchString, TypeKind::String},
      {torchMlirTypeIsATorchDevice, TypeKind::Device},
      {torchMlirTypeIsATorchNonValueTensor, TypeKind::MutableTensor},
  };
  for (auto [matches, kind] : kinds)
    if (matches(raw))
      return kind;
  return TypeKind::Other;
}

std::vector<Type> Type::tupleElements() const {
  return collect<Type>(
      torchMlirTypeIsATorchTuple(raw) ? torchMlirTorchTupleTypeGetNumTypes(raw) : 0,
      [&](intptr_t index) { return Type{torchMlirTorchTupleTypeGetType(raw, index)}; });
}

std::string Type::str() const {
  std::string text;
  mlirTypePrint(raw, appendTo, &text);
  return text;
}

Attribute::Scalar Attribute::scalar() const {
  if (!*this)
    return {};
  if (mlirAttributeIsABool(raw))
    return mlirBoolAttrGetValue(raw);
  if (mlirAttributeIsAInteger(raw))
    return mlirIntegerAttrGetValueSInt(raw);
  if (mlirAttributeIsAFloat(raw))
    return mlirFloatAttrGetValueDouble(raw);
  if (mlirAttributeIsAString(raw))
    return text();
  return {};
}

std::string_view Attribute::text() const {
  if (*this && mlirAttributeIsAString(raw))
    return view(mlirStringAttrGetValue(raw));
  if (*this && mlirAttributeIsAFlatSymbolRef(raw))
    return view(mlirFlatSymbolRefAttrGetValue(raw));
  return {};
}

Op Value::producer() const {
  return mlirValueIsAOpResult(raw) ? Op{mlirOpResultGetOwner(raw)} : Op{};
}

Op Value::producer(std::string_view name) const {
  Op op = producer();
  return op.is(name) ? op : Op{};
}

Block Value::block() const {
  Op op = producer();
  return op ? op.block() : Block{mlirBlockArgumentGetOwner(raw)};
}

std::vector<Use> Value::uses() const {
  std::vector<Use> uses;
  for (auto use = mlirValueGetFirstUse(raw); use.ptr; use = mlirOpOperandGetNextUse(use))
    uses.push_back({Op{mlirOpOperandGetOwner(use)}, mlirOpOperandGetOperandNumber(use)});
  return uses;
}

std::string_view Op::name() const {
  constexpr std::string_view prefix = "torch.";
  std::string_view name = fullName();
  if (name == "torch.operator")
    name = attribute("name").text();
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

std::vector<Value> Op::operands() const {
  return collect<Value>(numOperands(), [&](intptr_t index) { return operand(index); });
}

std::vector<Value> Op::results() const {
  return collect<Value>(numResults(), [&](intptr_t index) { return result(index); });
}

Attribute Op::attribute(std::string_view name) const {
  return {mlirOperationGetAttributeByName(raw, ref(name))};
}

std::vector<MlirNamedAttribute> Op::attributes() const {
  return collect<MlirNamedAttribute>(mlirOperationGetNumAttributes(raw), [&](intptr_t index) {
    return mlirOperationGetAttribute(raw, index);
  });
}

Block Op::body(size_t region) const {
  return {mlirRegionGetFirstBlock(mlirOperationGetRegion(raw, region))};
}

std::vector<Block> Op::blocks() const {
  std::vector<Block> blocks;
  for (size_t region = 0, count = numRegions(); region < count; ++region)
    for (Block block = body(region); block; block = {mlirBlockGetNextInRegion(block.raw)})
      blocks.push_back(block);
  return blocks;
}

Block Op::block() const { return {mlirOperationGetBlock(raw)}; }

void Op::walk(const std::function<void(Op)> &visit) const {
  visit(*this);
  for (Block block : blocks())
    for (Op op = block.front(); op; op = op.next())
      op.walk(visit);
}

std::string Op::str() const {
  std::string text;
  mlirOperationPrint(raw, appendTo, &text);
  return text;
}

std::vector<Value> Block::arguments() const {
  return collect<Value>(mlirBlockGetNumArguments(raw),
                        [&](intptr_t index) { return Value{mlirBlockGetArgument(raw, index)}; });
}

std::vector<Op> Block::ops() const {
  std::vector<Op> ops;
  for (Op op = front(); op; op = op.next())
    ops.push_back(op);
  return ops;
}

bool Block::contains(Op op) const {
  while (op && op.block() != *this)
    op = op.parent();
  return static_cast<bool>(op);
}

Op parsePermanentModule(std::string_view text) {
  static const MlirContext context = [] {
    MlirContext created = mlirContextCreateWithThreading(false);
    mlirDialectHandleLoadDialect(mlirGetDialectHandle__func__(), created);
    mlirDialectHandleLoadDialect(mlirGetDialectHandle__torch__(), created);
    return created;
  }();
  MlirModule module = mlirModuleCreateParse(context, tms::ref(std::string(text)));
  return module.ptr ? Op{mlirModuleGetOperation(module)} : Op{};
}

} // namespace tms
