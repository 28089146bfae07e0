"""Says which op keeps a function from being all integer."""

from torch_mlir import ir

from torch_mlir_static.backends import origins
from torch_mlir_static.backends.rules.quantization import is_conversion
from torch_mlir_static.backends.tosa.quantized import codings
from torch_mlir_static.backends.tosa.quantized.reader import RULES, IntegerReader
from torch_mlir_static.backends.tosa.quantized.reals import Constant
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import ops
from torch_mlir_static.program import Target
from torch_mlir_static.rewrite.tensor import is_float

_UNROUNDED = "no quantize follows it"
_ADVICE = (
    "Quantize the operands and the result of that op too, or compile for tosa-1.0, which keeps "
    "such parts in float."
)


def refuse(function: ir.Operation, reader: IntegerReader, target: Target) -> None:
    """Raise `LoweringError` if the swept `function` still computes in float."""
    left = [op for op in ops.walk(function)[1:] if _needs_float(op, reader)]
    if not left:
        return
    # What moves or converts values is in float only for the sake of another op.
    computing = [op for op in left if not _only_serves(op)]
    first = (computing or [op for op in left if op in reader.declined] or left)[0]
    cause = next((op for op in computing if op.results[0] not in reader.known), first)
    if cause.results and cause.results[0] in reader.known:
        later = left[left.index(cause) :]
        failed = (op for op in later if is_conversion(op) and op in reader.declined)
        reason = next((reader.declined[op] for op in failed), _UNROUNDED)
    elif cause.name == "func.return" or RULES.for_op(ops.name_of(cause)):
        reason = reader.declined.get(cause, "it is not quantized")
    else:
        reason = "it has no integer form"
    if (blocker := origins.source_of(cause)) != origins.source_of(first):
        reason = f"no quantize comes between it and {blocker}, where {reason}"
    raise LoweringError(
        f"{target} has only integers, but {origins.source_of(first)} is left in float: {reason}.\n"
        + _ADVICE
    )


def _needs_float(op: ir.Operation, reader: IntegerReader) -> bool:
    is_constant = any(isinstance(reader.known.get(result), Constant) for result in op.results)
    if is_constant or op.name == "torch.vtensor.literal" or {*op.results} & {*reader.stand_ins}:
        return False
    values = [*op.operands, *op.results]
    return any(is_float(codings.dtype_of(v)) or v in reader.stand_ins for v in values)


def _only_serves(op: ir.Operation) -> bool:
    name = ops.name_of(op)
    is_glue = name in ("prim.ListConstruct", "func.return") or not op.results
    return is_glue or name in codings.MOVES or is_conversion(op)
