"""The elements of an operator's results, where its operands' are known.

The operators that shapes are computed with are evaluated here, also on partly known operands.
Any other operator of constants is run by onnxruntime.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx import runtime, shapes
from torch_mlir_static.frontends.onnx.facts import MAX_PARTLY_KNOWN, Array, Tensor, is_partly_known
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, known
from torch_mlir_static.frontends.onnx.sizes import (
    Size,
    Symbolic,
    at_least,
    differ,
    exact_quotient,
    product,
    unknown_number,
    unknown_size,
)
from torch_mlir_static.ir import literals

_SIZED_BY_DATA = ("NonZero", "Compress", "Unique")
_NEVER_RUN = ("Random", "Bernoulli", "Multinomial", "Dropout", "Dequantize", "Quantize", "QLinear")
"""Random operators have no one value, and quantized weights are meant to stay quantized."""


def evaluate(node: Node, results: Sequence[Tensor], max_elements: int) -> list[Tensor]:
    """`results` with their elements. Raises `UnknownError` if they are unknown or too many."""
    first, dtype = results[0], known(literals.numpy_dtype(results[0].dtype))
    if len(results) == 1 and first.count == 0:
        return [Tensor.holding(np.empty(known(first.static_shape), dtype))]
    if node.kind not in _SIZED_BY_DATA and any(result.count > max_elements for result in results):
        raise UnknownError
    if node.kind in _STRUCTURAL:
        array = _STRUCTURAL[node.kind](node, first)
    elif node.kind in _ELEMENTWISE:
        array = _elementwise(node, first)
    else:
        return _run(node, results, max_elements)
    array = np.asarray(array).reshape(known(first.static_shape))
    if array.dtype != object:
        return [Tensor.holding(array.astype(dtype, copy=False))]
    if array.size > MAX_PARTLY_KNOWN:
        raise UnknownError
    if is_partly_known(array):
        return [Tensor(first.dtype, first.shape, array)]
    try:
        return [Tensor.holding(array.astype(dtype))]
    except OverflowError:
        raise UnknownError from None


def _run(node: Node, results: Sequence[Tensor], max_elements: int) -> list[Tensor]:
    present = [index for index in range(len(node.inputs)) if node.has(index)]
    if node.kind.startswith(_NEVER_RUN) or any(
        node.constant(i).size > max_elements for i in present
    ):
        raise UnknownError
    arrays = known(runtime.run_node(node))
    if any(r.static_shape not in (None, a.shape) for r, a in zip(results, arrays, strict=True)):
        raise UnknownError  # onnxruntime and ONNX disagree on this form.
    return [Tensor.holding(array) for array in arrays]


def _objects(sizes: Sequence[Size]) -> Array:
    return np.array(sizes, object)


def _shape(node: Node, _: Tensor) -> Array:
    return _objects(node.shape()[node.attributes.get("start") : node.attributes.get("end")])


def _slice(node: Node, _: Tensor) -> Array:
    array = node.data(0)
    for cut in shapes.cuts(node):
        picked = cut.indices(array.shape[cut.axis])
        stop = picked.stop if picked.stop >= 0 else None
        array = array[(slice(None),) * cut.axis + (slice(picked.start, stop, picked.step),)]
    return array


def _gather(node: Node, _: Tensor) -> Array:
    # Indexing, unlike `take`, never copies a whole weight that lies unaligned in its file.
    axis = node.axis(node.attributes.get("axis", 0), len(node.shape()))
    return np.asarray(node.data(0)[(slice(None),) * axis + (node.constant(1),)], node.data(0).dtype)


def _concat(node: Node, _: Tensor) -> Array:
    parts = [node.data(index) for index in range(len(node.inputs))]
    return np.concatenate([part for part in parts if part.size], node.attribute("axis"))


def _fill(node: Node, result: Tensor) -> Array:
    value = node.attributes.get("value", np.zeros(1))
    if value.size != 1:
        node.reject("its value must have one element")
    return np.broadcast_to(value.reshape(()), known(result.static_shape))


def _range(node: Node, result: Tensor) -> Array:
    start, step = node.constant(0).reshape(1), node.constant(2).reshape(())
    # Floats are summed step by step, as onnxruntime does.
    steps = np.concatenate([start, np.full(int(result.count) - 1, step)])
    return np.cumsum(steps, dtype=start.dtype)


def _reduce_prod(node: Node, result: Tensor) -> Array:
    if result.count != 1 or not result.is_integer or node.tensor(0).count > MAX_PARTLY_KNOWN:
        return known(_run(node, [result], node.sweep.max_elements)[0].data)
    return _objects([product(node.sizes(0))])


def _cast(node: Node, result: Tensor) -> Array:
    array, dtype = node.data(0), known(literals.numpy_dtype(result.dtype))
    if array.dtype == object:
        if result.dtype not in ("si64", "si32"):
            raise UnknownError
        if result.dtype == "si64":
            return array + 0  # Booleans become numbers.
        fits = (isinstance(item, int) and abs(item) < 2**31 for item in array.flat)
        return _objects(
            [i if ok else unknown_number() for i, ok in zip(array.flat, fits, strict=True)]
        )
    if array.dtype.kind in "fV" and result.is_integer:
        limits, wide = np.iinfo(dtype), array.astype(np.float64)
        if not ((wide > limits.min - 1) & (wide < limits.max + 1)).all():
            raise UnknownError  # ONNX leaves the result undefined.
    with np.errstate(all="ignore"):
        return array.astype(dtype)


def _same_elements(node: Node, _: Tensor) -> Array:
    return node.data(0)


_STRUCTURAL: dict[str, Callable[[Node, Tensor], Array]] = {
    "Cast": _cast,
    "Concat": _concat,
    "ConstantOfShape": _fill,
    "Expand": lambda node, result: np.broadcast_to(node.data(0), known(result.static_shape)),
    "Flatten": _same_elements,
    "Gather": _gather,
    "Range": _range,
    "ReduceProd": _reduce_prod,
    "Reshape": _same_elements,
    "Shape": _shape,
    "Size": lambda node, _: _objects([product(node.shape())]),
    "Slice": _slice,
    "Squeeze": _same_elements,
    "Tile": lambda node, _: np.tile(node.data(0), node.ints(1)),
    "Transpose": lambda node, _: node.data(0).transpose(node.attributes.get("perm")),
    "Unsqueeze": _same_elements,
}


def _elementwise(node: Node, result: Tensor) -> Array:
    arrays = [node.data(index) for index in range(len(node.inputs))]
    on_arrays, on_sizes = _ELEMENTWISE[node.kind]
    if node.kind == "Mod" and node.attributes.get("fmod"):
        on_arrays, on_sizes = _fmod, None
    if all(array.dtype != object for array in arrays):
        with np.errstate(all="ignore"):
            return np.asarray(on_arrays(*arrays))
    is_narrow = node.tensor(len(arrays) - 1).dtype != "si64"  # It might wrap around.
    if on_sizes is None or is_narrow or result.count > MAX_PARTLY_KNOWN:
        raise UnknownError
    columns = (array.reshape(-1).tolist() for array in np.broadcast_arrays(*arrays))
    return _objects([_fitting(on_sizes(*row)) for row in zip(*columns, strict=True)])


def _fitting(number: Size) -> Size:
    return unknown_number() if isinstance(number, int) and abs(number) >= 2**63 else number


def _check_divisor(dividend: Array, divisor: Array) -> None:
    if divisor.dtype.kind in "iu":
        overflows = (dividend == np.iinfo(dividend.dtype).min) & (divisor.astype(np.int64) == -1)
        if not divisor.all() or overflows.any():
            raise UnknownError


def _fmod(dividend: Array, divisor: Array) -> Any:
    _check_divisor(dividend, divisor)
    return np.fmod(dividend, divisor)


def _mod(dividend: Array, divisor: Array) -> Any:
    _check_divisor(dividend, divisor)
    return np.mod(dividend, divisor)


def _divide(dividend: Array, divisor: Array) -> Any:
    """Integers are rounded toward zero."""
    if divisor.dtype.kind not in "iu":
        return dividend / divisor
    return (dividend - _fmod(dividend, divisor)) // divisor


def _divide_sizes(dividend: Size, divisor: Size) -> Size:
    if isinstance(dividend, int) and isinstance(divisor, int) and divisor:
        quotient = abs(dividend) // abs(divisor)
        return quotient if (dividend < 0) == (divisor < 0) else -quotient
    exact = exact_quotient(dividend, divisor)
    if exact is not None:
        return exact
    return unknown_size() if at_least(dividend, 0) and at_least(divisor, 0) else unknown_number()


def _mod_sizes(dividend: Size, divisor: Size) -> Size:
    if isinstance(dividend, int) and isinstance(divisor, int) and divisor:
        return dividend % divisor
    if exact_quotient(dividend, divisor) is not None:
        return 0
    return unknown_size() if at_least(divisor, 0) else unknown_number()


def _decided(holds: bool, fails: bool) -> Size:
    return holds if holds or fails else unknown_number()


def _at_least(left: Size, right: Size) -> Size:
    return _decided(at_least(left, right), at_least(right, left + 1))


def _choose(condition: Size, if_true: Size, if_false: Size) -> Size:
    if not isinstance(condition, Symbolic):
        return if_true if condition else if_false
    if if_true == if_false:
        return if_true
    return unknown_size() if at_least(if_true, 0) and at_least(if_false, 0) else unknown_number()


def _ordered(a: Size, b: Size) -> tuple[Size, Size]:
    """The smaller and the larger."""
    if at_least(a, b) or at_least(b, a):
        return (b, a) if at_least(a, b) else (a, b)
    return _choose(unknown_number(), a, b), _choose(unknown_number(), a, b)


def _minimum(*sizes: Size) -> Size:
    return reduce(lambda a, b: _ordered(a, b)[0], sizes)


def _maximum(*sizes: Size) -> Size:
    return reduce(lambda a, b: _ordered(a, b)[1], sizes)


_ELEMENTWISE: dict[str, tuple[Callable[..., Any], Callable[..., Size] | None]] = {
    # The operator: on arrays, and on single elements of which some may be symbolic.
    "Abs": (np.abs, lambda a: _maximum(a, -a)),
    "Add": (np.add, operator.add),
    "And": (np.logical_and, None),
    "Ceil": (np.ceil, None),
    "Div": (_divide, _divide_sizes),
    "Equal": (np.equal, lambda a, b: _decided(a == b, differ(a, b))),
    "Floor": (np.floor, None),
    "Greater": (np.greater, lambda a, b: _at_least(a, b + 1)),
    "GreaterOrEqual": (np.greater_equal, _at_least),
    "Less": (np.less, lambda a, b: _at_least(b, a + 1)),
    "LessOrEqual": (np.less_equal, lambda a, b: _at_least(b, a)),
    "Max": (lambda *arrays: reduce(np.maximum, arrays), _maximum),
    "Min": (lambda *arrays: reduce(np.minimum, arrays), _minimum),
    "Mod": (_mod, _mod_sizes),
    "Mul": (np.multiply, operator.mul),
    "Neg": (np.negative, operator.neg),
    "Not": (np.logical_not, None),
    "Or": (np.logical_or, None),
    "Sqrt": (np.sqrt, None),
    "Sub": (np.subtract, operator.sub),
    "Where": (np.where, _choose),
}
