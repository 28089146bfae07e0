"""Sliding windows as TOSA states them: channels last, and nothing left over after the last."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from torch_mlir_static.backends.tosa.quantized.layout import Laid, channels_last, dense
from torch_mlir_static.backends.tosa.values import Value


@dataclass(frozen=True)
class Window:
    """Each field has one number for each spatial dim."""

    kernel: Sequence[int]
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]
    counts: Sequence[int]
    """The sizes of the result."""

    @staticmethod
    def of(shape: Sequence[int], *options: Sequence[int]) -> Window:
        """From the result's shape and PyTorch's options. A 1-d window gets a height of 1."""
        rank = len(shape) - 2
        full = [list(option) * (rank // len(option)) for option in options]
        kernel, stride, padding, dilation = (
            [unit] * (rank == 1) + option for unit, option in zip((1, 1, 0, 1), full, strict=True)
        )
        return Window(kernel, stride, padding, dilation, [1] * (rank == 1) + list(shape[2:]))

    def over(self, x: Laid) -> tuple[Value, dict[str, str]]:
        """The part of the image `x` that the windows cover, and the attributes for it."""
        x, pads, strides = as_image(x), [], []
        for axis, before in enumerate(self.padding):
            dim, count = axis + 2, self.counts[axis]
            span = (self.kernel[axis] - 1) * self.dilation[axis] + 1
            end = (count - 1) * self.stride[axis] + span - before
            pads += [before, max(end - x.shape[dim], 0)]
            strides.append(self.stride[axis] if count > 1 else 1)
            x = x.slice(dim, 0, min(end, x.shape[dim]))
        return x.stored(channels_last(x.ndim)), {"pad": dense(pads), "stride": dense(strides)}

    def shape(self, x: Value, channels: int) -> list[int]:
        return [x.shape[0], *self.counts, channels]


def as_image(x: Laid) -> Laid:
    return x.reshape((*x.shape[:2], 1, x.shape[2])) if x.ndim == 3 else x


def from_image(value: Value, shape: Sequence[int]) -> Laid:
    return Laid(value, channels_last(len(value.shape))).reshape(shape)
