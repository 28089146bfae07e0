#include "torch-mlir-static/Shapes/Results.h"

#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Shapes/Library.h"

#include <algorithm>

namespace tms {
namespace {

bool lacksShape(const Datum &datum) { return datum.ifTensor() && !datum.tensor().isStatic(); }
bool lacksRank(const Datum &datum) { return datum.ifTensor() && !datum.tensor().knownShape; }
bool lacksDType(const Datum &datum) { return datum.ifTensor() && !datum.tensor().knownDType; }

bool isKnown(const Datum &datum) {
  if (datum.ifList())
    return std::ranges::all_of(datum.list(), isKnown);
  return datum.ifTensor()   ? datum.tensor().isConstant()
         : datum.ifNumber() ? datum.number().isConstant()
                            : !datum.isUnknown();
}

/// torch-mlir declares some results with more or fewer dims of size 1 than eager gives, such as a
/// `NumToTensor` of shape [1]. Their elements are the same.
Datum withUnitDimsOf(const Tensor &declared, const Datum &datum) {
  const Tensor &tensor = datum.tensor();
  if (!tensor.elements.exist() || !tensor.isStatic() || !declared.isStatic() ||
      tensor.rank() == declared.rank())
    return datum;
  Sizes given = tensor.sizes(), wanted = declared.sizes();
  std::erase(given, 1);
  std::erase(wanted, 1);
  return given == wanted ? Tensor{declared.knownShape, tensor.knownDType, tensor.elements} : datum;
}

/// Writes all of a datum that the library can see.
void appendKey(const Datum &datum, std::string &key) {
  if (const Tensor *tensor = datum.ifTensor()) {
    key += tensor->knownDType ? info(tensor->dtype()).name : "unk";
    appendKey(tensor->knownShape ? listOf(tensor->shape()) : Datum(), key);
  } else if (datum.ifList()) {
    key += '[';
    for (const Datum &element : datum.list())
      appendKey(element, key);
    key += ']';
  } else if (datum.ifNumber()) {
    key.append(1, "bifn"[static_cast<int>(datum.number().kind())]).append(datum.number().str());
  } else if (datum.ifText()) {
    key.append("t").append(std::to_string(datum.text().size())).append(":").append(datum.text());
  } else {
    key += datum.isNone() ? 'N' : '?';
  }
  key += ',';
}

Tensor fromLibrary(const Datum &shape, const Datum &dtype) {
  Tensor tensor;
  if (dtype.ifNumber() && dtype.number().isConstant())
    tensor.knownDType = dtypeWithCode(dtype.constant());
  if (shape.ifList() && std::ranges::all_of(shape.list(), &Datum::ifNumber)) {
    tensor.knownShape = shape.integers();
    std::ranges::replace_if(
        *tensor.knownShape, [](const Integer &size) { return less(size, 0) == true; },
        Integer::unknown());
  }
  return tensor;
}

/// Names the operand shapes, since most of the library's assertions have no message.
Raises explained(const Raises &raised, const List &operands) {
  std::string reason = "it cannot take operands of shape", separator = " ";
  for (const Datum &operand : operands)
    if (operand.ifTensor() && operand.tensor().knownShape)
      reason += std::exchange(separator, ", ") + str(operand.tensor().shape());
  std::string_view message = raised.reason;
  if (message.starts_with("AssertionError: "))
    message.remove_prefix(message.find(' ') + 1);
  return {message.empty() ? reason : reason.append(": ").append(message)};
}

} // namespace

const Datum &ResultInference::declared(Type type) {
  auto [entry, isNew] = descriptions.try_emplace(type);
  if (isNew)
    entry->second = describe(type);
  return entry->second;
}

List ResultInference::infer(Op op, const List &operands) {
  List known;
  for (Value result : op.results())
    known.push_back(declared(result.type()));
  if (known.empty())
    return known;

  List evaluated = evaluate(op, operands);
  narrow(known, evaluated);
  bool isOpen = std::ranges::any_of(known, evaluated.empty() ? lacksShape : lacksRank) ||
                std::ranges::any_of(known, lacksDType);
  if (isOpen || (options.checkDeclared && evaluated.empty()))
    narrow(known, consultLibrary(op, operands, known));

  // Of a dtype that we do not compute with, such as f8, we can only have guessed.
  for (size_t index = 0; index < known.size(); ++index)
    if (Type type = op.result(index).type();
        lacksDType(declared(type)) && TensorType::of(type)->element)
      known[index] = Tensor{known[index].tensor().knownShape, std::nullopt};
  return known;
}

List ResultInference::evaluate(Op op, const List &operands) {
  std::string_view name = op.name();
  if (isConstantOp(op) || name == "tensor.literal")
    return {readConstant(op, options.maxElements)};
  const Rule *rule = findRule(name);
  if (!rule || !options.switches.allowFold(op))
    return {};
  try {
    Datum result = apply(*rule, op, operands);
    if (op.numResults() == 1 && !name.ends_with("Unpack"))
      return {result};
    if (result.list().size() != op.numResults())
      throw Raises{"it gets " + std::to_string(result.list().size()) + " values for " +
                   std::to_string(op.numResults()) + " results"};
    return result.list();
  } catch (Undecided) {
    return {};
  }
}

Datum ResultInference::apply(const Rule &rule, Op op, const List &operands) {
  const Tensor *first = declared(op.result().type()).ifTensor();
  Datum result = rule({operands, first ? first->knownDType : std::nullopt, options.maxElements});
  return first && result.ifTensor() && op.numResults() == 1 ? withUnitDimsOf(*first, result)
                                                            : result;
}

std::string ResultInference::whyNotConstant(Op op, const List &operands) {
  const Rule *rule = findRule(op.name());
  if (!rule)
    return "there is no evaluator for it";
  if (!options.switches.allowFold(op))
    return "it is switched off";
  auto isTooLarge = [&](const Datum &datum) {
    const Tensor *tensor = datum.ifTensor();
    return tensor && tensor->isStatic() && !tensor->countUpTo(options.maxElements);
  };
  std::string tooLarge = " has more than " + std::to_string(options.maxElements) + " elements";
  for (size_t index = 0; index < operands.size(); ++index)
    if (!isKnown(operands[index]) && !op.operand(index).type().is(TypeKind::Device))
      return "operand " + std::to_string(index) +
             (isConstantOp(op.operand(index).producer()) && isTooLarge(operands[index])
                  ? tooLarge
                  : " is not constant");
  try {
    Datum result = apply(*rule, op, operands);
    if (!meet(result, declared(op.result().type())))
      return "its declared type is not the one that PyTorch gives";
    if (isKnown(result))
      return "its result may be written to, or has a type without constants";
    return isTooLarge(result) ? "its result" + tooLarge
                              : "its value is undefined, or depends on the order of operations";
  } catch (Undecided undecided) {
    return undecided.reason;
  } catch (const Raises &raised) {
    return "it raises: " + raised.reason;
  }
}

List ResultInference::consultLibrary(Op op, const List &operands, const List &known) {
  bool wantsDTypes = std::ranges::any_of(known, lacksDType);
  std::string key(op.name());
  key += wantsDTypes ? '+' : '-';
  key += std::to_string(known.size());
  appendKey(operands, key);
  if (auto found = libraryAnswers.find(key); found != libraryAnswers.end())
    return found->second;

  try {
    List shapes = libraryShapes(op.name(), operands, known.size());
    List dtypes =
        wantsDTypes ? libraryDTypes(op.name(), operands, known.size()) : List(known.size());
    List answers;
    std::ranges::transform(shapes, dtypes, std::back_inserter(answers), fromLibrary);
    return libraryAnswers[key] = answers;
  } catch (const Raises &raised) {
    throw explained(raised, operands);
  }
}

void ResultInference::narrow(List &known, const List &inferred) const {
  for (size_t index = 0; index < inferred.size(); ++index) {
    if (known[index].isUnknown() && inferred[index].ifTensor() &&
        !inferred[index].tensor().knownShape)
      continue;
    if (auto both = meet(inferred[index], known[index])) {
      known[index] = *both;
      continue;
    }
    // torch-mlir's conversions give some ops another dtype than eager would. The shape still holds.
    Tensor shapeAlone{inferred[index].tensor().knownShape, std::nullopt};
    if (auto both = meet(shapeAlone, known[index]))
      known[index] = *both;
    else if (options.checkDeclared)
      throw Raises{"its result has the shape " + str(shapeAlone.shape()) + ", but is declared " +
                   str(known[index].tensor().shape())};
  }
}

bool hasShapeRule(Op op) {
  std::string_view name = op.name();
  return isConstantOp(op) || findRule(name) || hasShapeFunction(name) || name == "prim.If" ||
         name == "prim.Loop" || name == "func.call";
}

} // namespace tms
