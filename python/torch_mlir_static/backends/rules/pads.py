"""Padding in every mode, by amounts of either sign."""

import numpy as np

from torch_mlir_static.rewrite import Node, forms, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import Number, Tensor, cat

NUMPY_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _by_dim(pads: list[int]) -> list[tuple[int, int, int]]:
    return [(-1 - i // 2, pads[i], pads[i + 1]) for i in range(0, len(pads), 2)]


@rule("constant_pad_nd")
def constant_pad(node: Node, x: Tensor, pads: list[int], fill: Number) -> Tensor:
    """constant_pad_nd(x, [-1, 2]) -> slice(constant_pad_nd(x, [0, 2]), 1:)"""
    if min(pads, default=0) >= 0:
        node.decline("no amount is negative")
    for dim, before, after in _by_dim(pads):
        x = x.pad(dim, before, after, fill)
    return x


@rule("constant_pad_nd")
def precise_fill(node: Node, x: Tensor, pads: list[int], fill: Number) -> Tensor:
    """constant_pad_nd(x: f64, [1, 0], 0.1) -> cat([full(0.1), x]), as torch-mlir fills in f32"""
    if x.dtype != "f64" or float(np.float32(fill)) == fill:
        node.decline("f32 holds its fill")
    return bordered(x, pads, x.constant(fill))


def bordered(x: Tensor, pads: list[int], fill: Tensor) -> Tensor:
    """`x` between copies of the 0-d `fill`. A negative amount crops."""
    for dim, *amounts in _by_dim(pads):
        x = x.pad(dim, min(amounts[0], 0), min(amounts[1], 0))
        before, after = (fill.expand(x.resized(dim, max(amount, 0))) for amount in amounts)
        x = cat([part for part in (before, x, after) if part.numel], dim)
    return x


@rule("pad")
def pad(node: Node, x: Tensor, pads: list[int], mode: str, _fill: float | None) -> Tensor:
    """pad(x, [2, 0], "reflect") -> cat(flip(x[1:3]), x)"""
    if mode not in NUMPY_MODES:
        node.decline("it fills with a constant")
    for dim, before, after in _by_dim(pads):
        source = np.arange(x.shape[dim])
        crop = slice(max(-before, 0), min(after, 0) or None)
        grow = (max(before, 0), max(after, 0))
        if mode == "circular":  # Only this mode crops first.
            source = np.pad(source[crop], grow, "wrap")
        else:
            source = np.pad(source, grow, NUMPY_MODES[mode])[crop]  # type: ignore[call-overload]
        x = take(x, dim, source)
    return x


@rule(forms("1 2 3", "reflection_pad{}d", "replication_pad{}d"))
def named_pad(node: Node, x: Tensor, pads: list[int], *, has_2d: bool = False) -> Tensor:
    """reflection_pad2d(x, pads) -> pad(x, pads, "reflect")"""
    if has_2d and min(pads) >= 0 and "2d" in node.name:
        node.decline("the back end has it")
    return pad(node, x, pads, "reflect" if "reflection" in node.name else "replicate", None)
