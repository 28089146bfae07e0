"""Pools whose windows follow from a tensor."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals

aten: Any = internals.aten


def _fractional_max_pool(
    x: Tensor, kernel: Sequence[int], sizes: Sequence[int], samples: Tensor
) -> Any:
    """One number for each plane and dim shifts the windows. In 2-d, the width's comes first."""
    rank = len(kernel)
    planes = x.flatten(-rank)
    samples = samples.reshape(*planes.shape[:-1], rank)
    places: Any = 0
    for dim, (width, count) in enumerate(zip(kernel, sizes, strict=True)):
        length, shift = x.shape[dim - rank], samples[..., 1 - dim if rank == 2 else dim, None]
        step, number = (length - width) / max(count - 1, 1), torch.arange(count)
        starts = ((number + shift) * step).long() - (shift * step).long()
        starts = torch.where(number == count - 1, length - width, starts)
        shape = [1] * (2 * rank)
        shape[dim], shape[rank + dim] = count, width
        windows = starts.unsqueeze(-1) + torch.arange(width)
        places = places * length + windows.view(*planes.shape[:-1], *shape)
    found = planes.gather(-1, places.flatten(-2 * rank))
    places = places.flatten(-rank)
    values, best = found.view(*places.shape[:-1], math.prod(kernel)).max(-1)
    return values, places.gather(-1, best.unsqueeze(-1)).squeeze(-1)


RULES: internals.Table = dict.fromkeys(
    (aten.fractional_max_pool2d.default, aten.fractional_max_pool3d.default), _fractional_max_pool
)
