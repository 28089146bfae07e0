"""DFT and STFT as products with a constant matrix, since no back end has complex transforms."""

import numpy as np

from torch_mlir_static.frontends.onnx.to_aten.algebra import matmul
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import fits_table, frames, take
from torch_mlir_static.rewrite.tensor import Tensor

MAX_LENGTH = 4096
"""The matrix grows with the square of the length. A longer transform is left to torch-mlir."""


@rule("DFT", "onnx")
def dft(node: Node, x: Tensor, length: Tensor | None = None, axis: Tensor | None = None) -> Tensor:
    """DFT -> a product with a constant matrix"""
    given = axis.literal() if axis else np.array(-2)
    if given is None:
        node.decline("its axis is not constant")
    dim, inverse = given.item() % x.rank, bool(node.attributes.get("inverse"))
    count = size = node.result.shape[dim]
    if node.attributes.get("onesided") and not inverse:
        if (known := length.literal() if length else np.array(x.shape[dim])) is None:
            node.decline("its length is not constant")
        size = known.item()
    if size > MAX_LENGTH:
        node.decline("it is too long for a matrix")
    is_half = inverse and node.attributes.get("onesided")
    x = x.slice(dim, 0, min(x.shape[dim], size // 2 + 1 if is_half else size))
    x = x.movedim(dim, -2)
    if is_half:  # Each frequency but the first and the middle one stands for its mirror too.
        x *= x.constant(np.where(2 * np.arange(x.shape[-2]) % size == 0, 1, 2)[:, None])
    roots = _roots(size).conj() / size if inverse else _roots(size)
    return _transform(x, roots, count, node.result.shape[-1]).movedim(-2, dim)


@rule("STFT", "onnx")
def stft(
    node: Node, x: Tensor, step: Tensor, window: Tensor | None = None, length: Tensor | None = None
) -> Tensor:
    """STFT -> its frames, and a product with a constant matrix"""
    hop = step.literal()
    known = np.array(window.numel) if window else length.literal() if length else None
    if hop is None or known is None or known.item() > MAX_LENGTH:
        node.decline("its step or length is not constant, or too long for a matrix")
    _, steps, count, _ = node.result.shape
    x = x if x.rank == 3 else x.unsqueeze(2)
    framed = frames(x, 1, steps, known.item(), hop.item())
    framed = framed * window.unsqueeze(1) if window else framed
    return _transform(framed, _roots(known.item()), count, 2)


def _roots(size: int) -> np.ndarray:
    return np.exp(-2j * np.pi * np.arange(size) / size)


def _transform(x: Tensor, roots: np.ndarray, count: int, parts: int) -> Tensor:
    """The first `count` frequencies. The last dim of `x` and of the result has the complex parts.

    Each element of the matrix is one of `roots`. A large one is gathered from them at run time.
    """
    *outer, times, given = x.shape
    by_part = np.stack([roots, roots * 1j][:given], 1)
    table = np.stack([by_part.real, by_part.imag][:parts], -1)
    shape = times * given, count * parts
    if fits_table(times * count):
        turns = np.outer(np.arange(times), np.arange(count)) % len(roots)
        matrix = x.constant(table[turns].swapaxes(1, 2).reshape(shape))
    else:
        places = (x.iota(times).unsqueeze(1) * x.iota(count)).binary("remainder.Tensor", len(roots))
        matrix = take(x.constant(table), 0, places).movedim(2, 1).reshape(*shape)
    rows = x.reshape(x.numel // shape[0], shape[0])
    return matmul(rows, matrix).reshape(*outer, count, parts)
