// What is known of any value of a program.
#pragma once

#include "torch-mlir-static/Eval/Tensor.h"

#include <variant>

namespace tms {

class Datum;

/// A list or a tuple.
using List = std::vector<Datum>;

/// Unknown, None, a number, a string, a list or a tensor. Cheap to copy.
class Datum {
public:
  struct None {};

  Datum() = default;
  Datum(None none) : content(none) {}
  Datum(Number number) : content(std::move(number)) {}
  Datum(Integer integer) : content(Number(std::move(integer))) {}
  Datum(std::string_view text) : content(text) {}
  Datum(List list) : content(std::make_shared<List>(std::move(list))) {}
  Datum(Tensor tensor) : content(std::make_shared<const Tensor>(std::move(tensor))) {}

  bool isUnknown() const { return content.index() == 0; }
  bool isNone() const { return std::holds_alternative<None>(content); }

  /// These give null for another kind.
  const Number *ifNumber() const { return std::get_if<Number>(&content); }
  const std::string_view *ifText() const { return std::get_if<std::string_view>(&content); }
  const Tensor *ifTensor() const;
  /// Copies of a datum share one list, as Python's references do.
  List *ifList() const;

  /// These are undecided for another kind.
  const Number &number() const;
  const Integer &integer() const;
  int64_t constant() const;
  bool flag() const;
  std::string_view text() const;
  const Tensor &tensor() const;
  List &list() const;
  Shape integers() const;
  Sizes constants() const;

  bool sameAs(const Datum &other) const;

private:
  // Text belongs to the MLIR context, which outlives every datum.
  std::variant<std::monostate, None, Number, std::string_view, std::shared_ptr<List>,
               std::shared_ptr<const Tensor>>
      content;
};

inline List listOf(const Shape &integers) { return {integers.begin(), integers.end()}; }

/// What holds for a value that is either `lhs` or `rhs`.
Datum join(const Datum &lhs, const Datum &rhs);

} // namespace tms
