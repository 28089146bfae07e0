"""`aten` ops on `Value`s, with sizes as numbers or as `aten.size.int` and its arithmetic."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from torch_mlir_static.frontends.onnx.carriers import carrier
from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.sizes import Size, Symbol
from torch_mlir_static.frontends.onnx.infer.value import Site, Value, known
from torch_mlir_static.rewrite import DeclinedError, Node
from torch_mlir_static.rewrite.tensor import DTYPE_CODES

INT = "!torch.int"


def aten(
    node: Node[Value], name: str, *operands: Any, shape: Sequence[Size] | None = None
) -> Value:
    """An op with the dtype of the result of `node`, and its shape unless another is given."""
    site, result = node.result.site, node.result.tensor
    fact = result if shape is None else Known(result.dtype, tuple(shape))
    return site.operand(site.op(f"aten.{name}", site.sweep.type_of(fact), *operands)).inferred(fact)


def element(vector: Value, position: int = 0) -> Any:
    """One element, as a number or as a value that holds it."""
    size = vector.sizes[position]
    try:
        return computed(vector.site, size)
    except DeclinedError:
        return _item(vector, position)


def computed(site: Site, size: Size) -> Any:
    """`size`, from the dims and elements that it depends on. Padding then sees how sizes relate."""
    if isinstance(size, int):
        return size
    addends = []
    for term, factor in size.terms:
        factors = [_read(site, symbol) for symbol in term] + [factor] * (factor != 1 or not term)
        addends.append(reduce(partial(site.op, "aten.mul.int", INT), factors))
    return reduce(partial(site.op, "aten.add.int", INT), addends)


def _read(site: Site, symbol: Symbol) -> Any:
    source = site.sweep.sources.get(symbol)
    if source is None or source.value in list(site.anchor.results):
        raise DeclinedError("no earlier value has a size that it needs")
    read = (_item if source.is_element else size_of)(site.operand(source.value), source.position)
    return site.op("aten.sub.int", INT, read, source.offset) if source.offset else read


def _item(vector: Value, position: int) -> Any:
    site, scalar = vector.site, Known(vector.dtype, ()).type
    picked = site.op("aten.select.int", scalar, vector, 0, position) if vector.rank else vector
    return site.op("aten.item", INT, picked)


def size_of(x: Value, axis: int) -> Any:
    size = x.shape[axis]
    return size if isinstance(size, int) else x.site.op("aten.size.int", INT, x, x.axis(axis))


def number(node: Node[Value], value: Any) -> int | float:
    """`value` as a scalar for the dtype of the result."""
    return (
        int(value) if node.result.tensor.is_integer or node.result.dtype == "i1" else float(value)
    )


def dtype_code(node: Node[Value]) -> int:
    return known(DTYPE_CODES.get(carrier(node.result.dtype)), "PyTorch's name for the dtype")
