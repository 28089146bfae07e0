"""Writes by mask. Exporters scatter to the places of `NonZero`, whose number depends on data."""

import math

from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.rewrite import DeclinedError, Node, rule


@rule("ScatterND", "onnx")
def write_by_mask(node: Node[Value], x: Value, places: Value, updates: Value) -> Value:
    """ScatterND(x, Transpose(NonZero(mask)), updates) -> Where(mask, updates in place, x)"""
    transpose = places.made_by("Transpose")
    chosen = transpose.operands[0].made_by("NonZero").operands[0]
    if (
        transpose.attributes.get("perm", [1, 0]) != [1, 0]
        or node.attributes.get("reduction", "none") != "none"
        or chosen.shape != x.shape[: chosen.rank]
    ):
        node.decline("it is no plain write by a mask of the leading dims")
    mask: Value = chosen.to("i1")
    try:
        updates = _repeated_number(updates)
    except DeclinedError:
        updates = _taken_in_turn(updates, mask)
    if trailing := list(range(mask.rank, x.rank)):
        mask = mask.op("Unsqueeze", trailing)
    return mask.op("Where", updates, x)


def _repeated_number(updates: Value) -> Value:
    """For `x[mask] = number`."""
    while updates.tensor.count != 1:
        updates = updates.made_by("Expand", "Reshape").operands[0]
    return updates.op("Reshape", [1])


def _taken_in_turn(updates: Value, mask: Value) -> Value:
    """For `masked_scatter`, whose updates are as many of a vector's first elements as it needs."""
    source, starts, *rest = updates.made_by("Slice").operands
    is_prefix = starts.ints == [0] and all(not steps or steps.ints == [1] for steps in rest[2:])
    if not is_prefix or source.rank != 1 or not 0 < source.tensor.count < math.inf:
        raise DeclinedError("its updates are not the start of a vector of known length")
    turns = mask.to("si64").op("Reshape", [-1]).op("CumSum", 0).op("Sub", 1)
    taken: Value = source.op("Gather", turns.op("Clip", 0, int(source.tensor.count) - 1))
    return taken.op("Reshape", mask.op("Shape"))
