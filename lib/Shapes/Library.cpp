#include "torch-mlir-static/Shapes/Library.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>

namespace tms {
namespace {

constexpr std::string_view shapePrefix = "__torch_mlir_shape_fn.";
constexpr std::string_view dtypePrefix = "__torch_mlir_dtype_fn.";

/// The symbol that starts at the `@` before `text`.
std::string_view symbolAt(std::string_view text) {
  text.remove_prefix(text.starts_with('"'));
  return text.substr(0, text.find_first_of("\"("));
}

/// The text of each function. Parsing all of them would take longer than most compilations.
const std::unordered_map<std::string_view, std::string_view> &sources() {
  static const auto all = [] {
    constexpr std::string_view opening = "  func.func @", closing = "\n  }\n";
    std::unordered_map<std::string_view, std::string_view> found;
    std::string_view text = shapeLibraryText;
    for (size_t start; (start = text.find(opening)) != text.npos;) {
      size_t end = text.find(closing, start) + closing.size();
      found[symbolAt(text.substr(start + opening.size()))] = text.substr(start, end - start);
      text.remove_prefix(end);
    }
    return found;
  }();
  return all;
}

void appendWithCallees(std::string_view name, std::set<std::string_view> &seen, std::string &text) {
  if (!seen.insert(name).second)
    return;
  constexpr std::string_view call = "call @";
  std::string_view source = sources().at(name);
  text += source;
  for (size_t at = 0; (at = source.find(call, at)) != source.npos; at += call.size())
    appendWithCallees(symbolAt(source.substr(at + call.size())), seen, text);
}

/// The function, first in a module with all that it calls. Null where the library has none.
Op load(const std::string &name) {
  static std::unordered_map<std::string, Op> loaded;
  auto [entry, isNew] = loaded.try_emplace(name);
  if (isNew && sources().contains(name)) {
    std::set<std::string_view> seen;
    std::string text;
    appendWithCallees(name, seen, text);
    if (Op module = parsePermanentModule(text))
      entry->second = module.body().front();
  }
  return entry->second;
}

/// A shape function takes a tensor as its sizes, and a dtype function as its rank and dtype.
Datum asArgument(const Datum &operand, std::string_view prefix) {
  if (operand.ifList()) {
    List elements;
    for (const Datum &element : operand.list())
      elements.push_back(asArgument(element, prefix));
    return elements;
  }
  const Tensor *tensor = operand.ifTensor();
  if (!tensor)
    return operand;
  if (prefix == shapePrefix)
    return tensor->knownShape ? listOf(tensor->shape()) : Datum();
  return List{tensor->knownShape ? tensor->rank() : Integer::unknown(),
              tensor->knownDType ? static_cast<int64_t>(tensor->dtype()) : Integer::unknown()};
}

List call(std::string_view prefix, std::string_view op, std::span<const Datum> operands,
          size_t numResults) {
  if (const Override *other = findOverride(op); other && !other->like.empty()) {
    op = other->like;
    if (other->operands)
      operands = operands.first(std::min(other->operands, operands.size()));
  }
  List arguments;
  for (const Datum &operand : operands)
    arguments.push_back(asArgument(operand, prefix));

  // All threads share the context that holds the library.
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  Op function = load(std::string(prefix).append(op));
  Datum result = function ? interpret(function, arguments) : Datum();
  if (numResults == 1)
    return {result};
  return result.ifList() && result.list().size() == numResults ? result.list() : List(numResults);
}

} // namespace

bool hasShapeFunction(std::string_view op) {
  const Override *other = findOverride(op);
  return other || sources().contains(std::string(shapePrefix).append(op));
}

List libraryShapes(std::string_view op, std::span<const Datum> operands, size_t numResults) try {
  const Override *other = findOverride(op);
  if (other && other->shape)
    return List(numResults, listOf(other->shape({operands, std::nullopt, 0})));
  List corrected(operands.begin(), operands.end());
  if (other && other->correctOperands)
    other->correctOperands(corrected);
  return call(shapePrefix, op, corrected, numResults);
} catch (Undecided) {
  return List(numResults);
} catch (const Raises &) {
  // Some functions refuse an empty batch, which eager takes.
  if (std::ranges::none_of(operands, [](const Datum &operand) {
        return operand.ifTensor() && operand.tensor().knownShape &&
               product(operand.tensor().shape()).is(0);
      }))
    throw;
  return List(numResults);
}

List libraryDTypes(std::string_view op, std::span<const Datum> operands, size_t numResults) try {
  if (const Override *other = findOverride(op); other && other->dtype)
    return List(numResults, Integer(static_cast<int64_t>(other->dtype({operands, {}, 0}))));
  return call(dtypePrefix, op, operands, numResults);
} catch (Undecided) {
  return List(numResults);
} catch (const Raises &) {
  // These functions refuse some dtypes that eager takes.
  return List(numResults);
}

} // namespace tms
