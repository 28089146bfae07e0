// Ops that cut a tensor along one dim, and ops that join tensors.
#include "torch-mlir-static/Eval/Rules.h"

#include <algorithm>

namespace tms {
namespace {

/// The dim named by the operand at `index`, of a tensor that must have one.
int64_t cutDim(const Call &call, size_t index) {
  if (call[0].tensor().rank() == 0)
    throw Raises{"a 0-d tensor has no dim to cut"};
  return call.dim(index, call[0].tensor());
}

/// `length` elements along `dim`, from `start` on, `step` apart.
Tensor cut(const Call &call, int64_t dim, const Integer &start, Integer length, int64_t step = 1) {
  Tensor self = call[0].tensor();
  Shape shape = self.shape();
  shape[dim] = std::move(length);
  if (!start.isConstant() && self.elements.exist() && !self.elements.isSplat())
    self.elements = {};
  return call.rearrange(self, std::move(shape),
                        [&](Index &index) { index[dim] = start.value() + index[dim] * step; });
}

/// A bound of a slice, counted from the front and brought within the dim.
Integer sliceBound(const Datum &given, const Integer &size, const Integer &otherwise) {
  if (given.isNone())
    return otherwise;
  const Integer &bound = given.integer();
  constexpr int64_t beyondAnySize = int64_t(1) << 62;
  if (!size.isConstant() && bound.isConstant() &&
      (bound.value() >= beyondAnySize || bound.value() <= -beyondAnySize))
    return bound.value() > 0 ? size : 0;
  if (bound.is(0) || surelyEqual(bound, size))
    return bound;
  auto fromEnd = less(bound, 0);
  return !fromEnd ? Integer::unknown() : *fromEnd ? maximum(bound + size, 0) : minimum(bound, size);
}

/// A slice with a negative step, of known elements. The back ends take the others as they are.
Tensor sliceBackwards(const Call &call, int64_t dim, int64_t step) {
  if (!call[0].tensor().elements.exist())
    throw Undecided{"the step is negative"};
  call.allowOnnxForm("the step is negative");
  int64_t size = call[0].tensor().sizes()[dim];
  auto bound = [&](size_t index) {
    int64_t given = call[index].constant();
    return std::clamp<int64_t>(given < 0 ? given + size : given, -1, size - 1);
  };
  if (bound(2) < 0)
    throw Undecided{"it starts before the first element, where ONNX and Python differ"};
  return cut(call, dim, bound(2), rangeLength(bound(2), bound(3), step), step);
}

Datum slice(const Call &call) {
  int64_t dim = cutDim(call, 1), step = call[4].constant();
  if (step == 0)
    throw Undecided{"the step is zero"};
  if (step < 0)
    return sliceBackwards(call, dim, step);
  const Integer &size = call[0].tensor().shape()[dim];
  Integer start = sliceBound(call[2], size, 0), end = sliceBound(call[3], size, size);
  bool whole = start.is(0) && step == 1;
  return cut(call, dim, start, whole ? end : rangeLength(start, end, step), step);
}

/// A position along a dim, counted from the front. It may be the end itself if `slack` is 1.
Integer position(const Integer &index, const Integer &size, int64_t slack) {
  if (less(index, size * -1) == true || less(index, size + slack) == false)
    throw Raises{"the index " + index.str() + " is out of range for a size of " + size.str()};
  auto fromEnd = less(index, 0);
  return !fromEnd ? Integer::unknown() : *fromEnd ? index + size : index;
}

Datum narrow(const Call &call) {
  int64_t dim = cutDim(call, 1);
  const Integer &size = call[0].tensor().shape()[dim], &length = call[3].integer();
  Integer start = position(call[2].integer(), size, 1);
  if (less(length, 0) == true || less(size - start, length) == true)
    throw Raises{"the length " + length.str() + " is out of range for a size of " + size.str()};
  return cut(call, dim, start, length);
}

Tensor selected(const Call &call, int64_t dim, const Integer &index) {
  Tensor result = cut(call, dim, position(index, call[0].tensor().shape()[dim], 0), 1);
  result.knownShape->erase(result.knownShape->begin() + dim);
  return result;
}

Datum select(const Call &call) { return selected(call, cutDim(call, 1), call[2].integer()); }

/// Any part of a splat is a splat, also where it is not known which part is meant.
Rule keepingSplats(Rule rule) {
  return [=](const Call &call) -> Datum {
    const Tensor &self = call[0].tensor();
    bool isPartKnown = std::ranges::all_of(call.operands.subspan(1), [](const Datum &operand) {
      return !operand.ifNumber() || operand.number().isConstant();
    });
    if (isPartKnown || !self.isConstant() || !self.elements.isSplat())
      return rule(call);
    try {
      return rule(call);
    } catch (Undecided) {
      return Tensor{std::nullopt, self.knownDType, self.elements};
    }
  };
}

/// The size of the dim that is cut into a list, which must not be absurdly long.
int64_t sizeToSplit(const Call &call, int64_t dim, int64_t pieceSize) {
  int64_t size = Datum(call[0].tensor().shape()[dim]).constant();
  if (pieceSize <= 0 || size / pieceSize > call.maxElements)
    throw Undecided{"the pieces are empty or too many"};
  return size;
}

Datum unbind(const Call &call) {
  int64_t dim = cutDim(call, 1);
  List pieces;
  for (int64_t index = 0, size = sizeToSplit(call, dim, 1); index < size; ++index)
    pieces.push_back(selected(call, dim, index));
  return pieces;
}

Datum splitWithSizes(const Call &call) {
  int64_t dim = cutDim(call, 2);
  Shape lengths = call[1].integers();
  Integer total = 0, start = 0;
  for (const Integer &length : lengths)
    total = total + length;
  if (equal(total, call[0].tensor().shape()[dim]) == false ||
      std::ranges::any_of(lengths, [](auto &length) { return less(length, 0) == true; }))
    throw Raises{"the sizes " + str(lengths) + " do not split " + str(call[0].tensor().shape())};
  List pieces;
  for (const Integer &length : lengths) {
    pieces.push_back(cut(call, dim, total.isConstant() ? start : Integer::unknown(), length));
    start = start + length;
  }
  return pieces;
}

List splitEvenly(const Call &call, int64_t dim, int64_t length) {
  int64_t size = sizeToSplit(call, dim, length), start = 0;
  List pieces;
  do {
    int64_t taken = std::min(length, size - start);
    pieces.push_back(cut(call, dim, start, taken));
    start += taken;
  } while (start < size);
  return pieces;
}

Datum split(const Call &call) { return splitEvenly(call, cutDim(call, 2), call[1].constant()); }

Datum chunk(const Call &call) {
  int64_t dim = cutDim(call, 2);
  if (call[1].constant() <= 0)
    throw Raises{"the number of chunks is not positive"};
  Integer length = rangeLength(0, call[0].tensor().shape()[dim], call[1].constant());
  return splitEvenly(call, dim, Datum(length).constant());
}

/// The shape of a concatenation along `dim`.
Shape joinedShape(const std::vector<Tensor> &parts, int64_t dim) {
  Shape shape = parts[0].shape();
  shape[dim] = 0;
  for (const Tensor &part : parts) {
    bool fits = part.rank() == std::ssize(shape);
    for (int64_t axis = 0; fits && axis < part.rank(); ++axis) {
      const Integer &size = part.shape()[axis];
      fits = axis == dim || equal(shape[axis], size) != false;
      shape[axis] = axis == dim ? shape[axis] + size : size.isConstant() ? size : shape[axis];
    }
    if (!fits)
      throw Raises{"the shapes " + str(parts[0].shape()) + " and " + str(part.shape()) +
                   " cannot be joined along dim " + std::to_string(dim)};
  }
  return shape;
}

Tensor concatenate(const Call &call, std::vector<Tensor> parts) {
  if (parts.empty())
    throw Raises{"there is no tensor to join"};
  std::optional<DType> dtype = parts[0].knownDType;
  for (const Tensor &part : parts)
    dtype = dtype && part.knownDType ? std::optional(promote(*dtype, part.dtype())) : std::nullopt;

  // An empty 1-d tensor may be joined with a tensor of any rank.
  std::erase_if(parts,
                [](const Tensor &part) { return part.rank() == 1 && part.shape()[0].is(0); });
  if (parts.empty())
    return call.generate({Shape{0}, dtype}, nullptr);
  if (parts[0].rank() == 0)
    throw Raises{"0-d tensors cannot be concatenated"};
  if (std::ranges::any_of(parts, [&](const Tensor &part) {
        return part.rank() != parts[0].rank() && ((part.rank() == 1 && !part.isStatic()) ||
                                                  (parts[0].rank() == 1 && !parts[0].isStatic()));
      }))
    throw Undecided{"a 1-d operand may be empty, which would let it differ in rank"};

  int64_t dim = call.dim(1, parts[0]);
  Tensor result{joinedShape(parts, dim), dtype};
  if (!dtype ||
      std::ranges::none_of(parts, [](const Tensor &part) { return part.elements.exist(); }))
    return result;
  if (std::ranges::all_of(parts, [&](const Tensor &part) {
        return part.elements.isSplat() && part.elements.sameAs(parts[0].elements);
      }))
    return convert({result.knownShape, std::nullopt, parts[0].elements}, dtype);
  return call.generate(std::move(result), [&](Index index) {
    auto part = parts.begin();
    for (; index[dim] >= part->shape()[dim].value(); ++part)
      index[dim] -= part->shape()[dim].value();
    return cast(elementAt(*part, index), *dtype);
  });
}

std::vector<Tensor> tensorsOf(const Datum &list) {
  std::vector<Tensor> tensors;
  for (const Datum &element : list.list())
    tensors.push_back(element.tensor());
  return tensors;
}

Datum cat(const Call &call) { return concatenate(call, tensorsOf(call[0])); }

Datum stack(const Call &call) {
  std::vector<Tensor> parts = tensorsOf(call[0]);
  for (Tensor &part : parts) {
    int64_t dim = normalizeDim(call[1].constant(), part.rank() + 1);
    part.knownShape->insert(part.knownShape->begin() + dim, 1);
  }
  return concatenate(call, std::move(parts));
}

} // namespace

RuleTable sliceRules() {
  return {
      {"aten.cat", cat},
      {"aten.chunk", chunk},
      {"aten.narrow", narrow},
      {"aten.select.int", keepingSplats(select)},
      {"aten.select_copy.int", select},
      {"aten.slice.Tensor", keepingSplats(slice)},
      {"aten.slice_copy.Tensor", slice},
      {"aten.split.Tensor", split},
      {"aten.split.sizes", splitWithSizes},
      {"aten.split_copy.Tensor", split},
      {"aten.split_with_sizes", splitWithSizes},
      {"aten.split_with_sizes_copy", splitWithSizes},
      {"aten.stack", stack},
      {"aten.unbind.int", unbind},
      {"aten.unbind_copy.int", unbind},
  };
}

} // namespace tms
