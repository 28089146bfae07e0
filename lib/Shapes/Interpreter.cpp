// Runs the shape library's functions. Each run follows one path: it decides every unknown
// condition one way, and the next run decides the last open one the other way.
#include "torch-mlir-static/Eval/Rules.h"
#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Shapes/Library.h"

#include <algorithm>

namespace tms {
namespace {

constexpr int maxPaths = 512;
constexpr int maxStepsPerPath = 100'000;
constexpr int64_t maxListLength = 1024;

/// Thrown where the library itself says that the op raises.
struct Asserted : Raises {};

Datum deepCopy(const Datum &datum) {
  if (!datum.ifList())
    return datum;
  List copy;
  std::ranges::transform(datum.list(), std::back_inserter(copy), deepCopy);
  return copy;
}

/// The decisions of one run, and what they imply.
class Path {
public:
  explicit Path(std::vector<bool> &choices) : choices(&choices) {}

  bool choose() {
    if (made == choices->size())
      choices->push_back(true);
    return (*choices)[made++];
  }

  bool isEqual(const Integer &lhs, const Integer &rhs) {
    Integer a = simplify(lhs), b = simplify(rhs);
    if (auto known = equal(a, b))
      return *known;
    if (recall(unequal, a - b) || recall(unequal, b - a))
      return false;
    if (!choose()) {
      unequal.push_back(a - b);
      return false;
    }
    if (!a.asSymbol())
      std::swap(a, b);
    if (auto symbol = a.asSymbol(); symbol && !b.isUnknown())
      equalities.emplace_back(*symbol, b);
    return true;
  }

  bool isLess(const Integer &lhs, const Integer &rhs) {
    Integer a = simplify(lhs), b = simplify(rhs);
    if (auto known = less(a, b))
      return *known;
    if (recall(positive, b - a) || recall(positive, a - b + 1))
      return recall(positive, b - a);
    bool chosen = choose();
    positive.push_back(chosen ? b - a : a - b + 1);
    return chosen;
  }

  Integer simplify(Integer number) const {
    for (const auto &[symbol, value] : equalities)
      number = number.substitute(symbol, value);
    return number;
  }

private:
  static bool recall(const Shape &facts, const Integer &number) {
    return std::ranges::any_of(facts, [&](auto &fact) { return surelyEqual(fact, number); });
  }

  std::vector<bool> *choices;
  size_t made = 0;
  std::vector<std::pair<Symbol, Integer>> equalities;
  Shape unequal, positive;
};

class Run {
public:
  explicit Run(std::vector<bool> &choices) : path(choices) {}

  /// Runs a block on `arguments`, and gives the operands of its terminator.
  List run(Block block, const List &arguments) {
    std::vector<Value> parameters = block.arguments();
    if (parameters.size() != arguments.size())
      throw Undecided{"the shape function takes other operands"};
    bind(parameters, arguments);
    for (Op op = block.front();; op = op.next()) {
      if (++steps > maxStepsPerPath)
        throw Undecided{"the shape function takes too many steps"};
      List operands;
      for (Value operand : op.operands())
        operands.push_back(values[operand]);
      if (!op.next())
        return operands;
      bind(op.results(), execute(op, operands));
    }
  }

  Path path;

private:
  void bind(const std::vector<Value> &names, const List &data) {
    for (size_t index = 0; index < names.size(); ++index)
      values[names[index]] = index < data.size() ? data[index] : describe(names[index].type());
  }

  bool decide(const Datum &condition) {
    auto truth = condition.ifNumber() ? condition.number().truth() : std::nullopt;
    return truth ? *truth : path.choose();
  }

  List execute(Op op, const List &operands) {
    std::string_view name = op.name();
    if (isConstantOp(op))
      return {readConstant(op, 0)};
    if (name == "prim.If")
      return run(op.body(decide(operands[0]) ? 0 : 1), {});
    if (name == "prim.Loop")
      return loop(op, operands);
    if (name == "func.call")
      return run(callee(op).body(), operands);
    if (name == "prim.RaiseException")
      throw Asserted{{std::string(operands[0].ifText() ? operands[0].text() : "")}};
    if (auto truth = compare(name, operands))
      return {Number::boolean(truth)};
    if (mutate(name, operands))
      return {operands[0]};
    return evaluate(op, operands);
  }

  static List evaluate(Op op, const List &operands) {
    try {
      const Rule *rule = findRule(op.name());
      if (!rule)
        return {};
      Datum result = (*rule)({operands, std::nullopt, maxListLength});
      return op.name().ends_with("Unpack") ? result.list() : List{result};
    } catch (Undecided) {
      return {};
    }
  }

