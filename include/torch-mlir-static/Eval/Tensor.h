// What is known of a tensor: perhaps its shape, its dtype and its elements.
#pragma once

#include "torch-mlir-static/Eval/Number.h"

#include <functional>

namespace tms {

using Shape = std::vector<Integer>;
using Sizes = std::vector<int64_t>;

/// The elements of a tensor in row-major order, or the one element of a splat. Cheap to copy.
class Elements {
public:
  /// Nothing is known.
  Elements() = default;
  explicit Elements(std::vector<Number> numbers);
  /// Elements that are read on first use, since most weights never are. `read` may give none.
  static Elements deferred(std::function<std::vector<Number>()> read);

  bool exist() const { return storage != nullptr; }
  bool isDeferred() const { return storage && storage->read; }
  bool isSplat() const { return stored().size() == 1; }
  bool areConstant() const;
  /// Unknown where nothing is known.
  const Number &operator[](size_t index) const;
  std::span<const Number> stored() const;
  bool sameAs(const Elements &other) const;

private:
  struct Storage {
    std::vector<Number> numbers;
    std::function<std::vector<Number>()> read;
  };

  std::shared_ptr<Storage> storage;
};

struct Tensor {
  std::optional<Shape> knownShape;
  std::optional<DType> knownDType;
  Elements elements = {};

  /// These four are undecided where the answer is not known.
  const Shape &shape() const;
  int64_t rank() const { return shape().size(); }
  DType dtype() const;
  Sizes sizes() const;

  bool isStatic() const;
  bool isConstant() const;
  /// The number of elements, where it is constant and at most `limit`.
  std::optional<int64_t> countUpTo(int64_t limit) const;
};

Integer product(std::span<const Integer> factors);
std::string str(const Shape &shape);
/// The shape that two broadcast to.
Shape broadcast(const Shape &lhs, const Shape &rhs);
/// `dim` counted from the front. A 0-d tensor takes the dims that a 1-d one does.
int64_t normalizeDim(int64_t dim, int64_t rank);

/// A position in a tensor.
using Index = std::vector<int64_t>;

/// Calls `visit` for each position, in row-major order.
void forEachIndex(const Sizes &sizes, const std::function<void(const Index &)> &visit);
/// The element of a static tensor at `index`, which may be a position in a broadcast of it.
const Number &elementAt(const Tensor &tensor, const Index &index);

} // namespace tms
