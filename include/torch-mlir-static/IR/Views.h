// The ops whose result may share the memory of their first operand. `views.py` reads this too.
#pragma once

#include <span>
#include <string_view>

namespace tms {

enum class ViewKind {
  /// The result is the operand's elements, in their order.
  InOrder,
  /// The result is some of the operand's elements, each at most once.
  Picked,
  /// As `InOrder` if it keeps the shape, and otherwise it repeats elements.
  Expansion,
  /// A copy if it changes the dtype.
  Cast,
  /// As `InOrder` unless the strides forbid it.
  Reshape,
  /// Nothing more is known.
  Other,
};

struct View {
  std::string_view op;
  ViewKind kind;
  /// Whether torch-mlir gives the op value semantics, though it may return its operand.
  bool isTakenForCopy = false;
};

std::span<const View> views();

} // namespace tms