  static Op callee(Op call) {
    Op function = call;
    while (!function.is("func.func"))
      function = function.parent();
    function = function.block().front();
    while (function.attribute("sym_name").text() != call.attribute("callee").text())
      function = function.next();
    return function;
  }

  List loop(Op op, const List &operands) {
    // The iteration number or the condition, and then the carried values.
    List state(operands.begin() + 1, operands.end());
    for (int64_t trip = 0; trip < operands[0].constant() && decide(state[0]); ++trip) {
      state[0] = Integer(trip);
      state = run(op.body(), state);
    }
    return {state.begin() + 1, state.end()};
  }

  /// Comparisons of ints are decided where they stand, so that the path can learn from them.
  std::optional<bool> compare(std::string_view name, const List &operands) {
    auto at = [&](size_t index) { return operands[index].integer(); };
    if (name == "aten.eq.int" || name == "aten.ne.int")
      return path.isEqual(at(0), at(1)) == (name == "aten.eq.int");
    if (name == "aten.lt.int" || name == "aten.ge.int")
      return path.isLess(at(0), at(1)) == (name == "aten.lt.int");
    if (name == "aten.gt.int" || name == "aten.le.int")
      return path.isLess(at(1), at(0)) == (name == "aten.gt.int");
    return std::nullopt;
  }

  static bool mutate(std::string_view name, const List &operands) {
    if (name == "aten.append.t") {
      operands[0].list().push_back(operands[1]);
      return true;
    }
    if (name != "aten.insert.t" && name != "aten._set_item.t")
      return false;
    List &list = operands[0].list();
    int64_t index = operands[1].constant(), size = list.size();
    index += index < 0 ? size : 0;
    if (name == "aten.insert.t")
      list.insert(list.begin() + std::clamp<int64_t>(index, 0, size), operands[2]);
    else if (0 <= index && index < size)
      list[index] = operands[2];
    else
      throw Raises{"a dim is out of range"};
    return true;
  }

  std::unordered_map<Value, Datum, HandleHash> values;
  int steps = 0;
};

struct Outcome {
  Datum result;
  const Path *path;
};

/// An integer that equals the result of each path, given what that path has assumed. So a size
/// that is 1 where `n == 1`, and else `n`, is `n`.
Integer agree(const std::vector<Outcome> &outcomes) {
  auto holdsEverywhere = [&](const Integer &candidate) {
    return std::ranges::all_of(outcomes, [&](const Outcome &outcome) {
      const Path &path = *outcome.path;
      return surelyEqual(path.simplify(candidate), path.simplify(outcome.result.integer()));
    });
  };
  for (const Outcome &outcome : outcomes)
    if (Integer candidate = outcome.path->simplify(outcome.result.integer());
        candidate.isConstant() && holdsEverywhere(candidate))
      return candidate;
  for (const Outcome &outcome : outcomes)
    if (holdsEverywhere(outcome.result.integer()))
      return outcome.result.integer();
  return Integer::unknown();
}

Datum merge(const std::vector<Outcome> &outcomes) {
  const Datum &first = outcomes[0].result;
  if (first.ifNumber())
    return agree(outcomes);
  List merged;
  for (const Outcome &outcome : outcomes)
    if (outcome.result.list().size() != first.list().size())
      throw Undecided{"the shape function's branches give lists of different lengths"};
  for (size_t index = 0; index < first.list().size(); ++index) {
    std::vector<Outcome> column;
    for (const Outcome &outcome : outcomes)
      column.push_back({outcome.result.list()[index], outcome.path});
    merged.push_back(merge(column));
  }
  return merged;
}

/// Turns the choices of one path into those that start the next. False after the last path.
bool advance(std::vector<bool> &choices) {
  while (!choices.empty() && !choices.back())
    choices.pop_back();
  if (!choices.empty())
    choices.back() = false;
  return !choices.empty();
}

} // namespace

Datum interpret(Op function, const List &arguments) try {
  std::vector<bool> choices;
  std::vector<Path> paths;
  paths.reserve(maxPaths);
  std::vector<Outcome> outcomes;
  std::optional<Raises> failure;
  for (int tried = 0; tried == 0 || advance(choices); ++tried) {
    if (tried == maxPaths)
      return {};
    Run run(choices);
    try {
      Datum result = run.run(function.body(), deepCopy(arguments).list())[0];
      outcomes.push_back({result, &paths.emplace_back(run.path)});
    } catch (const Asserted &raised) {
      failure = raised;
    } catch (const Raises &) {
      // The function tripped over a list or a division, which may be its own fault.
    }
  }
  if (outcomes.empty() && failure)
    throw *failure;
  return outcomes.empty() ? Datum() : merge(outcomes);
} catch (Undecided) {
  return {};
}

} // namespace tms
