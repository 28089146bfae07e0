// Between the IR's types and constants and the evaluator's data.
#pragma once

#include "torch-mlir-static/Eval/Datum.h"
#include "torch-mlir-static/IR/Builder.h"

namespace tms {

/// What holds for every value of `type`.
Datum describe(Type type);

/// Whether `op` is a `torch.constant.*` or a `torch.vtensor.literal`.
bool isConstantOp(Op op);
/// The value of a constant or of a literal.
Datum readConstant(Op op, int64_t maxElements);

/// What holds for a value of which both `inferred` and its type's description, `declared`, hold.
/// Absent where they contradict each other.
std::optional<Datum> meet(const Datum &inferred, const Datum &declared);

/// The `!torch.vtensor` type that says all of `tensor`. `old` has the dtypes that we do not know.
Type typeOf(const Tensor &tensor, Type old);

/// Whether a value of `type` with this datum can be written as a constant.
bool isConstant(const Datum &datum, Type type);
/// Writes it. The result may have a more precise type.
Value buildConstant(Builder &builder, const Datum &datum, Type type);

} // namespace tms
