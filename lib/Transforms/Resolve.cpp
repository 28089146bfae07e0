// The worklist. It goes through the ops in program order, and takes the ops that a rewrite creates
// next, so a folded number refines a type, which folds a size, and so on, all in one sweep.
#include "torch-mlir-static/Eval/Rules.h"
#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Transforms/Passes.h"
#include "torch-mlir-static/Transforms/Refine.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace tms {
namespace {

const PatternTable &patterns() {
  static const PatternTable all = [] {
    PatternTable merged;
    for (auto family : {identityPatterns, scalarizePatterns, containerPatterns, detourPatterns,
                        decomposablePatterns, listWritePatterns})
      merged.merge(family());
    return merged;
  }();
  return all;
}

bool isUnused(Op op) { return std::ranges::none_of(op.results(), &Value::isUsed); }

class Resolver {
public:
  Resolver(Op root, InferenceOptions options) : inference(root, options) {}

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
    if (selectBranch(op) || skipLoop(op) || dropProvenCheck(op)) {
      replaced.insert(op);
      return;
    }
    inference.infer(op, [this](Block block) { visit(block); });
    if (isFolded(op))
      return;
    changed |= foldOperands(op, inference);
    changed |= refineTypes(op, inference);
    if (!inference.raises(op) && applyPatterns(op))
      return;
    for (Value result : op.results())
      symbols.offer(result, inference.of(result));
  }

  /// Whether `op` will be dead, once each op that stays has been given its results as constants.
  bool isFolded(Op op) {
    return hasNoEffect(op) && !op.is("prim.ListConstruct") && !isWideningCast(op) &&
           std::ranges::all_of(op.results(), [&](Value result) {
             return isConstant(inference.of(result), result.type());
           });
  }

  static bool isWideningCast(Op op) { return withoutWidening(op.result()) != op.result(); }

  bool applyPatterns(Op op) {
    auto [first, last] = patterns().equal_range(op.name());
    bool isOdd =
        op.fullName() == "torch.operator" && (op.numResults() != 1 || op.numOperands() == 0);
    if (first == last || isOdd || (hasNoEffect(op) && isUnused(op)))
      return false;
    Rewriter rewriter(op, inference, symbols);
    try {
      if (std::none_of(first, last, [&](auto &entry) { return entry.second(op, rewriter); }))
        return false;
    } catch (Undecided) {
      return false;
    }
    replaced.insert(op);
    for (Op created : rewriter.created)
      visit(created);
    return true;
  }

  /// if (true) { a } else { b } -> a
  bool selectBranch(Op op) {
    auto taken = op.is("prim.If") ? inference.truth(op.operand(0)) : std::nullopt;
    if (!taken)
      return false;
    std::vector<Op> body = op.body(*taken ? 0 : 1).ops();
    Op yield = body.back();
    body.pop_back();
    for (Op inner : body)
      inner.moveBefore(op);
    for (size_t index = 0; index < op.numResults(); ++index)
      op.result(index).replaceUsesWith(yield.operand(index));
    for (Op inner : body)
      visit(inner);
    return true;
  }

  /// A loop that never runs gives its initial values.
  bool skipLoop(Op op) {
    if (!op.is("prim.Loop") || (inference.truth(op.operand(1)) != false &&
                                !surelyAtMost(inference.of(op.operand(0)).integer(), 0)))
      return false;
    for (size_t index = 0; index < op.numResults(); ++index)
      op.result(index).replaceUsesWith(op.operand(index + 2));
    return true;
  }

  /// An assert that holds, and the symbolic shape of a tensor that has become static.
  bool dropProvenCheck(Op op) {
    if (op.numResults() != 0 || op.numOperands() == 0)
      return false;
    const Datum &subject = inference.of(op.operand(0));
    if (op.is("runtime.assert") || op.is("aten._assert_scalar"))
      return subject.ifNumber() && subject.number().truth() == true;
    return op.is("bind_symbolic_shape") && subject.ifTensor() && subject.tensor().isStatic();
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

bool resolve(Op root, InferenceOptions options) {
  Resolver resolver(root, options);
  return resolveIn(root, resolver);
}

} // namespace tms
