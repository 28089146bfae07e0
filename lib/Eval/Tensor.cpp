#include "torch-mlir-static/Eval/Tensor.h"

#include <algorithm>

namespace tms {

Elements::Elements(std::vector<Number> numbers) {
  if (!numbers.empty() && std::ranges::all_of(numbers, [&](const Number &number) {
        return number.sameAs(numbers[0]);
      })) {
    if (numbers[0].isUnknown())
      return;
    numbers = {numbers[0]};
  }
  storage = std::make_shared<Storage>(Storage{std::move(numbers), nullptr});
}

Elements Elements::deferred(std::function<std::vector<Number>()> read) {
  Elements elements;
  elements.storage = std::make_shared<Storage>(Storage{{}, std::move(read)});
  return elements;
}

std::span<const Number> Elements::stored() const {
  if (!storage)
    return {};
  if (auto read = std::exchange(storage->read, nullptr))
    storage->numbers = read();
  return storage->numbers;
}

bool Elements::areConstant() const {
  return !stored().empty() && std::ranges::all_of(stored(), &Number::isConstant);
}

const Number &Elements::operator[](size_t index) const {
  static const Number unknown;
  auto numbers = stored();
  return numbers.size() == 1 ? numbers[0] : index < numbers.size() ? numbers[index] : unknown;
}

bool Elements::sameAs(const Elements &other) const {
  return storage == other.storage ||
         std::ranges::equal(stored(), other.stored(), std::mem_fn(&Number::sameAs));
}

const Shape &Tensor::shape() const {
  if (!knownShape)
    throw Undecided{"the rank of a tensor is not known"};
  return *knownShape;
}

DType Tensor::dtype() const {
  if (!knownDType)
    throw Undecided{"a dtype is not one that the evaluator knows"};
  return *knownDType;
}

Sizes Tensor::sizes() const {
  if (!isStatic())
    throw Undecided{"a shape is dynamic"};
  Sizes sizes;
  for (const Integer &size : *knownShape)
    sizes.push_back(size.value());
  return sizes;
}

bool Tensor::isStatic() const {
  return knownShape && std::ranges::all_of(*knownShape, &Integer::isConstant);
}

bool Tensor::isConstant() const {
  return elements.exist() && knownDType && isStatic() && (countUpTo(0) || elements.areConstant());
}

std::optional<int64_t> Tensor::countUpTo(int64_t limit) const {
  if (!isStatic())
    return std::nullopt;
  if (std::ranges::any_of(*knownShape, [](const Integer &size) { return size.is(0); }))
    return 0;
  int64_t count = 1;
  for (const Integer &size : *knownShape)
    if (__builtin_mul_overflow(count, size.value(), &count))
      return std::nullopt;
  return 0 <= count && count <= limit ? std::optional(count) : std::nullopt;
}

Integer product(std::span<const Integer> factors) {
  Integer total = 1;
  for (const Integer &factor : factors)
    total = total * factor;
  return total;
}

std::string str(const Shape &shape) {
  std::string text = "[";
  for (const Integer &size : shape)
    text.append(text.size() > 1 ? "," : "").append(size.isConstant() ? size.str() : "?");
  return text + "]";
}

Shape broadcast(const Shape &lhs, const Shape &rhs) {
  const Shape &shorter = lhs.size() < rhs.size() ? lhs : rhs;
  Shape result = lhs.size() < rhs.size() ? rhs : lhs;
  auto size = result.end() - shorter.size();
  for (const Integer &other : shorter) {
    if (other.is(1) || surelyEqual(*size, other)) {
      // Stays as it is.
    } else if (size->is(1) || (other.isConstant() && !size->isConstant())) {
      *size = other;
    } else if (other.isConstant()) {
      throw Raises{"the shapes " + str(lhs) + " and " + str(rhs) + " do not broadcast"};
    } else if (!size->isConstant()) {
      *size = Integer::unknown();
    }
    ++size;
  }
  return result;
}

int64_t normalizeDim(int64_t dim, int64_t rank) {
  int64_t count = std::max<int64_t>(rank, 1);
  if (dim < -count || dim >= count)
    throw Raises{"a tensor of rank " + std::to_string(rank) + " has no dim " + std::to_string(dim)};
  return dim < 0 ? dim + count : dim;
}

void forEachIndex(const Sizes &sizes, const std::function<void(const Index &)> &visit) {
  if (std::ranges::count(sizes, 0))
    return;
  Index index(sizes.size());
  for (;;) {
    visit(index);
    size_t dim = sizes.size();
    for (; dim > 0 && ++index[dim - 1] == sizes[dim - 1]; --dim)
      index[dim - 1] = 0;
    if (dim == 0)
      return;
  }
}

const Number &elementAt(const Tensor &tensor, const Index &index) {
  if (tensor.elements.stored().size() <= 1)
    return tensor.elements[0];
  auto position = index.end() - tensor.rank();
  int64_t flat = 0;
  for (const Integer &size : tensor.shape()) {
    flat = flat * size.value() + (size.is(1) ? 0 : *position);
    ++position;
  }
  return tensor.elements[flat];
}

} // namespace tms
