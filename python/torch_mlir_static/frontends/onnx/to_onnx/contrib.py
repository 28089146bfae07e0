"""What the rules for the domain `com.microsoft` share. ONNX has no schemas to check these by."""

from collections.abc import Container
from typing import Any

from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.rewrite import Node

_SWITCHED_OFF = (0, -1, "NONE")


def inputs(node: Node[Value], count: int, *needed: int) -> list[Any]:
    """`count` operands, with None for those left out."""
    given = [*node.operands, *[None] * count]
    if any(given[count:]):
        node.refuse(f"only its first {count} inputs are supported")
    for index in needed:
        if given[index] is None:
            node.reject(f"it lacks its input {index}")
    return given[:count]


def allow_only(node: Node[Value], names: Container[str]) -> None:
    """Refuse any other attribute that is switched on. onnxruntime keeps adding them."""
    for name, value in node.attributes.items():
        if name not in names and value not in _SWITCHED_OFF:
            node.refuse(f"its attribute {name!r} is not supported")


def plus(x: Value, *others: Value | None) -> Value:
    for other in filter(None, others):
        x = x.op("Add", other)
    return x
