"""Writes the source's names for inputs, outputs and weights into a converted module."""

import math
from collections.abc import Hashable

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import labels, literals, ops
from torch_mlir_static.program import Program

NAME = "torch_static.name"
"""The attribute of a constant that is a weight."""


def name_ports(program: Program) -> None:
    """In each argument's location; beyond the torch dialect, in `tf.entry_function` too."""
    for entry in program.entries:
        function = program.function(entry)
        inputs, outputs = entry.port_names(function)
        if program.target.converts:
            labels.list_names(function, inputs, outputs)
        for argument, name in zip(function.regions[0].blocks[0].arguments, inputs, strict=True):
            argument.set_location(ir.Location.name(name, argument.location, function.context))


def name_weights(program: Program) -> None:
    """Name each constant that holds the elements of a weight, in whatever layout.

    A large weight is a resource, which keeps its identity through all passes. A small one may have
    been transposed or reshaped by a fold, so it is known by its elements.
    """
    names: dict[Hashable, str] = {}
    for name, value in program.weights.items():
        names.setdefault(_identity(value), name)
    counts = {math.prod(value.type.shape) for value in program.weights.values()}
    for op in ops.walk(program.module) if names else ():
        value = literals.attribute_of(op)
        is_likely = value is not None and math.prod(value.type.shape) in counts
        if is_likely and (found := names.get(_identity(value))):
            op.attributes[NAME] = ir.StringAttr.get(found, op.context)


def _identity(value: ir.Attribute) -> Hashable:
    count = math.prod(value.type.shape)
    if count > literals.MAX_DENSE_ELEMENTS:
        return value if isinstance(value, ir.DenseElementsAttr) else str(value).rpartition(" : ")[0]
    array = literals.to_array(value)
    if array is None:
        return str(value)
    return count, np.sort(np.array(array).reshape(-1).view(f"u{min(array.itemsize, 8)}")).tobytes()
