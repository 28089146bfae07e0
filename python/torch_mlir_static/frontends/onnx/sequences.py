"""Sequences of known length, which become the tensors that they hold."""

from __future__ import annotations

from collections.abc import Callable

from torch_mlir_static.frontends.onnx import control_flow, rewrites
from torch_mlir_static.frontends.onnx.facts import Items
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, Values


def built_by(node: Node) -> Items:
    """The sequence that `node` gives. Raises `UnknownError` for any other operator."""
    if node.kind in ("SequenceEmpty", "SequenceConstruct"):
        return Items(tuple(node.operands))
    if node.kind == "SequenceInsert":
        items = node.items()
        at = _position(node, 2, len(items), len(items)) if node.has(2) else len(items)
        return Items((*items[:at], node.operands[1], *items[at:]))
    if node.kind == "SequenceErase":
        items = node.items()
        at = _position(node, 1, len(items), len(items) - 1) if node.has(1) else len(items) - 1
        return Items(items[:at] + items[at + 1 :])
    raise UnknownError


def _position(node: Node, index: int, length: int, last: int) -> int:
    position = node.scalar(index)
    if not isinstance(position, int):
        raise UnknownError
    if not -length <= position <= last:
        node.reject(f"position {position} is outside a sequence of length {length}")
    return position + length if position < 0 else position


def _at(node: Node) -> Values:
    items = node.items()
    return [items[_position(node, 1, len(items), len(items) - 1)]]


def _concat(node: Node) -> Values:
    items, axis = node.items(), node.attribute("axis")
    if not items:
        node.reject("its sequence is empty")
    if node.attributes.get("new_axis"):
        return [control_flow.stack(node, items, axis)]
    return [node.emit("Concat", *items, axis=axis)]


def _split(node: Node) -> Values:
    axis = node.axis(node.attributes.get("axis", 0), len(node.shape()))
    if node.has(1) and node.shape(1):
        return [node.emit("SequenceConstruct", *rewrites.split(node, node.ints(1)))]
    size, length = node.shape()[axis], node.ints(1)[0] if node.has(1) else 1
    if length < 1:
        node.reject(f"it asks for pieces of length {length}")
    if not isinstance(size, int) or size > length * control_flow.MAX_TRIPS:
        raise UnknownError
    pieces = rewrites.split(node, [min(length, size - start) for start in range(0, size, length)])
    if not node.has(1) and not node.attributes.get("keepdims", 1):
        pieces = [node.emit("Squeeze", piece, [axis]) for piece in pieces]
    return [node.emit("SequenceConstruct", *pieces)]


def _map(node: Node) -> Values:
    length = len(node.items())
    columns = [
        fact.values if isinstance(fact, Items) else (operand,) * length
        for operand, fact in zip(node.operands, node.inputs, strict=True)
    ]
    if any(len(column) != length for column in columns):
        node.reject("its sequences differ in length")
    rows = [control_flow.run_body(node, row) for row in zip(*columns, strict=True)]
    outputs = range(len(node.results))
    return [node.emit("SequenceConstruct", *(row[index] for row in rows)) for index in outputs]


def _or_refuse(rewrite: Callable[[Node], Values]) -> Callable[[Node], Values]:
    """No back end has lists of tensors, so what is not resolved here cannot be converted."""

    def attempt(node: Node) -> Values:
        try:
            return rewrite(node)
        except UnknownError:
            return node.refuse("the length of its sequence, or a position in it, is not known")

    return attempt


REWRITES: dict[str, Callable[[Node], Values]] = {
    "ConcatFromSequence": _or_refuse(_concat),
    "SequenceAt": _or_refuse(_at),
    "SequenceLength": _or_refuse(lambda node: [node.value(len(node.items()))]),
    "SequenceMap": _or_refuse(_map),
    "SplitToSequence": _or_refuse(_split),
}
