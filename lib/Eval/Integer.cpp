#include "torch-mlir-static/Eval/Integer.h"

#include <algorithm>

namespace tms {
namespace {

// Larger polynomials become unknown, which keeps the cost of each op bounded.
constexpr size_t maxTerms = 16;
constexpr size_t maxDegree = 8;

int64_t wrappingAdd(int64_t lhs, int64_t rhs) { return uint64_t(lhs) + uint64_t(rhs); }
int64_t wrappingMultiply(int64_t lhs, int64_t rhs) { return uint64_t(lhs) * uint64_t(rhs); }

/// Whether `number` is too small to have wrapped around, so that the order of integers applies.
bool cannotOverflow(const Integer &number) {
  auto isSmall = [](int64_t value) { return -(1ll << 40) < value && value < (1ll << 40); };
  return !number.isUnknown() && isSmall(number.value()) &&
         std::ranges::all_of(number.terms(), [&](const Integer::Term &term) {
           return isSmall(term.coefficient) && std::ranges::all_of(term.factors, &Symbol::isSize);
         });
}

bool growsWithEverySize(const Integer &number) {
  return std::ranges::all_of(number.terms(), [](auto &term) { return term.coefficient > 0; });
}

} // namespace

Integer::Integer(Symbol symbol) : Integer(sum({{{symbol}, 1}}, 0)) {}

Integer Integer::unknown() {
  static const std::vector<Term> none;
  Integer number;
  // Owns nothing, so that threads do not contend for one reference count.
  number.variable = {std::shared_ptr<void>(), &none};
  return number;
}

Integer Integer::sum(std::vector<Term> terms, int64_t offset) {
  std::ranges::sort(terms);
  std::vector<Term> merged;
  for (Term &term : terms) {
    if (term.factors.empty())
      offset = wrappingAdd(offset, term.coefficient);
    else if (!merged.empty() && merged.back().factors == term.factors)
      merged.back().coefficient = wrappingAdd(merged.back().coefficient, term.coefficient);
    else
      merged.push_back(std::move(term));
  }
  std::erase_if(merged, [](const Term &term) { return term.coefficient == 0; });
  if (merged.size() > maxTerms ||
      std::ranges::any_of(merged, [](const Term &term) { return term.factors.size() > maxDegree; }))
    return unknown();
  Integer number(offset);
  if (!merged.empty())
    number.variable = std::make_shared<const std::vector<Term>>(std::move(merged));
  return number;
}

std::span<const Integer::Term> Integer::terms() const {
  return variable ? std::span<const Term>(*variable) : std::span<const Term>();
}

std::optional<Symbol> Integer::asSymbol() const {
  auto all = terms();
  if (offset != 0 || all.size() != 1 || all[0].coefficient != 1 || all[0].factors.size() != 1)
    return std::nullopt;
  return all[0].factors[0];
}

bool Integer::sameAs(const Integer &other) const {
  return offset == other.offset && isConstant() == other.isConstant() &&
         std::ranges::equal(terms(), other.terms());
}

Integer operator+(const Integer &lhs, const Integer &rhs) {
  int64_t offset = wrappingAdd(lhs.offset, rhs.offset);
  if (lhs.isConstant() && rhs.isConstant())
    return offset;
  if (lhs.isUnknown() || rhs.isUnknown())
    return Integer::unknown();
  std::vector<Integer::Term> terms(lhs.terms().begin(), lhs.terms().end());
  terms.insert(terms.end(), rhs.terms().begin(), rhs.terms().end());
  return Integer::sum(std::move(terms), offset);
}

Integer operator*(const Integer &lhs, const Integer &rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return wrappingMultiply(lhs.offset, rhs.offset);
  if (lhs.is(0) || rhs.is(0))
    return 0;
  if (lhs.isUnknown() || rhs.isUnknown())
    return Integer::unknown();
  auto withOffset = [](const Integer &number) {
    std::vector<Integer::Term> terms(number.terms().begin(), number.terms().end());
    terms.push_back({{}, number.offset});
    return terms;
  };
  std::vector<Integer::Term> products, right = withOffset(rhs);
  for (const Integer::Term &a : withOffset(lhs))
    for (const Integer::Term &b : right) {
      products.push_back({{}, wrappingMultiply(a.coefficient, b.coefficient)});
      std::ranges::merge(a.factors, b.factors, std::back_inserter(products.back().factors));
    }
  return Integer::sum(std::move(products), 0);
}

std::optional<Integer> Integer::dividedExactly(const Integer &divisor) const {
  if (divisor.is(1) || divisor.is(-1))
    return *this * divisor;
  if (divisor.is(0))
    return std::nullopt;
  if (isConstant() && divisor.isConstant())
    return offset % divisor.offset ? std::nullopt : std::optional<Integer>(offset / divisor.offset);
  if (!cannotOverflow(*this) || !cannotOverflow(divisor))
    return std::nullopt;

  // Long division, by the term of the highest degree.
  auto leading = [](const Integer &number) {
    if (number.isConstant())
      return Term{{}, number.offset};
    return *std::ranges::max_element(number.terms(), {}, [](const Term &term) {
      return std::pair(term.factors.size(), term.factors);
    });
  };
  Term by = leading(divisor);
  Integer quotient = 0, rest = *this;
  for (size_t step = 0; step <= maxTerms && cannotOverflow(rest); ++step) {
    if (rest.is(0))
      return quotient;
    Term top = leading(rest);
    if (top.coefficient % by.coefficient || !std::ranges::includes(top.factors, by.factors))
      break;
    Term part{{}, top.coefficient / by.coefficient};
    std::ranges::set_difference(top.factors, by.factors, std::back_inserter(part.factors));
    quotient = quotient + sum({part}, 0);
    rest = rest - sum({part}, 0) * divisor;
  }
  return std::nullopt;
}

Integer Integer::substitute(Symbol symbol, const Integer &value) const {
  if (terms().empty())
    return *this;
  Integer total = offset;
  for (const Term &term : terms()) {
    Integer product = term.coefficient;
    for (Symbol factor : term.factors)
      product = product * (factor == symbol ? value : Integer(factor));
    total = total + product;
  }
  return total;
}

std::string Integer::str() const {
  if (isUnknown())
    return "?";
  std::string text;
  for (const Term &term : terms()) {
    text += text.empty() ? "" : " + ";
    text += term.coefficient == 1 ? "" : std::to_string(term.coefficient) + "*";
    for (Symbol factor : term.factors)
      text.append("s").append(std::to_string(factor.id)).append("*");
    text.pop_back();
  }
  if (offset != 0 || text.empty())
    text.append(text.empty() ? "" : " + ").append(std::to_string(offset));
  return text;
}

std::optional<bool> less(const Integer &lhs, const Integer &rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return lhs.value() < rhs.value();
  if (!lhs.isUnknown() && lhs.sameAs(rhs))
    return false;
  if (!cannotOverflow(lhs) || !cannotOverflow(rhs))
    return std::nullopt;
  Integer gap = rhs - lhs;
  if (gap.isUnknown())
    return std::nullopt;
  if (gap.value() > 0 && growsWithEverySize(gap))
    return true;
  if (gap.value() <= 0 && growsWithEverySize(gap * -1))
    return false;
  return std::nullopt;
}

std::optional<bool> equal(const Integer &lhs, const Integer &rhs) {
  if (Integer gap = lhs - rhs; gap.isConstant())
    return gap.is(0);
  if (less(lhs, rhs) == true || less(rhs, lhs) == true)
    return false;
  return std::nullopt;
}

Integer floorDivide(const Integer &lhs, const Integer &rhs) {
  if (auto quotient = lhs.dividedExactly(rhs))
    return *quotient;
  if (!rhs.isConstant())
    return Integer::unknown();
  if (lhs.isConstant())
    return lhs.value() / rhs.value() - ((lhs.value() < 0) != (rhs.value() < 0));
  // (4 * n + 5) // 2 is 2 * n + 5 // 2.
  auto whole = (lhs - lhs.value()).dividedExactly(rhs);
  return whole && cannotOverflow(lhs) ? *whole + floorDivide(lhs.value(), rhs) : Integer::unknown();
}

Integer minimum(const Integer &lhs, const Integer &rhs) {
  return surelyAtMost(lhs, rhs) ? lhs : surelyAtMost(rhs, lhs) ? rhs : Integer::unknown();
}

Integer maximum(const Integer &lhs, const Integer &rhs) {
  return surelyAtMost(lhs, rhs) ? rhs : surelyAtMost(rhs, lhs) ? lhs : Integer::unknown();
}

Integer rangeLength(const Integer &start, const Integer &end, int64_t step) {
  if (start.isConstant() && end.isConstant()) {
    __int128 distance = (__int128(end.value()) - start.value()) * (step < 0 ? -1 : 1);
    __int128 length = distance <= 0 ? 0 : (distance - 1) / (step < 0 ? -__int128(step) : step) + 1;
    return length > INT64_MAX ? Integer::unknown() : Integer(int64_t(length));
  }
  return maximum(floorDivide(start - end, step) * -1, 0);
}

} // namespace tms
