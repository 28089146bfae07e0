"""Sequences of known length, which become the tensors that they hold.

No back end has lists of tensors, so what is not resolved here cannot be converted.
"""

from collections.abc import Sequence

from torch_mlir_static.frontends.onnx.infer.facts import Items
from torch_mlir_static.frontends.onnx.infer.value import Value, refusing
from torch_mlir_static.frontends.onnx.to_onnx.control_flow import MAX_TRIPS, run_body, stack
from torch_mlir_static.frontends.onnx.to_onnx.simple import pieces
from torch_mlir_static.rewrite import DeclinedError, Node, RejectedError, Stage, rule

_UNKNOWN = "the length of its sequence, or a position in it, is not known"


@rule("SequenceEmpty SequenceConstruct", "onnx", stage=Stage.SHAPE)
def construct(node: Node[Value], *items: Value) -> Value:
    """A sequence of its operands"""
    return node.result.inferred(Items(tuple(item.value for item in items)))


@rule("SequenceInsert", "onnx")
def insert(node: Node[Value], sequence: Value, new: Value, at: Value | None = None) -> Value:
    """SequenceInsert([a, b], c) -> [a, b, c]"""
    items = sequence.items
    items.insert(_position(at, len(items), len(items)), new)
    return _sequence(node, items)


@rule("SequenceErase", "onnx")
def erase(node: Node[Value], sequence: Value, at: Value | None = None) -> Value:
    """SequenceErase([a, b]) -> [a]"""
    items = sequence.items
    index = _position(at, len(items), len(items) - 1)
    return _sequence(node, items[:index] + items[index + 1 :])


@rule("SequenceAt", "onnx")
def item(node: Node[Value], sequence: Value, at: Value) -> Value:
    """SequenceAt([a, b], 1) -> b"""
    with refusing(_UNKNOWN):
        items = sequence.items
        return items[_position(at, len(items), len(items) - 1)]


@rule("SequenceLength", "onnx")
def length(node: Node[Value], sequence: Value) -> Value:
    """SequenceLength([a, b]) -> 2"""
    with refusing(_UNKNOWN):
        return sequence.constant(len(sequence.items))


@rule("ConcatFromSequence", "onnx")
def concat(node: Node[Value], sequence: Value) -> Value:
    """ConcatFromSequence([a, b]) -> Concat(a, b)"""
    with refusing(_UNKNOWN):
        items, axis = sequence.items, node.attributes["axis"]
    if not items:
        node.reject("its sequence is empty")
    if node.attributes.get("new_axis"):
        return stack(items, axis)
    return items[0].op("Concat", *items[1:], axis=axis)


@rule("SplitToSequence", "onnx")
def split(node: Node[Value], x: Value, lengths: Value | None = None) -> Value:
    """SplitToSequence(x) -> a sequence of slices"""
    with refusing(_UNKNOWN):
        axis = x.axis(node.attributes.get("axis", 0))
        if lengths and lengths.rank:
            return _sequence(node, pieces(x, axis, lengths.ints))
        size, each = x.shape[axis], lengths.ints[0] if lengths else 1
    if each < 1:
        node.reject(f"it asks for pieces of length {each}")
    if not isinstance(size, int) or size > each * MAX_TRIPS:
        node.refuse(_UNKNOWN)
    items = pieces(x, axis, [min(each, size - start) for start in range(0, size, each)])
    if not lengths and not node.attributes.get("keepdims", 1):
        items = [piece.op("Squeeze", [axis]) for piece in items]
    return _sequence(node, items)


@rule("SequenceMap", "onnx")
def map_(node: Node[Value], *operands: Value) -> list[Value]:
    """SequenceMap([a, b]) -> [body(a), body(b)]"""
    with refusing(_UNKNOWN):
        count = len(operands[0].items)
        columns = [x.items if isinstance(x.fact, Items) else [x] * count for x in operands]
        if any(len(column) != count for column in columns):
            node.reject("its sequences differ in length")
        rows = [run_body(node, row) for row in zip(*columns, strict=True)]
    return [_sequence(node, [row[index] for row in rows]) for index in range(len(node.results))]


def _sequence(node: Node[Value], items: Sequence[Value]) -> Value:
    return node.result.site.emit("SequenceConstruct" if items else "SequenceEmpty", items, {})[0]


def _position(at: Value | None, length: int, last: int) -> int:
    position = at.scalar if at else last
    if not isinstance(position, int):
        raise DeclinedError("the position is not known")
    if not -length <= position <= last:
        raise RejectedError(f"position {position} is outside a sequence of length {length}")
    return position + length if position < 0 else position
