"""Random numbers. torch-mlir's TOSA, and MLIR's `stablehlo.rng`, give every op the same ones."""

import math
import zlib

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.selection import positions
from torch_mlir_static.rewrite.tensor import INDEX, Tensor, working_float

_MIXING = ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1))
"""The shifts and factors of MurmurHash3's finalizer."""
_BITS = {"f16": 10, "bf16": 7}
"""How many random bits a float holds, with the half that keeps it from 0 and 1. Else 23."""


@rule("uniform")
def uniform(
    node: Node, x: Tensor, low: float, high: float, _: None, *, reseeds: bool = False
) -> Tensor:
    """uniform(x) -> a hash of each element's position and of the op's

    With `reseeds` it also takes in one number of the target's own generator.
    """
    place = list(node.op.block.operations).index(node.op)
    state = x.constant(zlib.crc32(f"{place} {x.shape}".encode()), INDEX)
    if reseeds:
        one = x.constant([0], "f32")
        state ^= final(one.emit("uniform", one, 0.0, float(1 << 24), None)).to(INDEX).reshape()
    strides = {dim: math.prod(x.shape[dim + 1 :]) for dim in range(x.rank)}
    state = _mixed(_mixed(positions(x, strides)) ^ state)
    count = 1 << _BITS.get(x.dtype, 23)
    share = ((state & (count - 1)).to(working_float(x.dtype)) + 0.5) * (1 / count)
    return (share * (high - low) + low).to(x.dtype)


@rule("aten.bernoulli.p valsem.aten.bernoulli.float", "", keep=True)
def bernoulli(node: Node, x: Tensor, chance: float, _: None) -> Tensor:
    """bernoulli(x, p) -> uniform(x) < p, in f32 where torch-mlir's decomposition takes f64"""
    zeros = x.constant(0, "f32").expand(x.shape)
    return (zeros.emit("uniform", zeros, 0.0, 1.0, None) < chance).to(node.result.dtype)


def _mixed(x: Tensor) -> Tensor:
    for shift, factor in _MIXING:
        x = (x ^ (x.binary("bitwise_right_shift.Tensor", shift) & ((1 << 32 - shift) - 1))) * factor
    return x
