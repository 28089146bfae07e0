"""Moves the outermost quantize and dequantize out of a function, so that its ports are int8."""

from collections.abc import Mapping

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.tosa.quantized import codings, reals
from torch_mlir_static.backends.tosa.quantized.reader import IntegerReader
from torch_mlir_static.backends.tosa.quantized.reals import Coded
from torch_mlir_static.ir import labels, ops, signatures
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite.tensor import DTYPE_CODES, as_array, is_float
from torch_mlir_static.support.coding import Coding

SCALE, ZERO_POINT = "torch_static.scale", "torch_static.zero_point"

_UNUSED = Coding(1.0, 0)
"""Any coding serves for an input that nothing reads."""


def open_inputs(function: ir.Operation, count: int, reader: IntegerReader) -> dict[int, Coding]:
    """Make int8 each of the first `count` arguments that has one coding. Gives those, by place."""
    found = {}
    for place, argument in enumerate(function.regions[0].blocks[0].arguments[:count]):
        type = TensorType.of(argument)
        if type is None or not type.is_static or not (coding := _input_coding(argument)):
            continue
        found[place], dtype = coding, type.dtype or ""
        uses = [(use.owner.operation, use.operand_number) for use in argument.uses]
        argument.set_type(TensorType(type.shape, "si8").to_ir(function.context))
        # It stands for the source's input, until the rules have taken all of its users.
        options = DTYPE_CODES[dtype], False, False, None
        stand_in = Builder(reader.ops[0]).op("aten.to.dtype", type, argument, *options)
        for user, index in uses:
            user.operands[index] = stand_in
        codes = reader.enter(argument)
        reader.stand_ins.append(stand_in)
        reader.known[stand_in] = (
            Coded.of(codes, coding)
            if is_float(dtype)
            else Coded.of_integers(codes, as_array(0, dtype).dtype, coding)
        )
    return found


def _input_coding(argument: ir.Value) -> Coding | None:
    """An input that is made of codes already has the coding of its first dequantize."""
    if is_float(codings.dtype_of(argument)):
        return codings.ahead(argument) if any(True for _ in argument.uses) else _UNUSED
    readers = [op for op in codings.ends(argument) if ops.name_of(op) in codings.DEQUANTIZE]
    return codings.coding_of(readers[-1]) if readers else None


def output_codings(function: ir.Operation, count: int, reader: IntegerReader) -> dict[int, Coding]:
    """By place, the codings of those among the first `count` results that are quantized."""
    results = (reader.known.get(value) for value in list(ops.terminator(function).operands)[:count])
    return {
        place: x.coding
        for place, x in enumerate(results)
        if isinstance(x, Coded)
        and (x.table.dtype.kind == "f" or x.table.dtype.name in ("int8", "uint8"))
        and x.coding != Coding.of_integers(x.table.dtype)
        and reals.lies_on(x, x.grid)
    }


def open_outputs(
    function: ir.Operation, found: Mapping[int, Coding], reader: IntegerReader
) -> None:
    end = ops.terminator(function)
    for place in found:
        x = reader.known[end.operands[place]]
        assert isinstance(x, Coded)
        end.operands[place] = reader.leave(x.encode(x.grid), TensorType(x.shape, "si8"))
    signatures.match_body(function)


def annotate(function: ir.Operation, side: str, found: Mapping[int, Coding]) -> None:
    """Write the codings into the attributes of the "inputs" or the "outputs"."""
    with function.context, function.location:
        labels.annotate(function, side, {place: _attributes(c) for place, c in found.items()})


def _attributes(coding: Coding) -> dict[str, ir.Attribute]:
    is_single = float(np.float32(coding.scale)) == coding.scale
    return {
        SCALE: (ir.FloatAttr.get_f32 if is_single else ir.FloatAttr.get_f64)(coding.scale),
        ZERO_POINT: ir.IntegerAttr.get(ir.IntegerType.get_signless(32), coding.zero_point),
    }
