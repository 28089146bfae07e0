// Ops that pick or replace elements by the values of another tensor.
#include "torch-mlir-static/Eval/Rules.h"

#include <algorithm>

namespace tms {
namespace {

/// An index counted from the front. Negative ones are taken only with `wraps`.
int64_t checkedIndex(const Number &number, const Integer &size, bool wraps) {
  int64_t index = number.integer().value();
  if (index >= size.value() || index < -size.value())
    throw Raises{"the index " + number.str() + " is out of range for a size of " + size.str()};
  if (index < 0 && !wraps)
    throw Undecided{"an index is negative"};
  return index < 0 ? index + size.value() : index;
}

/// `self`, without its elements unless every index is constant.
Tensor pickable(Tensor self, std::span<const Tensor> indices) {
  if (self.elements.exist() &&
      !(self.isStatic() && std::ranges::all_of(indices, &Tensor::isConstant)))
    self.elements = {};
  return self;
}

void checkIndices(const Tensor &index, const Integer &size, bool wraps) {
  if (size.isConstant() && index.isConstant() && !index.countUpTo(0))
    for (const Number &number : index.elements.stored())
      checkedIndex(number, size, wraps);
}

Tensor atLeast1D(Tensor tensor) {
  if (tensor.rank() == 0)
    tensor.knownShape = Shape{1};
  return tensor;
}

Datum indexSelect(const Call &call) {
  Tensor index = atLeast1D(call[2].tensor());
  Tensor self = pickable(atLeast1D(call[0].tensor()), {&index, 1});
  int64_t dim = call.dim(1, self);
  if (index.rank() != 1 || (call[0].tensor().rank() == 0 && !index.shape()[0].is(1)))
    throw Undecided{"the index has more than one dim"};
  if (self.elements.exist()) {
    checkIndices(index, self.shape()[dim], true);
    if (std::ranges::any_of(index.elements.stored(), [](auto &at) { return at.toDouble() < 0; }))
      call.allowOnnxForm("an index is negative");
  }
  Shape shape = call[0].tensor().shape();
  if (shape.empty())
    return Tensor{shape, self.knownDType, self.elements};
  shape[dim] = index.shape()[0];
  return call.rearrange(self, std::move(shape), [&](Index &at) {
    at[dim] = checkedIndex(index.elements[at[dim]], self.shape()[dim], true);
  });
}

Datum gather(const Call &call) {
  Tensor index = atLeast1D(call[2].tensor());
  Tensor self = pickable(atLeast1D(call[0].tensor()), {&index, 1});
  int64_t dim = call.dim(1, self);
  if (index.rank() != self.rank())
    throw Undecided{"the index has another rank than the tensor"};
  for (int64_t axis = 0; axis < self.rank(); ++axis)
    if (axis != dim && less(self.shape()[axis], index.shape()[axis]) == true)
      throw Undecided{"the index is larger than the tensor"};
  if (self.elements.exist())
    checkIndices(index, self.shape()[dim], false);
  Tensor result = call.rearrange(
      self, index.shape(), [&](Index &at) { at[dim] = elementAt(index, at).integer().value(); });
  result.knownShape = call[2].tensor().shape();
  return result;
}

/// The positions of the elements that are not zero, where they are known and few enough.
std::optional<std::vector<Index>> nonzeroPositions(const Call &call, const Tensor &tensor) {
  if (!tensor.isConstant() || !tensor.countUpTo(call.maxElements))
    return std::nullopt;
  std::vector<Index> positions;
  forEachIndex(tensor.sizes(), [&](const Index &index) {
    if (*elementAt(tensor, index).truth())
      positions.push_back(index);
  });
  return positions;
}

Integer countNonzero(const Call &call, const Tensor &tensor) {
  if (tensor.isConstant() && tensor.elements.isSplat())
    return *tensor.elements[0].truth() ? product(tensor.shape()) : 0;
  auto positions = nonzeroPositions(call, tensor);
  return positions ? Integer(positions->size()) : Integer::unknown();
}

Datum nonzero(const Call &call) {
  const Tensor &self = call[0].tensor();
  Tensor result{Shape{countNonzero(call, self), self.rank()}, DType::Int64};
  auto positions = nonzeroPositions(call, self);
  if (!positions)
    return result;
  return call.generate(result,
                       [&](const Index &at) { return Integer((*positions)[at[0]][at[1]]); });
}

/// One tensor of indices for each dim of a mask.
std::vector<Tensor> indicesOfMask(const Call &call, const Tensor &mask) {
  auto positions = nonzeroPositions(call, mask);
  std::vector<Tensor> indices(mask.rank(), {Shape{countNonzero(call, mask)}, DType::Int64});
  for (int64_t dim = 0; positions && dim < mask.rank(); ++dim)
    indices[dim] = call.generate(
        indices[dim], [&](const Index &at) { return Integer((*positions)[at[0]][dim]); });
  return indices;
}

Datum nonzeroAsTuple(const Call &call) {
  auto indices = indicesOfMask(call, atLeast1D(call[0].tensor()));
  return List(indices.begin(), indices.end());
}

/// NumPy's advanced indexing: `indices[i]` indexes dim `dims[i]`.
Tensor advancedIndex(const Call &call, Tensor self, const Sizes &dims,
                     const std::vector<Tensor> &indices) {
  self = pickable(std::move(self), indices);
  Shape common;
  for (size_t which = 0; which < dims.size(); ++which) {
    common = broadcast(common, indices[which].shape());
    if (self.elements.exist())
      checkIndices(indices[which], self.shape()[dims[which]], true);
  }
  // Indexed dims that are not side by side go to the front.
  int64_t first = dims.back() - dims.front() + 1 == std::ssize(dims) ? dims.front() : 0;
  Shape shape;
  for (int64_t dim = 0; dim < self.rank(); ++dim)
    if (!std::ranges::count(dims, dim))
      shape.push_back(self.shape()[dim]);
  shape.insert(shape.begin() + first, common.begin(), common.end());

  return call.rearrange(self, std::move(shape), [&](Index &at) {
    Index inCommon(at.begin() + first, at.begin() + first + common.size());
    at.erase(at.begin() + first, at.begin() + first + common.size());
    for (size_t which = 0; which < dims.size(); ++which)
      at.insert(at.begin() + dims[which],
                checkedIndex(elementAt(indices[which], inCommon), self.shape()[dims[which]], true));
  });
}

Tensor indexed(const Call &call, const Tensor &self, const List &subscripts) {
  Sizes dims;
  std::vector<Tensor> indices;
  int64_t dim = 0;
  for (const Datum &subscript : subscripts) {
    if (subscript.isNone()) {
      ++dim;
      continue;
    }
    const Tensor &given = subscript.tensor();
    bool isMask = given.dtype() == DType::Bool || given.dtype() == DType::UInt8;
    if (isMask && given.rank() == 0)
      throw Undecided{"the mask is 0-d"};
    size_t axis = 0;
    for (Tensor &index : isMask ? indicesOfMask(call, given) : std::vector{given}) {
      if (dim >= self.rank() ||
          (isMask && equal(given.shape()[axis++], self.shape()[dim]) == false))
        throw Raises{"the indices do not fit a tensor of shape " + str(self.shape())};
      dims.push_back(dim++);
      indices.push_back(std::move(index));
    }
  }
  if (dims.empty())
    throw Undecided{"no dim is indexed"};
  return advancedIndex(call, self, dims, indices);
}

Datum index(const Call &call) { return indexed(call, call[0].tensor(), call[1].list()); }

/// `index_put(self, indices, values, accumulate)`. The same indices into a tensor of positions say
/// where each value goes.
Datum indexPut(const Call &call) {
  const Tensor &self = call[0].tensor(), &values = call[2].tensor();
  Tensor result{self.knownShape, self.knownDType};
  if (!self.countUpTo(call.maxElements) || !self.elements.exist() || call[3].flag() ||
      values.knownDType != self.knownDType)
    return result;
  int64_t count = 0;
  Tensor positions =
      call.generate({self.shape(), DType::Int64}, [&](const Index &) { return Integer(count++); });
  Tensor places = indexed(call, positions, call[1].list());
  if (!places.isConstant() || !values.isStatic() || values.rank() > places.rank() ||
      !std::ranges::equal(broadcast(places.shape(), values.shape()), places.shape(), surelyEqual))
    return result;

  std::unordered_map<int64_t, Number> written;
  bool isAmbiguous = false;
  forEachIndex(places.sizes(), [&](const Index &at) {
    int64_t place = elementAt(places, at).integer().value();
    isAmbiguous |= !written.emplace(place, elementAt(values, at)).second;
  });
  if (isAmbiguous)
    return result;
  return call.generate(result, [&](const Index &at) {
    auto found = written.find(elementAt(positions, at).integer().value());
    return found == written.end() ? elementAt(self, at) : found->second;
  });
}

Datum maskedSelect(const Call &call) {
  Shape shape = broadcast(atLeast1D(call[0].tensor()).shape(), call[1].tensor().shape());
  auto stretched = [&](size_t which) {
    return call.rearrange(call[which].tensor(), shape, [](Index &) {});
  };
  return indexed(call, stretched(0), {stretched(1)});
}

/// `repeat_interleave(repeats)`: each position of `repeats`, as often as it says.
Datum repeatPositions(const Call &call) {
  const Tensor &repeats = call[0].tensor();
  auto count = repeats.countUpTo(call.maxElements);
  if (!count || !repeats.isConstant() || repeats.rank() != 1)
    return Tensor{Shape{call[1].isNone() ? Integer::unknown() : call[1].integer()},
                  repeats.knownDType};
  Sizes ends = {0};
  for (int64_t position = 0; position < *count; ++position) {
    int64_t times = repeats.elements[position].integer().value();
    if (times < 0 || times > INT64_MAX - ends.back())
      throw Raises{"an element cannot be repeated " + std::to_string(times) + " times"};
    ends.push_back(ends.back() + times);
  }
  return call.generate({Shape{ends.back()}, repeats.knownDType}, [&](const Index &at) {
    return Integer(std::ranges::upper_bound(ends, at[0]) - ends.begin() - 1);
  });
}

/// `one_hot(self, classes)`. With -1 for `classes`, the largest element says how many there are.
Datum oneHot(const Call &call) {
  Shape shape = call[0].tensor().shape();
  shape.push_back(surelyAtMost(0, call[1].integer()) ? call[1].integer() : Integer::unknown());
  return Tensor{shape, DType::Int64};
}

} // namespace

RuleTable indexingRules() {
  return {
      {"aten._index_put_impl", indexPut},
      {"aten._unsafe_index.Tensor", index},
      {"aten.gather", gather},
      {"aten.index.Tensor", index},
      {"aten.index.Tensor_hacked_twin", index},
      {"aten.index_put", indexPut},
      {"aten.index_put.hacked_twin", indexPut},
      {"aten.index_select", indexSelect},
      {"aten.masked_select", maskedSelect},
      {"aten.nonzero", nonzero},
      {"aten.nonzero_numpy", nonzeroAsTuple},
      {"aten.one_hot", oneHot},
      {"aten.repeat_interleave.Tensor", repeatPositions},
  };
}

} // namespace tms
