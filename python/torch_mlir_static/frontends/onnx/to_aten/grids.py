"""GridSample in every mode and rank."""

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.grids import GridSampler
from torch_mlir_static.rewrite.tensor import Tensor


@rule("GridSample", "onnx")
def grid_sample(node: Node, x: Tensor, grid: Tensor) -> Tensor:
    """GridSample -> a gather and a weighted sum"""
    if not x.is_float:
        node.decline("it is of integers")
    option = node.attributes.get
    mode = option("mode", "linear").removeprefix("bi")
    sampler = GridSampler(mode, option("padding_mode", "zeros"), bool(option("align_corners", 0)))
    return sampler.sample(x, grid)
