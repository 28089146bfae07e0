// A list that is written to in straight-line code, as TorchScript builds shapes, becomes a series
// of lists that are not. Those are constants like any other.
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>

namespace tms {
namespace {

bool isWrite(Op op) {
  return op.is("aten.append.t") || op.is("aten.insert.t") || op.is("aten._set_item.t") ||
         op.is("aten.sort.int");
}

/// `op`, or the op around it that stands in `block`.
Op ancestorIn(Block block, Op op) {
  while (op.block() != block)
    op = op.parent();
  return op;
}

/// The elements of the list that `write` changes, as it was built in the same block.
std::vector<Value> elementsBefore(Op write) {
  Op construct = write.operand(0).producer("prim.ListConstruct");
  if (write.fullName() == "torch.operator" || !construct || construct.block() != write.block())
    throw Undecided{"the list is not built in this block"};
  return construct.operands();
}

/// Gives the uses after `write` a new list of `elements`.
Result replaceList(Op write, const std::vector<Value> &elements, Rewriter &rewriter) {
  Value list = write.operand(0);
  std::vector<Use> later;
  for (Use use : list.uses()) {
    if (use.user == write)
      continue;
    if (write.isBefore(ancestorIn(write.block(), use.user)))
      later.push_back(use);
    else if (!onlyReads(use))
      return rewriter.fail("the list has been written to before, or has another name");
  }
  Value written = rewriter.list(list.type().listElement(), elements);
  for (auto [user, operand] : later)
    user.setOperand(operand, written);
  return write.numResults() == 0 ? rewriter.erase() : rewriter.replace(written);
}

/// %l = [a];  append(%l, b);  use(%l)  ->  use([a, b])
Result applyWrite(Op op, Rewriter &rewriter) {
  std::vector<Value> elements = elementsBefore(op);
  Value item = op.operands().back();
  if (!item.type().isSubtypeOf(op.operand(0).type().listElement()))
    return rewriter.fail("the item is of another type than the list's elements");
  int64_t size = elements.size();
  auto index = op.is("aten.append.t") ? size : rewriter.constantInt(op.operand(1));
  if (!index)
    return rewriter.fail("the index is not constant");

  int64_t position = *index < 0 ? *index + size : *index;
  if (!op.is("aten._set_item.t"))
    elements.insert(elements.begin() + std::clamp<int64_t>(position, 0, size), item);
  else if (0 <= position && position < size)
    elements[position] = item;
  else
    return rewriter.fail("the index is out of range");
  return replaceList(op, elements, rewriter);
}

/// %l = [2, 1];  sort(%l);  use(%l)  ->  use([1, 2])
Result applySort(Op op, Rewriter &rewriter) {
  std::vector<Value> elements = elementsBefore(op);
  if (!std::ranges::all_of(elements, [&](Value item) { return !!rewriter.constantInt(item); }))
    return rewriter.fail("an element is not constant");
  std::ranges::sort(elements, {}, [&](Value item) { return *rewriter.constantInt(item); });
  if (rewriter.fact(op.operand(1)).flag())
    std::ranges::reverse(elements);
  return replaceList(op, elements, rewriter);
}

/// %l = size(x);  append(%l, b)  ->  %l = [size.int(x, 0), ...];  append(%l, b)
Result spellOut(Op op, Rewriter &rewriter) {
  if (std::ranges::none_of(op.result().uses(), isWrite, &Use::user) ||
      !op.result().type().is(TypeKind::List) || !op.result().type().listElement().is(TypeKind::Int))
    return rewriter.fail("the result is not a list of ints that is written to");
  // The fact about the result says nothing, since it must hold after the writes too.
  Shape numbers = rewriter.evaluate(InferenceOptions().maxElements).integers();
  if (!std::ranges::all_of(numbers,
                           [&](auto &number) { return rewriter.symbols.canBuild(number, op); }))
    return rewriter.fail("an element cannot be computed from what is at hand");
  std::vector<Value> elements;
  for (const Integer &number : numbers)
    elements.push_back(rewriter.symbols.build(number, rewriter));
  return rewriter.replace(rewriter.list(rewriter.intType(), elements));
}

} // namespace

Patterns listWritePatterns() {
  return {
      {"applySort", applySort, {"aten.sort.int"}},
      {"applyWrite", applyWrite, {"aten._set_item.t", "aten.append.t", "aten.insert.t"}},
      {"spellOut",
       spellOut,
       {"aten.add.t", "aten.list.t", "aten.mul.left_t", "aten.size", "aten.slice.t"}},
  };
}

} // namespace tms
