"""Writes the source's names for inputs, outputs and weights into a converted module."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops
from torch_mlir_static.program import Program

NAME = "torch_static.name"
"""The attribute of a constant that is a weight."""


def name_ports(program: Program) -> None:
    """`tf.entry_function` is a list with commas, so `,` in a name is `%2C`, and `%` is `%25`."""

    def listed(names: Iterable[str]) -> ir.Attribute:
        return ir.StringAttr.get(",".join(n.replace("%", "%25").replace(",", "%2C") for n in names))

    for entry in program.entries:
        function = program.function(entry)
        inputs, outputs = entry.port_names(function)
        with function.context:
            names = {"inputs": listed(inputs), "outputs": listed(outputs)}
            function.attributes["tf.entry_function"] = ir.DictAttr.get(names)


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
    return count, np.sort(np.array(array).reshape(-1).view(f"V{array.itemsize}")).tobytes()
