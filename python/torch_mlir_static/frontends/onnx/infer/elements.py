"""The elements of an operator's results, where its operands' are known.

The operators that shapes are computed with are evaluated here, also on partly known operands.
Any other operator of constants is run by onnxruntime.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx import carriers, runtime
from torch_mlir_static.frontends.onnx.infer.elementwise import ELEMENTWISE, fitting, fmod
from torch_mlir_static.frontends.onnx.infer.facts import (
    MAX_PARTLY_KNOWN,
    Array,
    Known,
    is_partly_known,
)
from torch_mlir_static.frontends.onnx.infer.sizes import (
    Size,
    product,
    unknown_number,
)
from torch_mlir_static.frontends.onnx.infer.slices import cuts
from torch_mlir_static.frontends.onnx.infer.value import Value, known
from torch_mlir_static.ir import literals
from torch_mlir_static.rewrite import Node

_SIZED_BY_DATA = ("NonZero", "Compress", "Unique")
_NEVER_RUN = ("Random", "Bernoulli", "Multinomial", "Dropout", "Dequantize", "Quantize", "QLinear")
"""Random operators have no one value, and quantized weights are meant to stay quantized."""


def evaluate(node: Node[Value], max_elements: int) -> list[Known]:
    """The results with their elements. Declines if they are unknown or too many."""
    first, dtype = node.result.tensor, known(literals.numpy_dtype(node.result.dtype), "a dtype")
    if len(node.results) == 1 and first.count == 0:
        return [Known.holding(np.empty(_shape_of(node), dtype))]
    if node.name not in _SIZED_BY_DATA and any(r.tensor.count > max_elements for r in node.results):
        node.decline("a result is too large")
    if node.name in _STRUCTURAL:
        array = _STRUCTURAL[node.name](node, *node.operands)
    elif node.name in ELEMENTWISE:
        array = _elementwise(node)
    else:
        return _run(node, max_elements)
    array = np.asarray(array).reshape(_shape_of(node))
    if array.dtype != object:
        return [Known.holding(array.astype(dtype, copy=False))]
    if array.size > MAX_PARTLY_KNOWN:
        node.decline("the result is too large to follow element by element")
    if is_partly_known(array):
        return [Known(first.dtype, first.shape, array)]
    try:
        return [Known.holding(array.astype(dtype))]
    except OverflowError:
        node.decline("the result overflows")


def _run(node: Node[Value], max_elements: int) -> list[Known]:
    if node.name.startswith(_NEVER_RUN):
        node.decline("it is never folded")
    if any(x.array.size > max_elements for x in node.operands if x):
        node.decline("an operand is too large")
    arrays = known(runtime.run_node(node), "onnxruntime's result")
    pairs = zip(node.results, arrays, strict=True)
    if any(result.tensor.static_shape not in (None, array.shape) for result, array in pairs):
        node.decline("onnxruntime and ONNX disagree on this form")
    return [Known.holding(array) for array in arrays]


def _shape_of(node: Node[Value]) -> tuple[int, ...]:
    return known(node.result.tensor.static_shape, "the shape of the result")


def _objects(sizes: Sequence[Size]) -> Array:
    return np.array(sizes, object)


def _shape(node: Node[Value], x: Value) -> Array:
    return _objects(x.shape[node.attributes.get("start") : node.attributes.get("end")])


def _slice(node: Node[Value], x: Value, *bounds: Any) -> Array:
    array = x.data
    for cut in cuts(x, *bounds):
        picked = cut.indices(array.shape[cut.axis])
        stop = picked.stop if picked.stop >= 0 else None
        array = array[(slice(None),) * cut.axis + (slice(picked.start, stop, picked.step),)]
    return array


def _gather(node: Node[Value], x: Value, indices: Value) -> Array:
    # Indexing, unlike `take`, never copies a whole weight that lies unaligned in its file.
    axis = x.axis(node.attributes.get("axis", 0))
    return np.asarray(x.data[(slice(None),) * axis + (indices.array,)], x.data.dtype)


def _concat(node: Node[Value], *parts: Value) -> Array:
    return np.concatenate([part.data for part in parts if part.data.size], node.attributes["axis"])


def _fill(node: Node[Value], _shape: Value) -> Array:
    value = node.attributes.get("value", np.zeros(1))
    if value.size != 1:
        node.reject("its value must have one element")
    return np.broadcast_to(value.reshape(()), _shape_of(node))


def _range(node: Node[Value], start: Value, _limit: Value, step: Value) -> Array:
    # Floats are summed step by step, as onnxruntime does.
    steps = np.full(_shape_of(node)[0] - 1, step.array.reshape(()))
    return np.cumsum(np.concatenate([start.array.reshape(1), steps]), dtype=start.array.dtype)


def _reduce_prod(node: Node[Value], x: Value, *_axes: Value) -> Array | None:
    result = node.result.tensor
    if result.count != 1 or not result.is_integer or x.tensor.count > MAX_PARTLY_KNOWN:
        return _run(node, x.site.sweep.max_elements)[0].data
    return _objects([product(x.sizes)])


def _cast(node: Node[Value], x: Value) -> Array:
    array, dtype = x.data, known(literals.numpy_dtype(node.result.dtype), "a dtype")
    if node.result.dtype in carriers.SMALL:
        node.decline("NumPy rounds to this type by other rules")
    if array.dtype == object:
        if node.result.dtype not in ("si64", "si32"):
            node.decline("only integers are followed element by element")
        if node.result.dtype == "si64":
            return array + 0  # Booleans become numbers.
        return _objects(
            [i if isinstance(i, int) and abs(i) < 2**31 else unknown_number() for i in array.flat]
        )
    if array.dtype.kind in "fV" and node.result.tensor.is_integer:
        limits, wide = np.iinfo(dtype), array.astype(np.float64)
        if not ((wide > limits.min - 1) & (wide < limits.max + 1)).all():
            node.decline("ONNX leaves the result undefined")
    with np.errstate(all="ignore"):
        return array.astype(dtype)


_STRUCTURAL: dict[str, Callable[..., Any]] = {
    "Cast": _cast,
    "Concat": _concat,
    "ConstantOfShape": _fill,
    "Expand": lambda node, x, _: np.broadcast_to(x.data, _shape_of(node)),
    "Gather": _gather,
    "Range": _range,
    "ReduceProd": _reduce_prod,
    "Shape": _shape,
    "Size": lambda _, x: _objects([product(x.shape)]),
    "Slice": _slice,
    "Tile": lambda _, x, repeats: np.tile(x.data, repeats.ints),
    "Transpose": lambda node, x: x.data.transpose(node.attributes.get("perm")),
    **dict.fromkeys(("Flatten", "Reshape", "Squeeze", "Unsqueeze"), lambda _, x, *__: x.data),
}


def _elementwise(node: Node[Value]) -> Array:
    arrays = [x.data for x in node.operands]
    on_arrays, on_sizes = ELEMENTWISE[node.name]
    if node.name == "Mod" and node.attributes.get("fmod"):
        on_arrays, on_sizes = fmod, None
    if all(array.dtype != object for array in arrays):
        with np.errstate(all="ignore"):
            return np.asarray(on_arrays(*arrays))
    is_narrow = node.operands[-1].dtype != "si64"  # It might wrap around.
    if on_sizes is None or is_narrow or node.result.tensor.count > MAX_PARTLY_KNOWN:
        node.decline("it cannot be followed element by element")
    columns = (array.reshape(-1).tolist() for array in np.broadcast_arrays(*arrays))
    return _objects([fitting(on_sizes(*row)) for row in zip(*columns, strict=True)])
