"""No op of TOSA shows the sign of a NaN, so a module that would read one refuses it in a call."""

from torch_mlir import ir

from torch_mlir_static.guards.derived import nan_sign_guards
from torch_mlir_static.ir import ops
from torch_mlir_static.program import Program

_COPY_SIGN = "torch.aten.copysign.Tensor"


def guard_inputs(program: Program) -> None:
    """Only the inputs count: PyTorch itself leaves the sign of a NaN that it computes open."""
    readers = ops.find(program.resolved or program.module, "torch.aten.signbit", _COPY_SIGN)
    sources = ops.ancestors([op.operands[-1] for op in readers])
    positions = {ir.BlockArgument(x).arg_number for x in sources if ops.producer(x) is None}
    for entry in program.entries if positions else ():
        entry.guards = entry.guards.extended(nan_sign_guards(entry.guards, positions))
