"""The arguments and results of a compiled function, with their names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.program import Entry, Port
from torch_mlir_static.run.signature import Signature, Slot
from torch_mlir_static.support.coding import Coding


def ports_of(entry: Entry, function: ir.Operation) -> tuple[tuple[Port, ...], tuple[Port, ...]]:
    """The arguments and the results of `function`, with the types that it has now."""
    signature = Signature.of_function(function)
    arguments, results = entry.port_names(function)
    dtypes = [Port("", None, dtype) for dtype in entry.result_dtypes]
    return (
        _ports(arguments, signature.arguments, entry.inputs, entry.input_codings),
        _ports(results, signature.results, dtypes, entry.output_codings),
    )


def _ports(
    names: Sequence[str],
    slots: Sequence[Slot],
    sources: Sequence[Port],
    codings: Mapping[int, Coding],
) -> tuple[Port, ...]:
    ports = [
        Port(name, slot.shape, _dtype(slot), is_tensor=slot.is_tensor)
        for name, slot in zip(names, slots, strict=True)
    ]
    for place, (port, source) in enumerate(zip(ports, sources, strict=False)):
        is_unsigned = source.dtype == f"u{port.dtype}"  # A back end's integers have no sign.
        dtype = source.dtype if is_unsigned else port.dtype
        ports[place] = replace(port, dtype=dtype, dim_names=source.dim_names)
    for place, coding in codings.items():
        ports[place] = replace(
            ports[place], dtype="int8", scale=coding.scale, zero_point=coding.zero_point
        )
    return tuple(ports)


def _dtype(slot: Slot) -> str | None:
    try:
        return slot.dtype.name
    except InputError:  # NumPy has no such type.
        return None
