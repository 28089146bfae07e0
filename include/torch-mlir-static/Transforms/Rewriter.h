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

/// What a pattern gives. Only a `Rewriter` makes one, so no match fails without a reason.
class [[nodiscard]] Result {
public:
  /// Null if the pattern applied.
  const char *const failure;

private:
  friend class Rewriter;
  explicit Result(const char *failure) : failure(failure) {}
};

class Rewriter : public Builder {
public:
  Rewriter(Op op, Inference &inference, const SymbolSources &symbols)
      : Builder(op, &created), symbols(symbols), root(op), inference(inference) {}

  const Datum &fact(Value value) { return inference.of(value); }
  std::optional<int64_t> constantInt(Value value);
  /// What the evaluator gives for the op, with `first` in the place of its first operand if that
  /// is known. Undecided where the op raises.
  Datum evaluate(int64_t maxElements, const Datum &first = {});

  /// Leaves the op as it is. `reason` is a literal, so it costs nothing unless someone listens.
  Result fail(const char *reason) const { return Result(reason); }
  /// Nothing uses the op any more.
  Result erase() const { return Result(nullptr); }
  /// Replaces the op's result.
  Result replace(Value with);
  /// Replaces the op's result by that of a new op of the same type.
  Result replaceWithNew(std::string_view name, const std::vector<Value> &operands) {
    return replace(op(name, root.result().type(), operands));
  }

  const SymbolSources &symbols;
  /// The ops to visit next, in program order.
  std::vector<Op> created;

private:
  Op root;
  Inference &inference;
};

/// It creates nothing unless it applies, and may throw `Undecided` to fail. The old op is erased
/// later, with the rest of the dead code.
using Rewrite = std::function<Result(Op, Rewriter &)>;

struct Pattern {
  /// That of its function. `allPatterns` puts that of its file in front: `containers.unpack`.
  std::string name;
  Rewrite rewrite;
  std::vector<std::string_view> ops;
  /// Whether it is tried before the op and its regions are inferred.
  bool isEarly = false;
};

using Patterns = std::vector<Pattern>;

/// In the order in which they are tried.
const Patterns &allPatterns();

// One file for each family.
Patterns controlPatterns();
Patterns identityPatterns();
Patterns scalarizePatterns();
Patterns containerPatterns();
Patterns avoidFoldPatterns();
Patterns decomposablePatterns();
Patterns listWritePatterns();

} // namespace tms
