"""Resize of a size that varies: gathers by places that are computed, exactly, with integers."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch_mlir_static.frontends.onnx.infer.value import Value, only_if_padded
from torch_mlir_static.frontends.onnx.resize.to_aten import DEFAULTS
from torch_mlir_static.frontends.onnx.resize.to_onnx import resized_shape
from torch_mlir_static.rewrite import Node, rule

_MAX_DENOMINATOR = 256


class _Axis(NamedTuple):
    size: Value
    length: Value
    up: Value
    down: Value
    """The scale is `up / down`."""


def _half_pixel(i: Value, axis: _Axis) -> tuple[Value, Value]:
    return _centre(i, axis).op("Sub", axis.up), axis.up.op("Mul", 2)


def _centre(i: Value, axis: _Axis) -> Value:
    return i.op("Mul", 2).op("Add", 1).op("Mul", axis.down)


def _pytorch_half_pixel(i: Value, axis: _Axis) -> tuple[Value, Value]:
    point, unit = _half_pixel(i, axis)
    return point.op("Mul", axis.length.op("Sub", 1).op("Min", 1)), unit


_POINTS: dict[str, Callable[[Value, _Axis], tuple[Value, Value]]] = {
    "half_pixel": _half_pixel,
    "pytorch_half_pixel": _pytorch_half_pixel,
    "align_corners": lambda i, a: (i.op("Mul", a.size.op("Sub", 1)), a.length.op("Sub", 1)),
    "asymmetric": lambda i, a: (i.op("Mul", a.down), a.up),
    "tf_half_pixel_for_nn": lambda i, a: (_centre(i, a), a.up.op("Mul", 2)),
}
"""Where each output lies in the input, as a numerator and a denominator."""

_ROUNDINGS = {
    "floor": (0, 0),
    "ceil": (2, -1),
    "round_prefer_ceil": (1, 0),
    "round_prefer_floor": (1, -1),
}
"""`(a, b)` rounds `n / d` to `(2n + a * d + b) // 2d`."""


@rule("Resize", "onnx")
def resize(
    node: Node[Value], x: Value, _: Any = None, scales: Any = None, sizes: Any = None
) -> Value:
    """Resize from or to a size that varies -> Range, and a Gather or two for each axis"""
    options = {**DEFAULTS, **node.attributes}
    shape = resized_shape(node, x, None, scales, sizes).shape
    axes = [x.axis(axis) for axis in options["axes"] or range(x.rank)]
    changed = {place: dim for place, dim in enumerate(axes) if shape[dim] != x.shape[dim]}
    only_if_padded(node, [sides[dim] for dim in changed.values() for sides in (x.shape, shape)])
    if not _is_supported(options, x):
        node.refuse("where a size varies, it must be plain nearest or linear interpolation")
    for place, dim in changed.items():
        size = x.size(dim)
        if sizes:
            count = sizes.op("Gather", place)
            axis = _Axis(size, count, count, size)
        else:
            axis = _scaled(node, size, float(scales.array[place]))
        x = _along(x, dim, axis, options)
    return x


def _is_supported(options: dict[str, Any], x: Value) -> bool:
    return (
        options["coordinate_transformation_mode"] in _POINTS
        and options["nearest_mode"] in _ROUNDINGS
        and not options["antialias"]
        and (
            options["mode"] == "nearest"
            or (options["mode"] == "linear" and not x.tensor.is_integer)
        )
    )


def _scaled(node: Node[Value], size: Value, scale: float) -> _Axis:
    up, down = scale.as_integer_ratio()
    if down > _MAX_DENOMINATOR:
        node.refuse(f"for the scale {scale:g}, the size of its result depends on rounding")
    return _Axis(size, size.op("Mul", up).op("Div", down), size.constant(up), size.constant(down))


def _along(x: Value, dim: int, axis: _Axis, options: dict[str, Any]) -> Value:
    outputs = x.constant(0).op("Range", axis.length, 1)
    point, unit = _POINTS[options["coordinate_transformation_mode"]](outputs, axis)
    point, unit = point.op("Max", 0), unit.op("Max", 1)

    def read(places: Value) -> Value:
        return x.op("Gather", places.op("Min", axis.size.op("Sub", 1)), axis=dim)

    if options["mode"] == "nearest":
        halves, nudge = _ROUNDINGS[options["nearest_mode"]]
        shifted = point.op("Mul", 2).op("Add", unit.op("Mul", halves).op("Add", nudge))
        return read(shifted.op("Div", unit.op("Mul", 2)))
    low = point.op("Div", unit)
    share = point.op("Sub", low.op("Mul", unit)).to("f32").op("Div", unit.to("f32")).to(x.dtype)
    share = share.op("Reshape", [-1, *[1] * (x.rank - 1 - dim)])
    first = read(low).op("Mul", x.like(1).op("Sub", share))
    return first.op("Add", read(low.op("Add", 1)).op("Mul", share))
