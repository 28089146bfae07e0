// What ops do to their operands. The C API cannot read torch's traits, so this goes by name.
#pragma once

#include "torch-mlir-static/IR/Core.h"

#include <unordered_map>

namespace tms {

/// Whether `op` stays valid when an operand gets a more precise type.
bool acceptsRefinedOperands(Op op);

/// Whether `op` does nothing but give its results. Ops with regions count as having effects.
bool hasNoEffect(Op op);

/// Whether nothing in a value of `type` can be written to.
bool isImmutable(Type type);

/// Whether a use of a list or of a `!torch.tensor` neither writes to it nor makes an alias of it.
bool onlyReads(Use use);

/// What may change in a list or in a `!torch.tensor` after it was made.
enum class Mutation { Nothing, Contents, Anything };

/// Follows a value through its aliases to find the ops that may write to it.
class Mutations {
public:
  Mutation of(Value value) { return of(value, 0); }

private:
  Mutation of(Value value, int depth);
  Mutation through(Use use, int depth);

  std::unordered_map<Value, Mutation, HandleHash> known;
};

} // namespace tms
