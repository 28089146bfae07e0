// Passes that only look.
#include "torch-mlir-static/IR/TensorType.h"
#include "torch-mlir-static/IR/Views.h"
#include "torch-mlir-static/Transforms/Passes.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>
#include <unordered_set>

namespace tms {
namespace {

/// Longer lists and larger tensors are described without their elements.
constexpr size_t maxDescribedElements = 64;

/// The results of `op`, and then the arguments of its blocks.
std::vector<Value> definedBy(Op op) {
  std::vector<Value> values = op.results();
  for (Block block : op.blocks())
    std::ranges::copy(block.arguments(), std::back_inserter(values));
  return values;
}

std::string quoted(std::string_view text) {
  std::string json = "\"";
  for (char character : text) {
    char escape[8];
    std::snprintf(escape, sizeof escape, "\\u%04x", character);
    bool isPlain =
        static_cast<unsigned char>(character) >= ' ' && character != '"' && character != '\\';
    json += isPlain ? std::string(1, character) : escape;
  }
  return json + '"';
}

template <class Range, class Function>
std::string array(const Range &items, Function toJson) {
  std::string json = "[";
  for (const auto &item : items)
    json.append(json.size() > 1 ? "," : "").append(toJson(item));
  return json + "]";
}

std::string array(std::initializer_list<std::string> items) {
  return array(items, std::identity());
}

/// A constant, or `[text, [symbols]]`.
std::string numberJson(const Number &number) {
  if (number.isConstant()) {
    double value = number.toDouble();
    return std::isnan(value)   ? "NaN"
           : std::isinf(value) ? (value > 0 ? "Infinity" : "-Infinity")
                               : number.str();
  }
  std::set<int32_t> symbols;
  for (const Integer::Term &term : number.integer().terms())
    for (Symbol symbol : term.factors)
      symbols.insert(symbol.id);
  auto id = [](int32_t symbol) { return std::to_string(symbol); };
  return array({quoted(number.str()), array(symbols, id)});
}

/// `[shape, elements, dtype]`, any of which may be null.
std::string factJson(const Datum &fact) {
  std::string shape = "null", dtype = "null";
  std::optional<std::vector<Number>> elements;
  if (const Tensor *tensor = fact.ifTensor()) {
    if (tensor->knownShape)
      shape = array(tensor->shape(), numberJson);
    if (tensor->knownDType)
      dtype = quoted(info(tensor->dtype()).name);
    if (tensor->elements.exist() &&
        (tensor->countUpTo(maxDescribedElements) || tensor->elements.isSplat()))
      elements.emplace(tensor->elements.stored().begin(), tensor->elements.stored().end());
  } else if (fact.ifNumber()) {
    elements = {fact.number()};
  } else if (fact.ifList() && fact.list().size() <= maxDescribedElements &&
             std::ranges::all_of(fact.list(), &Datum::ifNumber)) {
    std::ranges::transform(fact.list(), std::back_inserter(elements.emplace()), &Datum::number);
  }
  return array({shape, elements ? array(*elements, numberJson) : "null", dtype});
}

/// Why `op` raises whenever its function is called. What is in a branch or a loop may never run.
std::optional<std::string> certainFailure(Op op, Inference &inference) {
  for (Op parent = op.parent(); parent; parent = parent.parent())
    if (parent.is("prim.Loop") || (parent.is("prim.If") && !inference.truth(parent.operand(0))))
      return std::nullopt;
  if (op.is("prim.RaiseException")) {
    const Datum &message = inference.of(op.operand(0));
    return std::string(message.ifText() ? message.text() : "the model raises an exception");
  }
  const std::string *reason = inference.raises(op);
  return reason ? std::optional(*reason) : std::nullopt;
}

} // namespace

Census takeCensus(Op root) {
  Census census;
  root.walk([&](Op op) {
    ++census.ops;
    uint64_t hash = std::hash<std::string_view>()(op.name());
    for (Value value : definedBy(op)) {
      census.dynamicValues += isDynamicTensor(value.type());
      census.mutableValues += value.type().is(TypeKind::MutableTensor);
      hash = (hash ^ HandleHash()(value.type())) * 0x9e3779b97f4a7c15;
    }
    census.fingerprint += hash;
  });
  return census;
}

std::string describeAsJson(Op root, InferenceOptions options, bool withFacts) {
  Inference inference(root, options);
  // Ops are named by their position in a walk.
  std::unordered_map<Op, std::string, HandleHash> positions;
  root.walk([&](Op op) { positions.emplace(op, std::to_string(positions.size())); });

  std::vector<std::string> facts, raising, withoutRule;
  std::function<void(Op)> visit = [&](Op op) {
    inference.infer(op, [&](Block block) { std::ranges::for_each(block.ops(), visit); });
    const std::string &position = positions[op];
    if (withFacts) {
      auto json = [&](Value value) { return factJson(inference.of(value)); };
      facts.push_back(array({position, array(definedBy(op), json)}));
    }
    if (auto reason = certainFailure(op, inference))
      raising.push_back(array({position, quoted(*reason)}));
    if (std::ranges::any_of(op.results(), isDynamicTensor, &Value::type) && !hasShapeRule(op))
      withoutRule.push_back(position);
  };
  visit(root);
  return array({array(facts, std::identity()), array(raising, std::identity()),
                array(withoutRule, std::identity())});
}

std::string tablesAsJson() {
  auto patternJson = [](const Pattern &pattern) {
    return array({quoted(pattern.name), array(pattern.ops, quoted)});
  };
  auto viewJson = [](const View &view) {
    return array({quoted(view.op), std::to_string(static_cast<int>(view.kind)),
                  view.isTakenForCopy ? "true" : "false"});
  };
  auto foldJson = [](const auto &entry) { return quoted(foldName(entry.first)); };
  return array(
      {array(allPatterns(), patternJson), array(allRules(), foldJson), array(views(), viewJson)});
}

} // namespace tms
