// Reads of a list or a tuple that is built in plain sight. torch-mlir's patterns for these forget
// the casts that refined elements need, and crash on a negative index.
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
    throw Undecided{"the container is not built in sight, or may be written to"};
  return construct.operands();
}

/// What the op gives for the list 0, 1, 2, ...: the positions of the elements that it takes.
Datum positionsTaken(size_t count, Rewriter &rewriter) {
  List positions;
  for (size_t position = 0; position < count; ++position)
    positions.push_back(Integer(position));
  return rewriter.evaluate(0, positions);
}

/// Whether a cast can give `element` the type of `result`.
bool canStandFor(Value element, Value result) {
  return element.type().isSubtypeOf(result.type()) ||
         (TensorType::of(element.type()) && result.type().isSubtypeOf(element.type()));
}

/// chunk(x, 2, dim)[1] -> slice(x, dim, start, end), as no back end has a list of tensors.
Result takePiece(Op op, Rewriter &rewriter) {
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
    return rewriter.fail("the list is not the pieces of a value tensor");
  const List &pieces = rewriter.fact(split.result()).list();
  int64_t position = positionsTaken(pieces.size(), rewriter).constant();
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
Result takeElement(Op op, Rewriter &rewriter) {
  std::vector<Value> elements = elementsOf(op, rewriter);
  Value taken = elements[positionsTaken(elements.size(), rewriter).constant()];
  if (!canStandFor(taken, op.result()))
    return rewriter.fail("no cast gives the element the type of the result");
  return rewriter.replace(taken);
}

/// [a, b, c][1:] -> [b, c]
Result takeSlice(Op op, Rewriter &rewriter) {
  std::vector<Value> elements = elementsOf(op, rewriter), taken;
  for (int64_t position : positionsTaken(elements.size(), rewriter).constants())
    taken.push_back(elements[position]);
  if (op.result().type() != op.operand(0).type())
    return rewriter.fail("the result is another type of list");
  return rewriter.replaceWithNew("prim.ListConstruct", taken);
}

/// x, y = [a, b] -> a, b
Result unpack(Op op, Rewriter &rewriter) {
  std::vector<Value> elements = elementsOf(op, rewriter), results = op.results();
  if (!std::ranges::equal(elements, results, canStandFor))
    return rewriter.fail("the elements do not fit the results in number or type");
  for (size_t index = 0; index < results.size(); ++index)
    results[index].replaceUsesWith(rewriter.cast(elements[index], results[index].type()));
  return rewriter.erase();
}

} // namespace

Patterns containerPatterns() {
  return {
      {"takeElement", takeElement, {"aten.__getitem__.t", "prim.TupleIndex"}},
      {"takePiece", takePiece, {"aten.__getitem__.t"}},
      {"takeSlice", takeSlice, {"aten.slice.t"}},
      {"unpack", unpack, {"prim.ListUnpack", "prim.TupleUnpack"}},
  };
}

} // namespace tms
