// Ops that give the same elements in another shape or order.
#include "torch-mlir-static/Eval/Rules.h"

#include <algorithm>
#include <numeric>

namespace tms {
namespace {

Tensor withShape(const Tensor &tensor, Shape shape) {
  Tensor result{std::move(shape), tensor.knownDType, tensor.elements};
  if (!result.isStatic())
    result.elements = {};
  return result;
}

/// `sizes` with its -1 worked out, for a tensor of `count` elements.
Shape inferSizes(Shape sizes, const Integer &count) {
  auto mismatch = [&, given = sizes] {
    return Raises{"the shape " + str(given) + " does not fit " + count.str() + " elements"};
  };
  if (std::ranges::count_if(sizes, [](auto &size) { return size.is(-1); }) > 1 ||
      std::ranges::any_of(sizes, [](auto &size) { return less(size, -1) == true; }))
    throw Raises{"the shape " + str(sizes) + " is not valid"};

  // A size that is not known to be positive may turn out to be the -1.
  auto mayBeInferred = [](const Integer &size) { return equal(size, -1) != false; };
  auto open = std::ranges::find_if(sizes, [](auto &size) { return size.is(-1); });
  if (open == sizes.end() && std::ranges::count_if(sizes, mayBeInferred) > 1) {
    std::ranges::replace_if(sizes, mayBeInferred, Integer::unknown());
    return sizes;
  }
  if (open == sizes.end())
    open = std::ranges::find_if(sizes, mayBeInferred);
  if (open == sizes.end()) {
    if (equal(product(sizes), count) == false)
      throw mismatch();
    return sizes;
  }

  bool isInferred = open->is(-1);
  *open = 1;
  Integer rest = product(sizes);
  auto quotient = count.dividedExactly(rest);
  if (!quotient && count.isConstant() && rest.isConstant() && (isInferred || !rest.is(0)))
    throw mismatch();
  // Beside a size that may be 0, only a -1 is sure to be the quotient.
  *open = quotient && (isInferred || equal(rest, 0) == false) ? *quotient : Integer::unknown();
  return sizes;
}

Integer countOf(const Tensor &tensor) {
  bool overflows = tensor.isStatic() && !tensor.countUpTo(INT64_MAX);
  return tensor.knownShape && !overflows ? product(tensor.shape()) : Integer::unknown();
}

Datum view(const Call &call) {
  const Tensor &self = call[0].tensor();
  return withShape(self, inferSizes(call[1].integers(), countOf(self)));
}

Datum viewAs(const Call &call) {
  const Tensor &self = call[0].tensor();
  return withShape(self, inferSizes(call[1].tensor().shape(), countOf(self)));
}

/// `self` with the dims from `first` up to `end` replaced by `sizes`.
Tensor splice(const Tensor &self, int64_t first, int64_t end, const Shape &sizes) {
  Shape shape(self.shape().begin(), self.shape().begin() + first);
  shape.insert(shape.end(), sizes.begin(), sizes.end());
  shape.insert(shape.end(), self.shape().begin() + end, self.shape().end());
  return withShape(self, std::move(shape));
}

Datum flatten(const Call &call) {
  const Tensor &self = call[0].tensor();
  int64_t first = call.dim(1, self), end = std::min(call.dim(2, self) + 1, self.rank());
  if (first > call.dim(2, self))
    throw Raises{"the first dim to flatten comes after the last"};
  return splice(self, first, end, {product(std::span(self.shape()).subspan(first, end - first))});
}

Datum unflatten(const Call &call) {
  const Tensor &self = call[0].tensor();
  int64_t dim = call.dim(1, self);
  if (self.rank() == 0)
    throw Undecided{"the tensor is 0-d"};
  return splice(self, dim, dim + 1, inferSizes(call[2].integers(), self.shape()[dim]));
}

Datum unsqueeze(const Call &call) {
  int64_t dim = normalizeDim(call[1].constant(), call[0].tensor().rank() + 1);
  return splice(call[0].tensor(), dim, dim, {1});
}

/// Of all dims, of one, or of a list of them.
Datum squeeze(const Call &call) {
  const Tensor &self = call[0].tensor();
  std::vector<bool> chosen(std::max<int64_t>(self.rank(), 1), call[1].isNone());
  if (!call[1].isNone())
    for (int64_t dim : call[1].ifList() ? call[1].constants() : Sizes{call[1].constant()})
      chosen[normalizeDim(dim, self.rank())] = true;
  Shape shape;
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    auto isOne = equal(self.shape()[dim], 1);
    if (chosen[dim] && !isOne)
      return Tensor{std::nullopt, self.knownDType};
    if (!chosen[dim] || !*isOne)
      shape.push_back(self.shape()[dim]);
  }
  return withShape(self, std::move(shape));
}

Tensor permuted(const Call &call, const Sizes &order) {
  const Tensor &self = call[0].tensor();
  Shape shape;
  for (int64_t dim : order)
    shape.push_back(self.shape()[dim]);
  return call.rearrange(self, std::move(shape), [&, from = Index()](Index &index) mutable {
    from = index;
    for (size_t dim = 0; dim < order.size(); ++dim)
      index[order[dim]] = from[dim];
  });
}

Sizes identityOrder(const Tensor &tensor) {
  Sizes order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Sizes normalizedDims(const Datum &dims, const Tensor &tensor) {
  Sizes normalized;
  for (int64_t dim : dims.constants()) {
    if (std::ranges::count(normalized, normalizeDim(dim, tensor.rank())))
      throw Raises{"dim " + std::to_string(dim) + " is named twice"};
    normalized.push_back(normalizeDim(dim, tensor.rank()));
  }
  return normalized;
}

Datum permute(const Call &call) {
  if (std::ssize(call[1].list()) != call[0].tensor().rank())
    throw Raises{"the permutation does not name each dim of " + str(call[0].tensor().shape())};
  return permuted(call, normalizedDims(call[1], call[0].tensor()));
}

Datum transpose(const Call &call) {
  const Tensor &self = call[0].tensor();
  Sizes order = identityOrder(self);
  if (int64_t a = call.dim(1, self), b = call.dim(2, self); a != b)
    std::swap(order[a], order[b]);
  return permuted(call, order);
}

Datum reverseDims(const Call &call) {
  Sizes order = identityOrder(call[0].tensor());
  std::ranges::reverse(order);
  return permuted(call, order);
}

Datum flip(const Call &call) {
  const Tensor &self = call[0].tensor();
  Sizes dims = normalizedDims(call[1], self);
  return call.rearrange(self, self.shape(), [&](Index &index) {
    for (int64_t dim : self.rank() ? dims : Sizes{})
      index[dim] = self.shape()[dim].value() - 1 - index[dim];
  });
}

Tensor expanded(const Call &call, Shape shape) {
  const Tensor &self = call[0].tensor();
  auto mismatch = [&, given = shape] {
    return Raises{"the shape " + str(self.shape()) + " does not expand to " + str(given)};
  };
  int64_t added = std::ssize(shape) - self.rank();
  if (added < 0)
    throw mismatch();
  for (int64_t dim = 0; dim < std::ssize(shape); ++dim) {
    Integer &size = shape[dim], own = dim < added ? 1 : self.shape()[dim - added];
    bool isFixed = equal(own, 1) == false;
    if (dim >= added && size.is(-1))
      size = own;
    else if (less(size, 0) == true || (isFixed && size.isConstant() && equal(own, size) == false))
      throw mismatch();
    else if (isFixed && !size.isConstant())
      size = own;
    else if (dim >= added && equal(size, -1) != false)
      size = Integer::unknown();
  }
  return call.rearrange(self, std::move(shape), [](Index &) {});
}

Datum expand(const Call &call) { return expanded(call, call[1].integers()); }

Datum expandAs(const Call &call) { return expanded(call, call[1].tensor().shape()); }

Datum repeat(const Call &call) {
  const Tensor &self = call[0].tensor();
  Shape shape = call[1].integers();
  int64_t added = std::ssize(shape) - self.rank();
  if (added < 0 || std::ranges::any_of(shape, [](auto &times) { return less(times, 0) == true; }))
    throw Raises{"the shape " + str(self.shape()) + " cannot be repeated " + str(shape) + " times"};
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    Integer &size = shape[added + dim];
    if (!Tensor{Shape{size, self.shape()[dim]}, {}}.countUpTo(INT64_MAX) && size.isConstant() &&
        self.shape()[dim].isConstant())
      throw Undecided{"a size does not fit in 64 bits"};
    size = size * self.shape()[dim];
  }
  return call.rearrange(self, std::move(shape), [&](Index &index) {
    for (int64_t dim = 0; dim < self.rank(); ++dim)
      index[added + dim] %= self.shape()[dim].value();
  });
}

} // namespace

