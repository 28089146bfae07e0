// Reads of a list or a tuple that is built in plain sight. Stock's patterns for these forget the
// casts that refined elements need, and crash on a negative index.
#include "torch-mlir-static/Eval/Rules.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>

namespace tms {
namespace {

/// The elements of the op's first operand. Undecided unless they are in sight and never change.
std::vector<Value> elementsOf(Op op, Rewriter &rewriter) {
  Value container = op.operand(0);
  Op construct = container.producer();
  if (!construct.is("prim.TupleConstruct") &&
      !(construct.is("prim.ListConstruct") &&
        (rewriter.fact(container).ifList() || Mutations().of(container) != Mutation::Anything)))
    throw Undecided{};
  return construct.operands();
}

/// What the op gives for the list 0, 1, 2, ...: the positions of the elements that it takes.
Datum positionsTaken(Op op, size_t count, Rewriter &rewriter) {
  List operands = {List()};
  for (size_t position = 0; position < count; ++position)
    operands[0].list().push_back(Integer(position));
  for (size_t index = 1; index < op.numOperands(); ++index)
    operands.push_back(rewriter.fact(op.operand(index)));
  try {
    return (*findRule(op.name()))({operands, {}, 0});
  } catch (const Raises &) {
    throw Undecided{};
  }
}

/// Whether a cast can give `element` the type of `result`.
bool canStandFor(Value element, Value result) {
  return element.type().isSubtypeOf(result.type()) ||
         (TensorType::of(element.type()) && result.type().isSubtypeOf(element.type()));
}

/// chunk(x, 2, dim)[1] -> slice(x, dim, start, end), as no back end has a list of tensors.
bool takePiece(Op op, Rewriter &rewriter) {
  static const std::unordered_map<std::string_view, size_t> dimOperands = {
      {"aten.chunk", 2},
      {"aten.split.Tensor", 2},
      {"aten.split.sizes", 2},
      {"aten.unbind.int", 1},
      {"aten.split_with_sizes", 2}};
  Op split = op.operand(0).producer();
  auto found = split ? dimOperands.find(split.name()) : dimOperands.end();
  if (found == dimOperands.end() || !split.operand(0).type().is(TypeKind::ValueTensor) ||
      !op.result().type().is(TypeKind::ValueTensor))
    return false;
  const List &pieces = rewriter.fact(split.result()).list();
  int64_t position = positionsTaken(op, pieces.size(), rewriter).constant();
  Value whole = split.operand(0), dim = split.operand(found->second);
  if (split.is("aten.unbind.int"))
    return rewriter.replaceWithNew("aten.select.int", {whole, dim, rewriter.integer(position)});

  int64_t axis = normalizeDim(rewriter.fact(dim).constant(), pieces[0].tensor().rank());
  int64_t start = 0, end = 0;
  for (int64_t index = 0; index <= position; ++index)
    start = std::exchange(end, end + Datum(pieces[index].tensor().shape()[axis]).constant());
  return rewriter.replaceWithNew("aten.slice.Tensor", {whole, dim, rewriter.integer(start),
                                                       rewriter.integer(end), rewriter.integer(1)});
}

/// [a, b][-1] -> b
bool takeElement(Op op, Rewriter &rewriter) {
  if (!op.operand(0).producer("prim.ListConstruct") && op.is("aten.__getitem__.t"))
    return takePiece(op, rewriter);
  std::vector<Value> elements = elementsOf(op, rewriter);
  Value taken = elements[positionsTaken(op, elements.size(), rewriter).constant()];
  return canStandFor(taken, op.result()) && rewriter.replace(taken);
}

/// [a, b, c][1:] -> [b, c]
bool takeSlice(Op op, Rewriter &rewriter) {
  std::vector<Value> elements = elementsOf(op, rewriter), taken;
  for (int64_t position : positionsTaken(op, elements.size(), rewriter).constants())
    taken.push_back(elements[position]);
  return op.result().type() == op.operand(0).type() &&
         rewriter.replaceWithNew("prim.ListConstruct", taken);
}

/// x, y = [a, b] -> a, b
bool unpack(Op op, Rewriter &rewriter) {
  std::vector<Value> elements = elementsOf(op, rewriter), results = op.results();
  if (!std::ranges::equal(elements, results, canStandFor))
    return false;
  for (size_t index = 0; index < results.size(); ++index)
    results[index].replaceUsesWith(rewriter.cast(elements[index], results[index].type()));
  return true;
}

} // namespace

PatternTable containerPatterns() {
  return {
      {"aten.__getitem__.t", takeElement}, {"aten.slice.t", takeSlice},
      {"prim.ListUnpack", unpack},         {"prim.TupleIndex", takeElement},
      {"prim.TupleUnpack", unpack},
  };
}

} // namespace tms
