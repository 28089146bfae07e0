"""The operations on `Tensor`s that several families need."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite.selection import along
from torch_mlir_static.rewrite.tensor import DTYPE_CODES, DYNAMIC, Tensor, broadcast


def unary(name: str, x: Tensor, *options: Any) -> Tensor:
    return x.emit(name, x, *options)


def clamp(x: Tensor, low: float | None, high: float | None) -> Tensor:
    return unary("clamp", x, low, high)


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """`numpy.matmul`."""
    columns = b.shape[-1:] if b.rank > 1 else ()
    shape = (*broadcast(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *columns)
    return a.emit("mm" if a.rank == b.rank == 2 else "matmul", a, b, shape=shape)


def select(x: Tensor, dim: int, index: int | ir.Value) -> Tensor:
    return x.emit("select.int", x, dim, index, shape=x.resized(dim))


def size_of(x: Tensor, dim: int) -> int | ir.Value:
    if x.shape[dim] != DYNAMIC:
        return x.shape[dim]
    return x.builder.op("aten.size.int", "!torch.int", x.value, dim % x.rank)


def zeros(like: Tensor, *sizes: int | ir.Value) -> Tensor:
    shape = [size if isinstance(size, int) else DYNAMIC for size in sizes]
    return like.emit("zeros", sizes, DTYPE_CODES[like.dtype], None, None, None, shape=shape)


def positions(x: Tensor, dim: int) -> Tensor:
    """0, 1, 2, ... along `dim`, shaped to broadcast with `x`."""
    dim %= x.rank
    if x.shape[dim] != DYNAMIC:
        return x.constant(along(np.arange(x.shape[dim]), dim, x.rank), "si64")
    options = DTYPE_CODES["si64"], None, None, None
    steps = x.emit("arange", size_of(x, dim), *options, shape=[DYNAMIC], dtype="si64")
    return steps.reshape(DYNAMIC, *[1] * (x.rank - 1 - dim))


def pad(x: Tensor, dim: int, before: int, after: int, fill: float = 0) -> Tensor:
    """`Tensor.pad`, also of a dynamic dim."""
    if x.shape[dim] != DYNAMIC or before == after == 0:
        return x.pad(dim, before, after, fill)
    return unary("constant_pad_nd", x, [0, 0] * (x.rank - 1 - dim) + [before, after], fill)


def repeat(
    steps: int | ir.Value,
    carried: Sequence[Tensor],
    body: Callable[[ir.Value, list[Tensor]], Sequence[Tensor]],
) -> list[Tensor]:
    """A `prim.Loop`. In `body`, the first operand of each op must be a tensor of that step."""
    types, outside = [tensor.value.type for tensor in carried], carried[0].builder
    operands = [outside.value(item) for item in (steps, True, *(t.value for t in carried))]
    location = operands[1].location
    with location.context, location:
        after_operands = ir.InsertionPoint.after(operands[1].owner)
        loop = ir.Operation.create("torch.prim.Loop", types, operands, regions=1, ip=after_operands)
        block = loop.regions[0].blocks.append(operands[0].type, *types)
        step, *arguments = block.arguments
        end = ir.Operation.create(
            "torch.prim.Loop.condition", [], [operands[1], *arguments], ip=ir.InsertionPoint(block)
        )
    inside = Builder(end)
    state = [replace(t, builder=inside, value=v) for t, v in zip(carried, arguments, strict=True)]
    for position, (tensor, type) in enumerate(zip(body(step, state), types, strict=True), 1):
        end.operands[position] = inside.op("tensor_static_info_cast", type, tensor.value)
    return [replace(t, value=value) for t, value in zip(carried, loop.results, strict=True)]
