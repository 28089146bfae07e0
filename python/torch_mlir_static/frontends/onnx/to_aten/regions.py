"""RoiAlign as two matrix products, with one matrix of weights for each axis."""

from torch_mlir_static.frontends.onnx.to_aten.algebra import clamp, matmul, select, unary
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import Tensor, where


@rule("RoiAlign", "onnx")
def roi_align(node: Node, x: Tensor, boxes: Tensor, images: Tensor) -> Tensor:
    """RoiAlign -> weights of the rows @ x @ weights of the columns"""
    if node.attributes.get("mode", "avg") != "avg":
        node.refuse("only the mode 'avg' is supported")
    (batch, channels, height, width), (count, _, high, wide) = x.shape, node.result.shape
    if not node.result.numel:
        return node.result.full(node.result.shape, 0)
    corners = boxes.to("f32") * node.attributes.get("spatial_scale", 1.0)
    rows = _weights(node, select(corners, 1, 1), select(corners, 1, 3), high, height)
    columns = _weights(node, select(corners, 1, 0), select(corners, 1, 2), wide, width)
    is_own = images.reshape(count, 1, 1, 1).eq(x.iota(batch).to("si64").unsqueeze(1))
    rows = where(is_own, rows.unsqueeze(2), 0).reshape(count * high, batch * height)
    table = x.permute([0, 2, 1, 3]).reshape(batch * height, channels * width)
    strips = matmul(rows.to(x.dtype), table).reshape(count, high * channels, width)
    y = matmul(strips, columns.to(x.dtype).permute([0, 2, 1]))
    return y.reshape(count, high, channels, wide).permute([0, 2, 1, 3])


def _weights(node: Node, start: Tensor, end: Tensor, bins: int, size: int) -> Tensor:
    """[box, bin, pixel]: the share of each pixel in the mean of a bin's samples."""
    start, length = (item.reshape(start.numel, 1, 1) for item in (start, end - start))
    if node.attributes.get("coordinate_transformation_mode", "half_pixel") == "half_pixel":
        start = start - 0.5
    else:
        length = clamp(length, 1.0, None)
    extent = length / bins
    starts = start + extent * start.iota(bins).to("f32").unsqueeze(1)
    if (ratio := node.attributes.get("sampling_ratio", 0)) > 0:
        samples, numbers = start.constant(ratio), start.iota(ratio).to("f32")
    else:
        samples = unary("ceil", extent)
        samples = where((samples - 1) * bins >= length, samples - 1, samples)  # Inexact division.
        # Samples lie over half a pixel apart, so only so many of a bin fall into the image.
        skipped = unary("floor", (starts + 1) * -1 * samples / clamp(extent, 1e-6, None) - 0.5)
        numbers = clamp(skipped, 0.0, None) + start.iota(2 * size + 5).to("f32")
    points = starts + (numbers + 0.5) * extent / clamp(samples, 1.0, None)
    counts = (points >= -1) & (points <= size) & (numbers < samples)
    distances = clamp(points, 0.0, size - 1.0).unsqueeze(3) - start.iota(size).to("f32")
    shares = where(counts.unsqueeze(3), clamp(-abs(distances) + 1, 0.0, None), 0)
    return shares.sum(2) / clamp(samples, 1.0, None)
