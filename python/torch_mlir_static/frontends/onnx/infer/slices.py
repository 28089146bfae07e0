"""The operands of Slice and Pad, axis by axis."""

from typing import NamedTuple

from torch_mlir_static.frontends.onnx.infer.sizes import Size
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.rewrite import DeclinedError, RejectedError

TO_THE_END = 2**62
"""Exporters write a bound such as INT64_MAX for a slice that has none."""
NO_END = (2**31 - 1, 2**63 - 1)
"""onnxruntime reads these as "no bound" in either direction."""


class Cut(NamedTuple):
    """What a Slice does along one axis."""

    axis: int
    start: Size
    end: Size
    step: Size

    def indices(self, size: int) -> range:
        _, start, end, step = self
        if not (isinstance(start, int) and isinstance(end, int) and isinstance(step, int)):
            raise DeclinedError("the bounds of a slice are not known")
        if step > 0:
            return range(size)[start:end:step]
        # Unlike Python, ONNX clamps this start to the first element.
        return range(size)[max(start, -size) : None if end in NO_END else end : step]


def cuts(
    x: Value, starts: Value, ends: Value, axes: Value | None = None, steps: Value | None = None
) -> list[Cut]:
    count = len(starts.sizes)
    columns = (
        x.axes(axes) if axes else range(count),
        ends.sizes,
        steps.sizes if steps else [1] * count,
    )
    if count > x.rank or any(len(column) != count for column in columns):
        raise RejectedError("its starts, ends, axes and steps do not match in length")
    if 0 in columns[2]:
        raise RejectedError("a step is 0")
    return list(map(Cut, columns[0], starts.sizes, columns[1], columns[2]))


def paddings(x: Value, pads: Value, axes: Value | None) -> dict[int, tuple[Size, Size]]:
    """What a Pad adds before and after each axis."""
    listed, amounts = x.axes(axes) if axes else range(x.rank), pads.sizes
    if len(amounts) != 2 * len(listed):
        raise RejectedError(f"it has {len(amounts)} pads for {len(listed)} axes")
    return {axis: (amounts[i], amounts[len(listed) + i]) for i, axis in enumerate(listed)}
