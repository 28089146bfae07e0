"""The operations on `Tensor`s that several families need."""

from typing import Any

from torch_mlir import ir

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
