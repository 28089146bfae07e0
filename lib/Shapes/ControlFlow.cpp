// Inference through branches, loops and calls.
#include "torch-mlir-static/Shapes/Inference.h"

#include <algorithm>

namespace tms {
namespace {

/// A loop with a known trip count is followed trip by trip up to this many.
constexpr int64_t maxFollowedTrips = 1024;
constexpr int maxTrialDepth = 64;

/// TorchScript yields this from a branch that raises.
bool isNeverRead(Value value) { return static_cast<bool>(value.producer("prim.Uninitialized")); }

} // namespace

std::optional<List> Inference::tryBlock(Block block, const List &arguments) {
  if (trialBudget <= 0 || trialDepth >= maxTrialDepth)
    return std::nullopt;
  ++trialDepth;
  recordAll(block.arguments(), arguments);
  for (Op op = block.front(); op; op = op.next())
    infer(op);
  --trialDepth;
  return operandsOf(block.terminator());
}

List Inference::inferIf(Op op, const BlockVisitor &visit) {
  if (auto taken = truth(op.operand(0))) {
    visit(op.body(*taken ? 0 : 1));
    return operandsOf(op.body(*taken ? 0 : 1).terminator());
  }
  visit(op.body(0));
  visit(op.body(1));
  List joined;
  for (size_t index = 0; index < op.numResults(); ++index) {
    Value yes = op.body(0).terminator().operand(index), no = op.body(1).terminator().operand(index);
    joined.push_back(isNeverRead(yes) ? of(no) : isNeverRead(no) ? of(yes) : join(of(yes), of(no)));
  }
  return joined;
}

// A loop's operands are the trip count, the condition and the carried values. Its block takes the
// trip number and the carried values, and gives the condition and the carried values.

std::optional<List> Inference::runLoop(Op op) {
  Number trips = of(op.operand(0)).number();
  if (!trips.isConstant())
    return std::nullopt;
  std::optional<List> state = operandsOf(op);
  state->erase(state->begin());
  for (int64_t trip = 0; state && trip <= maxFollowedTrips; ++trip) {
    auto goesOn = state->front().number().truth();
    if (trip >= trips.integer().value() || goesOn == false)
      return List(state->begin() + 1, state->end());
    if (!goesOn)
      break;
    state->front() = Integer(trip);
    state = tryBlock(op.body(), *state);
  }
  return std::nullopt;
}

List Inference::inferLoop(Op op, const BlockVisitor &visit) {
  // Start from the initial values, and give up what a trip does not preserve.
  List arguments = operandsOf(op);
  arguments.erase(arguments.begin());
  arguments.front() = Datum();
  for (bool changed = true; std::exchange(changed, false);) {
    auto yielded = tryBlock(op.body(), arguments);
    for (size_t index = 1; index < arguments.size(); ++index) {
      Datum joined = yielded ? join(arguments[index], (*yielded)[index]) : Datum();
      changed |= !joined.sameAs(arguments[index]);
      arguments[index] = joined;
    }
  }
  List carried(arguments.begin() + 1, arguments.end());
  bool isSettled = std::ranges::all_of(carried, [](const Datum &datum) {
    return datum.ifTensor() && datum.tensor().isStatic() && !datum.tensor().countUpTo(1);
  });
  if (!isSettled)
    carried = runLoop(op).value_or(carried);

  recordAll(op.body().arguments(), arguments);
  visit(op.body());
  return carried;
}

List Inference::inferCall(Op op) {
  auto found = functions.find(op.attribute("callee").text());
  if (found == functions.end() || std::ranges::count(callers, found->second))
    return {};
  callers.push_back(found->second);
  List returned = tryBlock(found->second.body(), operandsOf(op)).value_or(List());
  callers.pop_back();
  // Two results may be one tensor, and a write to one would not be seen in the other.
  for (size_t index = 0; returned.size() > 1 && index < returned.size(); ++index)
    if (!isImmutable(op.result(index).type()))
      returned[index] = Datum();
  return returned;
}

} // namespace tms
