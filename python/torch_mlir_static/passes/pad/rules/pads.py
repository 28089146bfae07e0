"""The model's own pads, which start at the true end."""

from collections.abc import Iterator
from typing import Any

from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.scope import clamp, on_axis
from torch_mlir_static.passes.pad.sizes import Dim, most
from torch_mlir_static.passes.pad.values import Op, Padded, Scalar, as_tensor, resize
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.tensor import where


def _sides(x: Padded, amounts: list[Dim]) -> Iterator[tuple[int, Dim, Dim]]:
    for n, pair in enumerate(zip(amounts[::2], amounts[1::2], strict=True)):
        if pair != (0, 0):
            yield x.rank - 1 - n, *pair


@rule("constant_pad_nd", scalars=True)
def constant(node: Op, x: Padded, amounts: list[Dim], fill: Scalar) -> Padded:
    """pad(x: [n], (1, 2), v) -> pad(x with v in its padding, (1, 2), v)"""
    scope = x.scope
    for axis, before, after in _sides(x, amounts):
        size = scope.size(x.shape[axis] + before + after)
        if isinstance(before, int) and isinstance(fill, int | float):
            tensor = x.filled(fill, [axis]).pad(axis, before, 0, fill)
            x = x.like(resize(tensor, axis, most(size), fill), x.resized(axis, size))
            continue
        places = scope.iota(most(size)) - scope.tensor(before)
        is_inside = on_axis((places >= 0) & (places < scope.tensor(x.shape[axis])), axis, x.rank)
        x = shaping.pick(x, axis, places, size)
        x = x.like(where(is_inside, x.tensor, as_tensor(scope, fill, x.dtype)))
    return x


@rule(forms("1d 2d 3d", "reflection_pad{}", "replication_pad{}") + "pad", scalars=True)
def from_inside(
    node: Op, x: Padded, amounts: list[Dim], mode: str = "", fill: Any = None
) -> Padded:
    """reflection_pad(x: [n], (2, 2)) -> a gather of i - 2, turned back at 0 and at n - 1"""
    mode, scope = mode or node.name, x.scope
    if mode == "constant":
        return constant(node, x, amounts, 0 if fill is None else fill)
    for axis, before, after in _sides(x, amounts):
        old, widest = x.shape[axis], sizes.maximum(before, after)
        size = scope.size(old + before + after)
        places, last = scope.iota(most(size)) - scope.tensor(before), scope.tensor(old - 1)
        if mode.startswith("reflect"):
            scope.require(sizes.at_least(old - 1, widest))
            places = last - abs(last - abs(places))
        elif mode == "circular":
            scope.require(sizes.at_least(old, widest))
            places = where(
                places < 0, places + last + 1, where(places > last, places - last - 1, places)
            )
        else:
            scope.require(sizes.at_least(old, 1))
            places = clamp(places, 0, last)
        x = shaping.pick(x, axis, places, size)
    return x
