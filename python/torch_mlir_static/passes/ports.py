"""The last changes to an entry point's signature, and what a caller must know of it."""

from torch_mlir_static.guards.derived import bound_guards
from torch_mlir_static.ir.types import NUMPY_NAMES, TensorType
from torch_mlir_static.passes import weights
from torch_mlir_static.program import Pass, Program


def _settle_ports(program: Program) -> None:
    """Make external weights the last arguments, guard the bounds, and note the result types"""
    for entry in program.entries:
        function = program.function(entry)
        if entry.weights:
            weights.put_last(entry, function)
        entry.guards = entry.guards.extended(bound_guards(entry.guards, entry.inputs, entry.bounds))
        types = map(TensorType.of, function.attributes["function_type"].value.results)
        names = [NUMPY_NAMES.get(type.dtype or "") if type else None for type in types]
        entry.result_dtypes = tuple(entry.byte_outputs.get(n, name) for n, name in enumerate(names))


SETTLE_PORTS = Pass("settle-ports", _settle_ports, "resolving shapes")
