// The worklist. It goes through the ops in program order, and takes the ops that a rewrite creates
// next, so a folded number refines a type, which folds a size, and so on, all in one sweep.
#include "torch-mlir-static/Eval/Rules.h"
#include "torch-mlir-static/IR/Interrupt.h"
#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Transforms/Passes.h"
#include "torch-mlir-static/Transforms/Refine.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>

namespace tms {
namespace {

/// The early or the other patterns for an op.
std::span<const Pattern *const> patternsFor(Op op, bool isEarly) {
  using Table = std::unordered_map<std::string_view, std::vector<const Pattern *>>;
  static const auto tables = [] {
    std::array<Table, 2> byTime;
    for (const Pattern &pattern : allPatterns())
      for (std::string_view name : pattern.ops)
        byTime[pattern.isEarly][name].push_back(&pattern);
    return byTime;
  }();
  auto found = tables[isEarly].find(op.name());
  return found == tables[isEarly].end() ? std::span<const Pattern *const>() : found->second;
}

bool isUnused(Op op) { return std::ranges::none_of(op.results(), &Value::isUsed); }

class Resolver {
public:
  Resolver(Op root, const InferenceOptions &options)
      : inference(root, options), switches(options.switches) {}

  /// One sweep over an op whose regions use nothing from outside, such as a function.
  bool sweep(Op function) {
    changed = false;
    inference.infer(function, [this](Block block) { visit(block); });
    // Nothing is erased before this point, so no handle in the tables goes stale.
    for (Block block : function.blocks())
      eraseDeadOps(block);
    inference.forget();
    symbols = {};
    replaced = {};
    return changed;
  }

private:
  void visit(Block block) {
    for (Value argument : block.arguments())
      symbols.offer(argument, inference.of(argument));
    for (Op op : block.ops())
      visit(op);
  }

  void visit(Op op) {
    if (applyPatterns(op, /*isEarly=*/true))
      return;
    inference.infer(op, [this](Block block) { visit(block); });
    if (switches.listener)
      tellOfFold(op);
    if (isFolded(op))
      return;
    changed |= foldOperands(op, inference);
    changed |= refineTypes(op, inference);
    if (isWorthRewriting(op) && applyPatterns(op, /*isEarly=*/false))
      return;
    for (Value result : op.results())
      symbols.offer(result, inference.of(result));
  }

  /// Whether `op` will be dead, once each op that stays has been given its results as constants.
  bool isFolded(Op op) {
    // Asking whether a weight is constant would read all of its elements.
    if (op.is("vtensor.literal") && !isDynamicTensor(op.result().type()))
      return true;
    return hasNoEffect(op) && !op.is("prim.ListConstruct") && !isWideningCast(op) &&
           std::ranges::all_of(op.results(), [&](Value result) {
             return isConstant(inference.of(result), result.type());
           });
  }

  static bool isWideningCast(Op op) { return withoutWidening(op.result()) != op.result(); }

  void tellOfFold(Op op) {
    if (!hasNoEffect(op) || isConstantOp(op) || op.is("prim.ListConstruct") || isWideningCast(op))
      return;
    switches.listener(foldName(op.name()), op,
                      isFolded(op) ? nullptr : inference.whyNotConstant(op).c_str());
  }

  bool isWorthRewriting(Op op) {
    bool isOdd =
        op.fullName() == "torch.operator" && (op.numResults() != 1 || op.numOperands() == 0);
    return !isOdd && !inference.raises(op);
  }

  bool applyPatterns(Op op, bool isEarly) {
    auto patterns = patternsFor(op, isEarly);
    if (patterns.empty() || (hasNoEffect(op) && isUnused(op)))
      return false;
    for (const Pattern *pattern : patterns) {
      Rewriter rewriter(op, inference, symbols);
      const char *failure = attempt(*pattern, op, rewriter);
      if (switches.listener)
        switches.listener(pattern->name, op, failure);
      if (failure)
        continue;
      replaced.insert(op);
      for (Op created : rewriter.created)
        visit(created);
      return true;
    }
    return false;
  }

  const char *attempt(const Pattern &pattern, Op op, Rewriter &rewriter) try {
    return switches.disabled.contains(pattern.name) ? "it is switched off"
                                                    : pattern.rewrite(op, rewriter).failure;
  } catch (Undecided undecided) {
    return undecided.reason;
  }

  bool isRemovable(Op op) {
    if (replaced.contains(op))
      return true;
    if (op.is("prim.If") || op.is("prim.Loop"))
      return std::ranges::all_of(op.blocks(), [&](Block block) {
        return std::ranges::all_of(block.ops(),
                                   [&](Op in) { return !in.next() || isRemovable(in); });
      });
    bool isKnownOp = op.fullName() != "torch.operator" || findRule(op.name());
    return isKnownOp && hasNoEffect(op) && !inference.raises(op);
  }

  void eraseDeadOps(Block block) {
    std::vector<Op> ops = block.ops();
    for (Op op : ops | std::views::reverse) {
      if (isUnused(op) && isRemovable(op)) {
        op.erase();
        changed = true;
        continue;
      }
      for (Block inner : op.blocks())
        eraseDeadOps(inner);
    }
  }

  Inference inference;
  const Switches &switches;
  SymbolSources symbols;
  std::unordered_set<Op, HandleHash> replaced;
  bool changed = false;
};

bool resolveIn(Op op, Resolver &resolver) {
  bool changed = false;
  if (op.is("builtin.module")) {
    for (Op inner : op.body().ops())
      changed |= resolveIn(inner, resolver);
    return changed;
  }
  // A second sweep finds something only where the first erased what might have mutated a value.
  while (op.is("func.func") && resolver.sweep(op))
    changed = true;
  return changed;
}

} // namespace

bool resolve(Op root, const InferenceOptions &options) try {
  Resolver resolver(root, options);
  return resolveIn(root, resolver);
} catch (Interrupted) {
  return true;
}

} // namespace tms
