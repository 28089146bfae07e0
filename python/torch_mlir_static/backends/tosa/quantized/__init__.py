"""Lowers what lies between dequantize and quantize ops to integer TOSA.

`reader` walks over a function and asks the rules what each tensor is in integers (`reals`). A
quantize op whose codes are then known is replaced, and the float ops before it lose their use.
"""

from torch_mlir import ir

from torch_mlir_static.backends import legalize, named
from torch_mlir_static.backends.rules import (
    convolutions,
    interpolation,
    matrices,
    pads,
    pools,
    views,
)
from torch_mlir_static.backends.tosa.quantized import codings, leftovers, ports
from torch_mlir_static.backends.tosa.quantized.reader import IntegerReader
from torch_mlir_static.backends.tosa.windows import MAX_WINDOW
from torch_mlir_static.ir import ops, pass_runner
from torch_mlir_static.program import Entry, Program
from torch_mlir_static.rewrite import Rules

_SIMPLER = (
    convolutions.untranspose.given(dilates=False, max_rank=2, max_extent=MAX_WINDOW),
    interpolation.interpolate,
    matrices.norm,
    pads.constant_pad,
    pads.named_pad,
    pads.pad,
    pools.avg_pool.given(max_rank=2, max_extent=MAX_WINDOW),
    pools.max_pool.given(dilates=False, max_rank=2, max_extent=MAX_WINDOW),
    views.diagonal,
)
"""With the rules that stand in for decompositions, these leave only ops with a rule here."""


def lower(program: Program, allows_float: bool) -> None:
    """Without floats the ports become int8, and what is left in float is a `LoweringError`."""
    module, backend = program.module, named(program.target)
    kept = [rule for rule in backend.rules if rule.keep and "upsample" not in rule.name]
    legalize.partly(module, backend, Rules(*kept, interpolation.upsample, *_SIMPLER))
    # A pass loads the dialects that it emits, and the bindings have no other way to load `torch_c`.
    empty = ir.Module.create(module.operation.location)
    pass_runner.run(empty, "func.func(convert-torch-to-tosa)", "loading TOSA")
    for entry in program.entries:
        _lower(program, entry, program.function(entry), allows_float)


def _lower(program: Program, entry: Entry, function: ir.Operation, allows_float: bool) -> None:
    reader = IntegerReader(function, {value: name for name, value in program.weights.items()})
    inputs, outputs = entry.own_counts(function)
    if not allows_float:
        entry.input_codings = ports.open_inputs(function, inputs, reader)
    reader.run(program.target)
    found = ports.output_codings(function, outputs, reader)
    floats = list(ops.terminator(function).operands)
    entry.output_steps = {
        place: 1.0 if codings.dtype_of(floats[place]) in codings.BYTES else coding.scale
        for place, coding in found.items()
    }
    if not allows_float:
        entry.output_codings = found
        ports.open_outputs(function, found, reader)
        ports.annotate(function, "inputs", entry.input_codings)
        ports.annotate(function, "outputs", found)
    for old, new in (reader.codes | (reader.sums if allows_float else {})).items():
        old.replace_all_uses_with(new)
    reader.sweep(function)
    if not allows_float:
        leftovers.refuse(function, reader, program.target)
