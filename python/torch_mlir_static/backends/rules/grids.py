"""`grid_sample` in every mode and rank."""

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.grids import GridSampler
from torch_mlir_static.rewrite.tensor import Tensor

MODES = ("linear", "nearest", "cubic")
PADDINGS = ("zeros", "border", "reflection")


@rule("grid_sampler")
def grid_sample(
    node: Node, x: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool
) -> Tensor:
    """grid_sampler(x, grid) -> a gather and a weighted sum"""
    if mode not in range(len(MODES)) or padding not in range(len(PADDINGS)):
        node.reject(f"there is no interpolation mode {mode} with padding mode {padding}")
    sampler = GridSampler(MODES[mode], PADDINGS[padding], align_corners, reflects_points=True)
    return sampler.sample(x, grid)
