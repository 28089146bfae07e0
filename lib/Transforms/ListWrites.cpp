// A list that is written to in straight-line code, as TorchScript builds shapes, becomes a series
// of lists that are not. Those are constants like any other.
#include "torch-mlir-static/Eval/Rules.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>

namespace tms {
namespace {

bool isWrite(Op op) {
  return op.is("aten.append.t") || op.is("aten.insert.t") || op.is("aten._set_item.t");
}

/// `op`, or the op around it that stands in `block`.
Op ancestorIn(Block block, Op op) {
  while (op.block() != block)
    op = op.parent();
  return op;
}

/// The uses of `list` after `write`. Absent unless `write` is the first write, and no other name
/// for the list has been made before it.
std::optional<std::vector<Use>> usesAfter(Value list, Op write) {
  std::vector<Use> later;
  for (Use use : list.uses()) {
    if (use.user == write)
      continue;
    if (write.isBefore(ancestorIn(write.block(), use.user)))
      later.push_back(use);
    else if (!onlyReads(use))
      return std::nullopt;
  }
  return later;
}

/// %l = [a];  append(%l, b);  use(%l)  ->  use([a, b])
bool applyWrite(Op op, Rewriter &rewriter) {
  Value list = op.operand(0), item = op.operands().back();
  Op construct = list.producer("prim.ListConstruct");
  if (op.fullName() == "torch.operator" || !construct || construct.block() != op.block() ||
      !item.type().isSubtypeOf(list.type().listElement()))
    return false;
  std::vector<Value> elements = construct.operands();
  int64_t size = elements.size();
  auto index = op.is("aten.append.t") ? size : rewriter.constantInt(op.operand(1));
  auto later = usesAfter(list, op);
  if (!index || !later)
    return false;

  int64_t position = *index < 0 ? *index + size : *index;
  if (!op.is("aten._set_item.t"))
    elements.insert(elements.begin() + std::clamp<int64_t>(position, 0, size), item);
  else if (0 <= position && position < size)
    elements[position] = item;
  else
    return false;
  Value written = rewriter.list(list.type().listElement(), elements);
  for (auto [user, operand] : *later)
    user.setOperand(operand, written);
  return op.numResults() == 0 || rewriter.replace(written);
}

/// %l = size(x);  append(%l, b)  ->  %l = [size.int(x, 0), ...];  append(%l, b)
bool spellOut(Op op, Rewriter &rewriter) {
  if (std::ranges::none_of(op.result().uses(), isWrite, &Use::user) ||
      !op.result().type().is(TypeKind::List) || !op.result().type().listElement().is(TypeKind::Int))
    return false;
  // The fact about the result says nothing, since it must hold after the writes too.
  List operands;
  for (Value operand : op.operands())
    operands.push_back(rewriter.fact(operand));
  Shape numbers = (*findRule(op.name()))({operands, {}, InferenceOptions().maxElements}).integers();
  if (!std::ranges::all_of(numbers,
                           [&](auto &number) { return rewriter.symbols.canBuild(number, op); }))
    return false;
  std::vector<Value> elements;
  for (const Integer &number : numbers)
    elements.push_back(rewriter.symbols.build(number, rewriter));
  return rewriter.replace(rewriter.list(rewriter.intType(), elements));
}

} // namespace

PatternTable listWritePatterns() {
  return {
      {"aten._set_item.t", applyWrite}, {"aten.append.t", applyWrite},
      {"aten.insert.t", applyWrite},    {"aten.add.t", spellOut},
      {"aten.list.t", spellOut},        {"aten.mul.left_t", spellOut},
      {"aten.size", spellOut},          {"aten.slice.t", spellOut},
  };
}

} // namespace tms
