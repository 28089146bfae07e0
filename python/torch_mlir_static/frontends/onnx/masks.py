"""Writes by mask. Exporters scatter to the places of `NonZero`, whose number depends on data."""

import numpy as np
import onnx
from torch_mlir import ir

from torch_mlir_static.frontends.onnx import nodes
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, Values, known
from torch_mlir_static.ir import ops


def _write_by_mask(node: Node) -> Values:
    """ScatterND(x, Transpose(NonZero(mask)), updates) -> Where(mask, updates in place, x)"""
    positions = _made_by(node, 1, "Transpose")
    selection = _made_by(positions, 0, "NonZero")
    rank = len(selection.shape())
    if (
        positions.attributes.get("perm", [1, 0]) != [1, 0]
        or node.attributes.get("reduction", "none") != "none"
        or selection.shape() != node.shape()[:rank]
    ):
        raise UnknownError
    mask = node.emit("Cast", selection.operands[0], to=onnx.TensorProto.BOOL)
    try:
        updates = _repeated_number(node)
    except UnknownError:
        updates = _taken_in_turn(node, mask)
    if trailing := list(range(rank, len(node.shape()))):
        mask = node.emit("Unsqueeze", mask, trailing)
    return [node.emit("Where", mask, updates, node.operands[0])]


def _repeated_number(node: Node) -> ir.Value:
    """For `x[mask] = number`."""
    user, index = node, 2
    while user.tensor(index).count != 1:
        user, index = _made_by(user, index, "Expand", "Reshape"), 0
    return node.emit("Reshape", user.operands[index], [1])


def _taken_in_turn(node: Node, mask: ir.Value) -> ir.Value:
    """For `masked_scatter`, whose updates are as many of a vector's first elements as it needs."""
    cut = _made_by(node, 2, "Slice")
    is_prefix = cut.ints(1) == [0] and (not cut.has(4) or cut.ints(4) == [1])
    if not is_prefix or len(cut.shape()) != 1 or not 0 < cut.tensor(0).count < np.inf:
        raise UnknownError
    ones = node.emit("Reshape", node.emit("Cast", mask, to=onnx.TensorProto.INT64), [-1])
    turns = node.emit("Sub", node.emit("CumSum", ones, 0), 1)
    turns = node.emit("Clip", turns, 0, int(cut.tensor(0).count) - 1)
    taken = node.emit("Gather", cut.operands[0], turns)
    return node.emit("Reshape", taken, node.emit("Shape", mask))


def _made_by(user: Node, index: int, *kinds: str) -> Node:
    op = known(ops.producer(user.operands[index]))
    kind = known(nodes.kind_of(op))
    if kind not in kinds:
        raise UnknownError
    return Node(user.sweep, op, kind, user.sweep.current_opset)


REWRITES = {"ScatterND": _write_by_mask}
