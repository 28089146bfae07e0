#include "torch-mlir-static/Shapes/Inference.h"

#include "torch-mlir-static/IR/Interrupt.h"
#include "torch-mlir-static/Shapes/Bridge.h"

#include <algorithm>

namespace tms {
namespace {

/// Tensors that are known only in part keep their elements up to this many: enough for a shape.
constexpr int64_t maxPartlyKnown = 16;

/// What still holds of a list or a tensor that may be written to.
Datum afterMutation(const Datum &datum, Mutation mutation, const Datum &declared) {
  if (mutation == Mutation::Anything || !datum.ifTensor())
    return declared;
  return Tensor{datum.tensor().knownShape, datum.tensor().knownDType};
}

/// The work of inferring an op, in which 16 elements count as one more op.
int64_t cost(const List &operands, const List &results) {
  int64_t elements = 0;
  for (const List *data : {&operands, &results})
    for (const Datum &datum : *data)
      if (const Tensor *tensor = datum.ifTensor(); tensor && !tensor->elements.isDeferred())
        elements += tensor->elements.stored().size();
  return 1 + elements / 16;
}

} // namespace

Inference::Inference(Op root, InferenceOptions options) : results(options) {
  if (root.is("builtin.module"))
    for (Op op : root.body().ops())
      if (op.is("func.func") && op.blocks().size() == 1)
        functions[op.attribute("sym_name").text()] = op;
}

const Datum &Inference::of(Value value) {
  const Datum *found = facts.find(value);
  return found ? *found : results.declared(value.type());
}

const std::string *Inference::raises(Op op) const {
  auto found = raising.find(op);
  return found == raising.end() ? nullptr : &found->second;
}

void Inference::forget() {
  facts = {};
  raising = {};
  mutations = {};
}

List Inference::operandsOf(Op op) {
  List operands;
  operands.reserve(op.numOperands());
  for (size_t index = 0, count = op.numOperands(); index < count; ++index)
    operands.push_back(of(op.operand(index)));
  return operands;
}

Datum Inference::named(const Datum &datum) {
  if (const Number *number = datum.ifNumber())
    return number->kind() == Number::Kind::Int && number->isUnknown() ? fresh(false) : datum;
  if (!datum.ifTensor() || !datum.tensor().knownShape)
    return datum;
  // Most tensors have nothing to name, and need no copy.
  if (const Tensor &given = datum.tensor();
      given.isStatic() &&
      (given.elements.isDeferred() ||
       (!given.elements.exist() && given.knownDType != DType::Int64) || given.isConstant()))
    return datum;

  Tensor tensor = datum.tensor();
  for (Integer &size : *tensor.knownShape)
    if (size.isUnknown())
      size = fresh(true);
  auto count = tensor.countUpTo(maxPartlyKnown);
  if (count > 0 && tensor.knownDType == DType::Int64 && !tensor.isConstant()) {
    std::vector<Number> numbers;
    for (int64_t index = 0; index < *count; ++index)
      numbers.push_back(tensor.elements[index].isUnknown() ? fresh(false) : tensor.elements[index]);
    tensor.elements = Elements(std::move(numbers));
  } else if (!count && !tensor.elements.isSplat() && !tensor.isConstant()) {
    tensor.elements = {};
  }
  return tensor;
}

void Inference::record(Value value, const Datum &datum) {
  const Datum &declared = results.declared(value.type());
  Datum known = meet(datum, declared).value_or(declared);
  Mutation mutation = mutations.of(value);
  if (mutation != Mutation::Anything)
    known = named(known);
  facts[value] = mutation == Mutation::Nothing ? known : afterMutation(known, mutation, declared);
}

void Inference::recordAll(const std::vector<Value> &values, const List &data) {
  for (size_t index = 0; index < values.size(); ++index)
    record(values[index], index < data.size() ? data[index] : Datum());
}

void Inference::infer(Op op) {
  infer(op, [this](Block block) {
    for (Op inner = block.front(); inner; inner = inner.next())
      infer(inner);
  });
}

void Inference::infer(Op op, const BlockVisitor &visit) {
  if (isInterrupted())
    throw Interrupted{};
  std::string_view name = op.fullName();
  List inferred;
  if (name == "torch.prim.If") {
    inferred = inferIf(op, visit);
  } else if (name == "torch.prim.Loop") {
    inferred = inferLoop(op, visit);
  } else if (name == "func.call") {
    inferred = inferCall(op);
  } else if (op.numRegions() > 0) {
    callers.push_back(op);
    for (Block block : op.blocks()) {
      recordAll(block.arguments(), {});
      visit(block);
    }
    callers.pop_back();
  } else {
    try {
      inferred = results.infer(op, operandsOf(op));
    } catch (const Raises &raised) {
      if (trialDepth == 0)
        raising[op] = raised.reason;
    }
  }
  recordAll(op.results(), inferred);
  if (trialDepth > 0)
    trialBudget -= cost(operandsOf(op), inferred);
}

} // namespace tms
