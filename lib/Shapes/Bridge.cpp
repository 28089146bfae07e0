#include "torch-mlir-static/Shapes/Bridge.h"

#include <algorithm>

namespace tms {
namespace {

std::optional<DType> dtypeOf(Type element) {
  if (!element)
    return std::nullopt;
  // Printing a type is slow, so the usual ones are told apart without.
  if (mlirTypeIsAF32(element.raw))
    return DType::Float32;
  if (mlirTypeIsAInteger(element.raw) && mlirIntegerTypeGetWidth(element.raw) == 64 &&
      !mlirIntegerTypeIsUnsigned(element.raw))
    return DType::Int64;
  std::string name = element.str();
  // A literal's attribute may be signless.
  return dtypeNamed(name.starts_with('i') && name != "i1" ? "s" + name : name);
}

Tensor describeTensor(const TensorType &type) {
  Tensor tensor{std::nullopt, dtypeOf(type.element)};
  if (type.sizes) {
    tensor.knownShape.emplace();
    for (int64_t size : *type.sizes)
      tensor.knownShape->push_back(size < 0 ? Integer::unknown() : size);
  }
  return tensor;
}

Datum readLiteral(const Literal &literal, int64_t maxElements) {
  Tensor tensor = describeTensor(literal.type());
  auto count = literal.isSplat() ? 1 : tensor.countUpTo(maxElements);
  if (!count || !tensor.knownDType || category(tensor.dtype()) == Category::Complex)
    return tensor;
  tensor.elements = Elements::deferred([=, dtype = tensor.dtype()] {
    size_t width = info(dtype).bytes;
    std::string bytes = literal.bytes(*count * width).value_or("");
    std::vector<Number> numbers;
    for (size_t offset = 0; offset < bytes.size(); offset += width)
      numbers.push_back(decode(&bytes[offset], dtype));
    return numbers;
  });
  return tensor;
}

std::optional<Datum> meetNumbers(const Number &inferred, const Number &declared) {
  if (declared.kind() == Number::Kind::Any || inferred.kind() == declared.kind())
    return inferred;
  // `item` of a bool tensor may be typed as an int, and of an int tensor as a float.
  return inferred.kind() < declared.kind() ? cast(inferred, declared.dtype()) : declared;
}

std::optional<Datum> meetTensors(const Datum &datum, const Tensor &declared) {
  // The usual case needs no copy.
  auto addsNothing = [](const Integer &known, const Integer &size) {
    return !size.isConstant() || known.sameAs(size);
  };
  if (const Tensor &given = datum.tensor();
      given.knownDType == declared.knownDType && given.knownShape && declared.knownShape &&
      std::ranges::equal(given.shape(), declared.shape(), addsNothing))
    return datum;

  Tensor tensor = datum.tensor();
  if (tensor.knownDType && declared.knownDType && tensor.knownDType != declared.knownDType)
    return std::nullopt;
  bool learned =
      (!tensor.knownDType && declared.knownDType) || (!tensor.knownShape && declared.knownShape);
  if (!tensor.knownDType)
    tensor.knownDType = declared.knownDType;
  if (!tensor.knownShape)
    tensor.knownShape = declared.knownShape;
  if (declared.knownShape && declared.rank() != tensor.rank())
    return std::nullopt;
  for (int64_t dim = 0; declared.knownShape && dim < declared.rank(); ++dim) {
    Integer &size = (*tensor.knownShape)[dim];
    if (!declared.shape()[dim].isConstant() || size.sameAs(declared.shape()[dim]))
      continue;
    if (size.isConstant())
      return std::nullopt;
    size = declared.shape()[dim];
    learned = true;
  }
  return learned ? Datum(std::move(tensor)) : datum;
}

Value buildLiteral(Builder &builder, const Tensor &tensor, Type old) {
  std::string bytes;
  if (!tensor.countUpTo(0))
    for (const Number &number : tensor.elements.stored())
      encode(cast(number, tensor.dtype()), tensor.dtype(), bytes);
  return builder.literal(*TensorType::of(typeOf(tensor, old)), bytes);
}

} // namespace

Datum describe(Type type) {
  switch (type.kind()) {
  case TypeKind::None:
    return Datum::None{};
  case TypeKind::Bool:
    return Number::unknown(Number::Kind::Bool);
  case TypeKind::Int:
    return Number::unknown(Number::Kind::Int);
  case TypeKind::Float:
    return Number::unknown(Number::Kind::Float);
  case TypeKind::Number:
    return Number();
  case TypeKind::ValueTensor:
  case TypeKind::MutableTensor:
    return describeTensor(*TensorType::of(type));
  default:
    return {};
  }
}

bool isConstantOp(Op op) {
  std::string_view name = op ? op.fullName() : "";
  return name.starts_with("torch.constant.") || name == "torch.vtensor.literal";
}

Datum readConstant(Op op, int64_t maxElements) {
  if (auto literal = Literal::of(op))
    return readLiteral(*literal, maxElements);
  Attribute::Scalar value = op.attribute("value").scalar();
  if (auto *truth = std::get_if<bool>(&value))
    return Number::boolean(*truth);
  if (auto *integer = std::get_if<int64_t>(&value))
    return Integer(*integer);
  if (auto *real = std::get_if<double>(&value))
    return Number::real(*real);
  if (auto *text = std::get_if<std::string_view>(&value))
    return *text;
  return describe(op.result().type());
}

std::optional<Datum> meet(const Datum &inferred, const Datum &declared) {
  if (declared.isUnknown())
    return inferred;
  if (declared.ifNumber() && inferred.ifNumber())
    return meetNumbers(inferred.number(), declared.number());
  if (declared.ifTensor() && inferred.ifTensor())
    return meetTensors(inferred, declared.tensor());
  return declared;
}

Type typeOf(const Tensor &tensor, Type old) {
  TensorType type{std::nullopt, TensorType::of(old)->element};
  if (!type.element && tensor.knownDType)
    type.element = Type::parse(old.context(), info(tensor.dtype()).name);
  if (tensor.knownShape) {
    type.sizes.emplace();
    for (const Integer &size : tensor.shape())
      type.sizes->push_back(size.isConstant() && size.value() >= 0 ? size.value()
                                                                   : TensorType::dynamic);
  }
  return type.asValueTensor(old.context());
}

bool isConstant(const Datum &datum, Type type) {
  switch (type.kind()) {
  case TypeKind::Bool:
  case TypeKind::Int:
  case TypeKind::Float:
    return datum.number().isConstant();
  case TypeKind::Number:
    return datum.number().isConstant() && datum.number().kind() != Number::Kind::Bool;
  case TypeKind::ValueTensor:
    return datum.tensor().isConstant() && datum.tensor().countUpTo(INT64_MAX / 16) &&
           category(datum.tensor().dtype()) != Category::Complex;
  case TypeKind::List: {
    Type element = type.listElement();
    Datum kind = describe(element);
    return datum.ifList() && kind.ifNumber() &&
           std::ranges::all_of(datum.list(), [&](const Datum &item) {
             return item.ifNumber() && item.number().kind() == kind.number().kind() &&
                    item.number().isConstant();
           });
  }
  default:
    return false;
  }
}

Value buildConstant(Builder &builder, const Datum &datum, Type type) {
  if (datum.ifTensor())
    return buildLiteral(builder, datum.tensor(), type);
  if (datum.ifList()) {
    std::vector<Value> elements;
    for (const Datum &element : datum.list())
      elements.push_back(buildConstant(builder, element, type.listElement()));
    return builder.list(type.listElement(), elements);
  }
  const Number &number = datum.number();
  return number.isFloat()                      ? builder.real(number.toDouble())
         : number.kind() == Number::Kind::Bool ? builder.boolean(*number.truth())
                                               : builder.integer(datum.constant());
}

} // namespace tms
