// Writes what inference has found into the IR: constants and types. Each gives whether it did.
#pragma once

#include "torch-mlir-static/Shapes/Inference.h"

namespace tms {

/// Gives `op` a constant for each operand whose value is known, and bypasses needless casts.
bool foldOperands(Op op, Inference &inference);

/// Gives the results of `op`, and what a branch or a loop passes around, their precise types.
bool refineTypes(Op op, Inference &inference);

} // namespace tms
