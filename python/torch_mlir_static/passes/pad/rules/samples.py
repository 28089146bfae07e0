"""Ops that treat each sample on its own: only the number of samples may vary."""

from typing import Any

from torch_mlir_static.passes.pad.scope import clamp
from torch_mlir_static.passes.pad.sizes import Dim, most
from torch_mlir_static.passes.pad.values import Op, Padded, again, again_many
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.tensor import Tensor, cat

_SAMPLE_RANKS = {
    **dict.fromkeys(("linalg_det", "_linalg_det", "linalg_slogdet", "max_unpool2d"), 2),
    **dict.fromkeys(("im2col", "max_unpool3d"), 3),
}
"""How many of the last dims of the first operand make one sample."""

_BILINEAR, _NEAREST = range(2)
_ZEROS, _BORDER = range(2)


def _shapes(node: Op, leading: tuple[Dim, ...]) -> list[list[Dim]]:
    """The results' shapes, whose other dims the IR must declare."""
    declared = [result.shape or () for result in node.results]
    if any(None in shape[len(leading) :] or len(shape) < len(leading) for shape in declared):
        node.refuse("only the number of its samples may vary")
    return [[*leading, *(size or 0 for size in shape[len(leading) :])] for shape in declared]


@rule(" ".join(_SAMPLE_RANKS))
def each_sample(node: Op, x: Padded, *options: Any) -> list[Padded]:
    """det(x: [n, 3, 3]) -> the same at the bounds"""
    count = x.rank - _SAMPLE_RANKS[node.name]
    if x.varying(range(count, x.rank)):
        node.refuse("only the number of its samples may vary")
    indices = [i.assuming(x.shape).filled(0) for i in options[:1] if isinstance(i, Padded)]
    return again_many(node, _shapes(node, x.shape[:count]), x, *indices)


@rule("grid_sampler")
def sample_grid(node: Op, x: Padded, grid: Padded, mode: int, edge: int, corners: bool) -> Padded:
    """grid_sampler(x: [h, w], grid) -> the same of x with 0 in its padding, at rescaled points"""
    grid = grid.assuming((x.shape[0], *grid.shape[1:]))
    shape, points = (*x.shape[:2], *grid.shape[1:-1]), grid.filled(0)
    if not x.varying(range(2, x.rank)):
        return again(node, shape, x, points)
    if edge != _ZEROS and (edge != _BORDER or mode not in (_BILINEAR, _NEAREST)):
        node.refuse("its padding mode has no rule for an image whose size varies")

    def rescaled(n: int, size: Dim) -> Tensor:
        point, length = points.slice(-1, n, n + 1) + 1, x.scope.tensor(size, points.dtype)
        pixel = point / 2 * (length - 1) if corners else (point * length - 1) / 2
        pixel = clamp(pixel, 0, length - 1) if edge == _BORDER else pixel
        pixel = pixel.unary("round") if mode == _NEAREST else pixel
        return (pixel * 2 + 1) / most(size) - 1

    moved = cat([rescaled(n, size) for n, size in enumerate(x.shape[:1:-1])], -1)
    return again(node, shape, x.filled(0, range(2, x.rank)), moved, mode, _ZEROS, False)
