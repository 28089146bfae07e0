// Switches for debugging: which rewrites are off, and who hears why one did not apply.
#pragma once

#include "torch-mlir-static/IR/Core.h"

#include <set>

namespace tms {

/// The fold of `aten.add.int` is called `fold.aten.add.int`.
inline std::string foldName(std::string_view op) { return std::string("fold.").append(op); }

struct Switches {
  /// The names of the patterns and folds that must not run.
  std::set<std::string, std::less<>> disabled;
  /// If set, it hears of each one that is tried, with the reason, or with null if it applied.
  std::function<void(const std::string &name, Op op, const char *failure)> listener;

  bool allowFold(Op op) const {
    return disabled.empty() || !disabled.contains(foldName(op.name()));
  }
};

} // namespace tms
