// What a pattern works with: the facts about values, and a builder placed before its op.
#pragma once

#include "torch-mlir-static/IR/Builder.h"
#include "torch-mlir-static/Shapes/Inference.h"

#include <map>

namespace tms {

/// Where the symbols in our facts can be had at run time.
class SymbolSources {
public:
  /// Notes the symbols that are `value` itself or its sizes.
  void offer(Value value, const Datum &fact);
  /// Whether `build` can compute `number` at `op`.
  bool canBuild(const Integer &number, Op op) const;
  Value build(const Integer &number, Builder &builder) const;

private:
  struct Source {
    Value value;
    /// The dim, where the value is a tensor.
    std::optional<int64_t> dim;
  };

  std::map<Symbol, Source> sources;
};

/// Gives the uses of `old` the equal value `with`, cast back for users that need the old type.
void replaceUses(Value old, Value with);

/// The operand of a cast that only forgets something about it, or else `value`.
Value withoutWidening(Value value);

class Rewriter : public Builder {
public:
  Rewriter(Op op, Inference &inference, const SymbolSources &symbols)
      : Builder(op, &created), symbols(symbols), root(op), inference(inference) {}

  const Datum &fact(Value value) { return inference.of(value); }
  std::optional<int64_t> constantInt(Value value);

  /// Replaces the op's result, and gives true for the pattern to return.
  bool replace(Value with);
  /// Replaces the op's result by that of a new op of the same type.
  bool replaceWithNew(std::string_view name, const std::vector<Value> &operands) {
    return replace(op(name, root.result().type(), operands));
  }

  const SymbolSources &symbols;
  /// The ops to visit next, in program order.
  std::vector<Op> created;

private:
  Op root;
  Inference &inference;
};

/// Gives whether it has replaced the op. It creates nothing unless it does, and may throw
/// `Undecided` for "no". The old op is erased later, with the rest of the dead code.
using Pattern = std::function<bool(Op, Rewriter &)>;
using PatternTable = std::multimap<std::string_view, Pattern>;

// One table for each family of patterns.
PatternTable scalarizePatterns();
PatternTable identityPatterns();
PatternTable containerPatterns();
PatternTable detourPatterns();
PatternTable decomposablePatterns();
PatternTable listWritePatterns();

} // namespace tms
