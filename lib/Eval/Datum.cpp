#include "torch-mlir-static/Eval/Datum.h"

#include <algorithm>

namespace tms {
namespace {

template <class Content>
Content &require(Content *content) {
  if (!content)
    throw Undecided{"an operand is not known, or is not of the kind that the op takes"};
  return *content;
}

bool same(const std::optional<Shape> &lhs, const std::optional<Shape> &rhs) {
  return lhs && rhs ? std::ranges::equal(*lhs, *rhs, std::mem_fn(&Integer::sameAs)) : !lhs && !rhs;
}

Number joinNumbers(const Number &lhs, const Number &rhs) {
  return lhs.sameAs(rhs) ? lhs : lhs.kind() == rhs.kind() ? Number::unknown(lhs.kind()) : Number();
}

Tensor joinTensors(const Tensor &lhs, const Tensor &rhs) {
  Tensor joined;
  if (lhs.knownDType == rhs.knownDType)
    joined.knownDType = lhs.knownDType;
  if (!lhs.knownShape || !rhs.knownShape || lhs.rank() != rhs.rank())
    return joined;
  Shape &shape = joined.knownShape.emplace();
  for (int64_t dim = 0; dim < lhs.rank(); ++dim)
    shape.push_back(joinNumbers(lhs.shape()[dim], rhs.shape()[dim]).integer());
  if (joined.knownDType && joined.isStatic() && lhs.elements.exist() && rhs.elements.exist()) {
    std::vector<Number> numbers(
        std::max(lhs.elements.stored().size(), rhs.elements.stored().size()));
    for (size_t index = 0; index < numbers.size(); ++index)
      numbers[index] = joinNumbers(lhs.elements[index], rhs.elements[index]);
    joined.elements = Elements(std::move(numbers));
  }
  return joined;
}

} // namespace

const Tensor *Datum::ifTensor() const {
  auto *tensor = std::get_if<std::shared_ptr<const Tensor>>(&content);
  return tensor ? tensor->get() : nullptr;
}

List *Datum::ifList() const {
  auto *list = std::get_if<std::shared_ptr<List>>(&content);
  return list ? list->get() : nullptr;
}

const Number &Datum::number() const { return require(ifNumber()); }
std::string_view Datum::text() const { return require(ifText()); }
const Tensor &Datum::tensor() const { return require(ifTensor()); }
List &Datum::list() const { return require(ifList()); }

const Integer &Datum::integer() const {
  return require(number().kind() <= Number::Kind::Int ? &number().integer() : nullptr);
}

int64_t Datum::constant() const {
  return require(integer().isConstant() ? &integer() : nullptr).value();
}

bool Datum::flag() const { return constant() != 0; }

Shape Datum::integers() const {
  Shape integers;
  for (const Datum &element : list())
    integers.push_back(element.integer());
  return integers;
}

Sizes Datum::constants() const {
  Sizes constants;
  for (const Datum &element : list())
    constants.push_back(element.constant());
  return constants;
}

bool Datum::sameAs(const Datum &other) const {
  if (content.index() != other.content.index())
    return false;
  if (ifNumber())
    return number().sameAs(other.number());
  if (ifText())
    return text() == other.text();
  if (ifList())
    return std::ranges::equal(list(), other.list(), std::mem_fn(&Datum::sameAs));
  if (const Tensor *lhs = ifTensor(), *rhs = other.ifTensor(); lhs != rhs)
    return lhs->knownDType == rhs->knownDType && same(lhs->knownShape, rhs->knownShape) &&
           lhs->elements.sameAs(rhs->elements);
  return true;
}

Datum join(const Datum &lhs, const Datum &rhs) {
  if (lhs.sameAs(rhs))
    return lhs;
  if (lhs.ifNumber() && rhs.ifNumber())
    return joinNumbers(lhs.number(), rhs.number());
  if (lhs.ifTensor() && rhs.ifTensor())
    return joinTensors(lhs.tensor(), rhs.tensor());
  if (!lhs.ifList() || !rhs.ifList() || lhs.list().size() != rhs.list().size())
    return {};
  List joined;
  std::ranges::transform(lhs.list(), rhs.list(), std::back_inserter(joined), join);
  return joined;
}

} // namespace tms