RuleTable reshapeRules() {
  return {
      {"aten._unsafe_view", view},
      {"aten.broadcast_to", expand},
      {"aten.expand", expand},
      {"aten.expand_as", expandAs},
      {"aten.expand_copy", expand},
      {"aten.flatten.using_ints", flatten},
      {"aten.flip", flip},
      {"aten.numpy_T", reverseDims},
      {"aten.permute", permute},
      {"aten.permute_copy", permute},
      {"aten.repeat", repeat},
      {"aten.reshape", view},
      {"aten.reshape_as", viewAs},
      {"aten.squeeze", squeeze},
      {"aten.squeeze.dim", squeeze},
      {"aten.squeeze.dims", squeeze},
      {"aten.squeeze_copy", squeeze},
      {"aten.squeeze_copy.dim", squeeze},
      {"aten.t", reverseDims},
      {"aten.t_copy", reverseDims},
      {"aten.transpose.int", transpose},
      {"aten.transpose_copy.int", transpose},
      {"aten.unflatten.int", unflatten},
      {"aten.unsqueeze", unsqueeze},
      {"aten.unsqueeze_copy", unsqueeze},
      {"aten.view", view},
      {"aten.view_copy", view},
      {"prims.collapse", flatten},
      {"prims.squeeze", squeeze},
  };
}

} // namespace tms
