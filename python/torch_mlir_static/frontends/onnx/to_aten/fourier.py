"""DFT and STFT as products with a constant matrix, since no back end has complex transforms."""

import numpy as np

from torch_mlir_static.frontends.onnx.to_aten.algebra import matmul
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import take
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
    times = np.arange(x.shape[dim])
    basis = _basis(times, size, count)
    if inverse:
        basis = basis.conj() / size
    if is_half:  # Each frequency but the first and the middle one stands for its mirror too.
        basis = basis * np.where(2 * times % size == 0, 1, 2)[:, None]
    return _transform(x.movedim(dim, -2), basis, node.result.shape[-1]).movedim(-2, dim)


@rule("STFT", "onnx")
def stft(
    node: Node, x: Tensor, step: Tensor, window: Tensor | None = None, length: Tensor | None = None
) -> Tensor:
    """STFT -> a gather of frames, and a product with a constant matrix"""
    hop = step.literal()
    known = np.array(window.numel) if window else length.literal() if length else None
    if hop is None or known is None or known.item() > MAX_LENGTH:
        node.decline("its step or length is not constant, or too long for a matrix")
    _, frames, count, _ = node.result.shape
    times = np.arange(known.item())
    x = x if x.rank == 3 else x.unsqueeze(2)
    framed = take(x, 1, np.arange(frames)[:, None] * hop.item() + times)
    framed = framed * window.unsqueeze(1) if window else framed
    return _transform(framed, _basis(times, len(times), count), 2)


def _basis(times: np.ndarray, size: int, count: int) -> np.ndarray:
    """[times, the first `count` frequencies] of a transform of this size."""
    basis: np.ndarray = np.exp(-2j * np.pi * (np.outer(times, np.arange(count)) % size) / size)
    return basis


def _transform(x: Tensor, basis: np.ndarray, parts: int) -> Tensor:
    """`x @ basis`. The last dim of `x`, and of the result, holds the real and imaginary parts."""
    *outer, times, given = x.shape
    by_part = np.stack([basis, basis * 1j][:given], 1)
    matrix = np.stack([by_part.real, by_part.imag][:parts], -1).reshape(times * given, -1)
    rows = x.reshape(x.numel // len(matrix), len(matrix))
    return matmul(rows, x.constant(matrix)).reshape(*outer, basis.shape[1], parts)
