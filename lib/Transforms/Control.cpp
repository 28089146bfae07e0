// Branches, loops and checks whose outcome is known.
#include "torch-mlir-static/Transforms/Rewriter.h"

namespace tms {
namespace {

/// if (true) { a } else { b } -> a
Result selectBranch(Op op, Rewriter &rewriter) {
  auto taken = rewriter.fact(op.operand(0)).number().truth();
  if (!taken)
    return rewriter.fail("the condition is not constant");
  std::vector<Op> body = op.body(*taken ? 0 : 1).ops();
  Op yield = body.back();
  body.pop_back();
  for (Op inner : body)
    inner.moveBefore(op);
  for (size_t index = 0; index < op.numResults(); ++index)
    op.result(index).replaceUsesWith(yield.operand(index));
  rewriter.created = body;
  return rewriter.erase();
}

/// A loop that never runs gives its initial values.
Result skipLoop(Op op, Rewriter &rewriter) {
  if (rewriter.fact(op.operand(1)).number().truth() != false &&
      !surelyAtMost(rewriter.fact(op.operand(0)).integer(), 0))
    return rewriter.fail("the loop may run");
  for (size_t index = 0; index < op.numResults(); ++index)
    op.result(index).replaceUsesWith(op.operand(index + 2));
  return rewriter.erase();
}

/// assert(true) -> nothing
Result dropProvenAssert(Op op, Rewriter &rewriter) {
  if (op.numOperands() == 0 || op.numResults() != 0)
    return rewriter.fail("it has other operands or results than an assert");
  const Number *condition = rewriter.fact(op.operand(0)).ifNumber();
  if (!condition || condition->truth() != true)
    return rewriter.fail("the condition is not known to hold");
  return rewriter.erase();
}

/// bind_symbolic_shape(x) -> nothing, once x is static.
Result dropStaticBinding(Op op, Rewriter &rewriter) {
  if (op.numOperands() == 0 || op.numResults() != 0 ||
      !rewriter.fact(op.operand(0)).tensor().isStatic())
    return rewriter.fail("the tensor is not static");
  return rewriter.erase();
}

} // namespace

Patterns controlPatterns() {
  constexpr bool early = true;
  return {
      {"dropProvenAssert", dropProvenAssert, {"aten._assert_scalar", "runtime.assert"}, early},
      {"dropStaticBinding", dropStaticBinding, {"bind_symbolic_shape"}, early},
      {"selectBranch", selectBranch, {"prim.If"}, early},
      {"skipLoop", skipLoop, {"prim.Loop"}, early},
  };
}

} // namespace tms
