// Integers that may be partly known.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tms {

/// Stands for one integer that is only known at run time.
struct Symbol {
  int32_t id;
  /// A size is never negative, and sums and products of sizes do not overflow.
  bool isSize;

  auto operator<=>(const Symbol &) const = default;
};

/// A constant, a polynomial in symbols, or unknown. Arithmetic wraps around, as int64 does.
class Integer {
public:
  struct Term {
    std::vector<Symbol> factors;
    int64_t coefficient;

    auto operator<=>(const Term &) const = default;
  };

  Integer(int64_t value = 0) : offset(value) {}
  explicit Integer(Symbol symbol);
  /// An integer without a name, which is not even known to equal itself.
  static Integer unknown();

  bool isConstant() const { return !variable; }
  bool isUnknown() const { return variable && variable->empty(); }
  bool is(int64_t wanted) const { return isConstant() && offset == wanted; }
  /// The value of a constant, or the constant term of a polynomial.
  int64_t value() const { return offset; }
  std::span<const Term> terms() const;
  std::optional<Symbol> asSymbol() const;

  /// Whether both are written alike. Unlike `equal`, this holds for two unknowns.
  bool sameAs(const Integer &other) const;
  /// The quotient, where the remainder is zero for all values of the symbols.
  std::optional<Integer> dividedExactly(const Integer &divisor) const;
  Integer substitute(Symbol symbol, const Integer &value) const;
  std::string str() const;

  friend Integer operator+(const Integer &lhs, const Integer &rhs);
  friend Integer operator*(const Integer &lhs, const Integer &rhs);
  friend Integer operator-(const Integer &lhs, const Integer &rhs) { return lhs + rhs * -1; }

private:
  static Integer sum(std::vector<Term> terms, int64_t offset);

  int64_t offset = 0;
  /// Null for a constant, empty for an unknown, and else sorted.
  std::shared_ptr<const std::vector<Term>> variable;
};

/// These give no answer where it depends on the symbols.
std::optional<bool> equal(const Integer &lhs, const Integer &rhs);
std::optional<bool> less(const Integer &lhs, const Integer &rhs);

inline bool surelyEqual(const Integer &lhs, const Integer &rhs) { return equal(lhs, rhs) == true; }
inline bool surelyAtMost(const Integer &lhs, const Integer &rhs) { return less(rhs, lhs) == false; }

/// Rounds down, as Python's `//` does. `rhs` is not the constant 0.
Integer floorDivide(const Integer &lhs, const Integer &rhs);
Integer minimum(const Integer &lhs, const Integer &rhs);
Integer maximum(const Integer &lhs, const Integer &rhs);
/// The length of `range(start, end, step)`, for a step other than 0.
Integer rangeLength(const Integer &start, const Integer &end, int64_t step);

} // namespace tms
