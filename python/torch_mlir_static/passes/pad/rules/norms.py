"""Normalization layers, whose statistics must not see the padding."""

from collections.abc import Sequence
from typing import Any

from torch_mlir_static.passes.pad import shaping
from torch_mlir_static.passes.pad.rules.reductions import average, moments, reduced, widened
from torch_mlir_static.passes.pad.scope import on_axis
from torch_mlir_static.passes.pad.sizes import Dim, Size, most
from torch_mlir_static.passes.pad.values import Op, Padded, again, again_many
from torch_mlir_static.rewrite import rule
from torch_mlir_static.rewrite.tensor import Tensor

Optional = Padded | None


def _normalized(x: Padded, axes: Sequence[int], epsilon: float) -> list[Padded]:
    """The result, the mean, and the reciprocal of the deviation."""
    wide, shape = widened(x), reduced(x, axes, keep=True)
    variance, center = moments(wide, axes)
    scale = (variance + epsilon).unary("rsqrt")
    return [x.like((wide.tensor - center) * scale), x.like(center, shape), x.like(scale, shape)]


def _affine(x: Padded, weight: Optional, bias: Optional, by_channel: bool) -> Padded:
    def placed(values: Padded) -> Tensor:
        tensor = values.tensor.to(x.dtype)
        return on_axis(tensor, 1, x.rank) if by_channel else tensor

    tensor = x.tensor if weight is None else x.tensor * placed(weight)
    return x.like(tensor if bias is None else tensor + placed(bias))


@rule("layer_norm native_layer_norm", scalars=True)
def layer_norm(
    node: Op, x: Padded, dims: list[Dim], weight: Optional, bias: Optional, epsilon: float, *_: Any
) -> list[Padded]:
    """layer_norm(x: [n, 8], [8]) -> the same at the bounds; over n, by the true moments"""
    x, axes = x.assuming([*x.shape[: -len(dims)], *dims]), range(x.rank - len(dims), x.rank)
    if not x.varying(axes):
        shapes = [x.shape, *[reduced(x, axes, keep=True)] * 2]
        return again_many(node, shapes[: len(node.results)], x)
    result, *statistics = _normalized(x, axes, epsilon)
    return [_affine(result, weight, bias, by_channel=False), *statistics][: len(node.results)]


@rule("rms_norm", scalars=True)
def rms_norm(
    node: Op, x: Padded, dims: list[Dim], weight: Optional, epsilon: float | None
) -> Padded:
    """rms_norm(x: [n, 8], [8]) -> the same at the bounds; over n, by the true mean square"""
    x, axes = x.assuming([*x.shape[: -len(dims)], *dims]), range(x.rank - len(dims), x.rank)
    if not x.varying(axes):
        return again(node, x.shape, x)
    wide = widened(x).tensor
    if epsilon is None:
        epsilon = 2.0 ** (-52 if wide.dtype == "f64" else -23)
    scale = (average(x.like(wide * wide), axes) + epsilon).unary("rsqrt")
    return _affine(x.like(wide * scale), weight, None, by_channel=False)


@rule("group_norm native_group_norm", scalars=True)
def group_norm(node: Op, x: Padded, *options: Any) -> list[Padded]:
    """group_norm(x: [b, c, n]) -> by the true mean and variance of each group"""
    is_native = node.name == "native_group_norm"
    groups, weight, bias, epsilon = (options[n] for n in ((5, 0, 1, 6) if is_native else range(4)))
    if isinstance(x.shape[1], Size):
        node.refuse("its channels vary")
    grouped = shaping.reshape(x, x.resized(1, groups, most(x.shape[1]) // groups))
    result, *statistics = _normalized(grouped, range(2, grouped.rank), epsilon)
    result = _affine(shaping.reshape(result, x.shape), weight, bias, by_channel=True)
    flat = (shaping.reshape(part, [x.shape[0], groups]) for part in statistics)
    return [result, *flat][: len(node.results)]


@rule("batch_norm instance_norm")
def by_channel(
    node: Op,
    x: Padded,
    weight: Optional,
    bias: Optional,
    mean: Optional,
    _: Optional,
    *options: Any,
) -> Padded:
    """batch_norm(x) -> the same at the bounds, or by the true statistics if it takes them from x"""
    uses_own, _momentum, epsilon, _cudnn = options
    if not uses_own and mean is not None:
        return again(node, x.shape)
    axes = [0] * (node.name == "batch_norm") + list(range(2, x.rank))
    return _affine(_normalized(x, axes, epsilon)[0], weight, bias, by_channel=True)
