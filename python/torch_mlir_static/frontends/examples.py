"""Example inputs for models that have no Python signature: ONNX and IR."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pins import position_of
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.program import Port
from torch_mlir_static.support.arrays import to_array


def pin(
    inputs: Sequence[Port], request: Request
) -> tuple[tuple[Port, ...], list[NDArray[Any]] | None]:
    """`inputs` as the request's pins and examples fix them, and the examples in their order.

    An example pins its input, unless that has a pin of its own, which may leave dims free.
    """
    examples = _match(inputs, request)
    if examples is None:
        return request.pins.apply(inputs), None
    shapes = {i: array.shape for i, array in enumerate(examples) if inputs[i].is_tensor}
    pinned, written = request.pins.apply(inputs, shapes), request.pins.by_position(inputs)
    for index, shape in shapes.items():
        spec, sizes = pinned[index], written.get(index, shape)
        if len(sizes) != len(shape) or any(
            size not in (None, actual) for size, actual in zip(sizes, shape, strict=True)
        ):
            raise InputError(
                f"input {spec.name!r} is pinned to {spec.describe_shape()}, "
                f"but its example has the shape {list(shape)}"
            )
    return pinned, examples


def _match(inputs: Sequence[Port], request: Request) -> list[NDArray[Any]] | None:
    if not request.args and not request.kwargs:
        return None
    if len(request.args) > len(inputs):
        raise InputError(
            f"the model has {len(inputs)} inputs, but got {len(request.args)} examples"
        )
    given = dict(enumerate(request.args))
    for name, example in request.kwargs.items():
        index = position_of(name, inputs)
        if index in given:
            raise InputError(f"input {inputs[index].name!r} has two examples")
        given[index] = example
    if missing := [repr(spec.name) for index, spec in enumerate(inputs) if index not in given]:
        raise InputError(f"no example is given for input {', '.join(missing)}")
    return [_as_array(spec, given[index]) for index, spec in enumerate(inputs)]


def _as_array(spec: Port, example: Any) -> NDArray[Any]:
    array = to_array(example, f"input {spec.name!r}")
    if not hasattr(example, "dtype") and spec.dtype and np.can_cast(array, spec.dtype, "same_kind"):
        array = array.astype(spec.dtype)  # Python's numbers have no width of their own.
    if spec.is_tensor and spec.dtype not in (None, array.dtype.name):
        raise InputError(f"input {spec.name!r} is {spec.dtype}, but its example is {array.dtype}")
    return array.copy()
