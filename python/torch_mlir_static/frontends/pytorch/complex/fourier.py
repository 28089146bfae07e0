"""The three transforms that PyTorch decomposes `torch.fft` to, as products with small matrices."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.complex.pair import Pair, product

aten: Any = internals.aten
prims: Any = torch.ops.prims

_ONE_MATRIX = 512
"""A longer transform is split into shorter ones or, if its length is a prime, padded."""


def _constant(values: Any, dtype: torch.dtype) -> torch.Tensor:
    with internals.untraced():
        tensor = torch.tensor(values, dtype=dtype)
    return internals.constant(tensor)


def _roots(rows: int, columns: int, turn: int, like: Any) -> Pair:
    """`exp(2πi * row * column / turn)`."""
    steps = np.outer(np.arange(rows), np.arange(columns)) % abs(turn)
    return _pair(np.exp(2j * np.pi * steps / turn).round(15), like)  # A quarter turn is exact.


def _pair(values: Any, like: Any) -> Pair:
    dtype = (like.real if isinstance(like, Pair) else like).dtype
    return Pair(values.real, values.imag).map(lambda part: _constant(part, dtype))


def _each(x: Any, function: Any) -> Any:
    return x.map(function) if isinstance(x, Pair) else function(x)


def _last(x: Any, length: int, sign: int, kept: int) -> Pair:
    """The first `kept` frequencies of the last dim, by Cooley and Tukey."""
    rows = next(n for n in range(math.isqrt(length), 0, -1) if length % n == 0)
    if length <= _ONE_MATRIX:
        return product(torch.matmul, x, _roots(length, kept, sign * length, x))
    if rows == 1:
        return _by_chirp(x, length, sign, kept)
    columns = length // rows
    x = _last(_each(x, lambda part: part.unflatten(-1, (rows, columns)).mT), rows, sign, rows)
    x = product(operator.mul, x, _roots(columns, rows, sign * length, x))
    spectrum = _last(x.map(lambda part: part.mT), columns, sign, columns)
    return spectrum.map(lambda part: part.mT.flatten(-2)[..., :kept])


def _by_chirp(x: Any, length: int, sign: int, kept: int) -> Pair:
    """Bluestein's: as `2nk = n² + k² - (k - n)²`, a convolution whose length is a power of two."""
    size, steps = 1 << (length + kept - 2).bit_length(), np.arange(length)
    chirp = np.exp(sign * 1j * np.pi * (steps**2 % (2 * length)) / length)
    kernel = np.zeros(size, complex)
    kernel[-steps], kernel[:kept] = chirp.conj(), chirp[:kept].conj()
    x = product(operator.mul, x, _pair(chirp, x))
    x = _last(x.map(lambda part: torch.constant_pad_nd(part, (0, size - length))), size, -1, size)
    x = _last(product(operator.mul, x, _pair(np.fft.fft(kernel) / size, x)), size, 1, kept)
    return product(operator.mul, x, _pair(chirp[:kept], x))


def _along(x: Any, dim: int, sign: int, is_halved: bool = False) -> Pair:
    x = _each(x, lambda part: part.transpose(dim, -1))
    length = int((x.real if isinstance(x, Pair) else x).shape[-1])
    kept = length // 2 + 1 if is_halved else length
    return _last(x, length, sign, kept).map(lambda part: part.transpose(dim, -1))


def _of_complex(op: Any, x: Any, *, dim: Sequence[int], forward: bool) -> Any:
    for each in dim:
        x = _along(x, each, -1 if forward else 1)
    return x


def _of_real(op: Any, x: Any, *, dim: Sequence[int], onesided: bool) -> Any:
    return _of_complex(op, _along(x, dim[-1], -1, onesided), dim=dim[:-1], forward=True)


def _to_real(op: Any, x: Pair, *, dim: Sequence[int], last_dim_size: int) -> Any:
    """Each frequency but the first and the middle one also stands for its mirror image."""
    length = int(last_dim_size)
    kept = length // 2 + 1
    counts = [1 if 2 * frequency % length == 0 else 2 for frequency in range(kept)]
    weights = _constant(counts, x.real.dtype)

    def whole(part: torch.Tensor) -> Any:
        half = part.transpose(dim[-1], -1)[..., :kept] * weights
        return torch.constant_pad_nd(half, (0, length - kept))

    x = _of_complex(op, x, dim=dim[:-1], forward=False)
    return _last(x.map(whole), length, 1, length).real.transpose(dim[-1], -1)


RULES: internals.Table = {
    prims.fft_c2c.default: _of_complex,
    prims.fft_r2c.default: _of_real,
    prims.fft_c2r.default: _to_real,
}


def _stft(
    x: Any, n_fft: int, hop: Any = None, width: Any = None, window: Any = None, *rest: Any
) -> Any:
    return internals.STFT(x, n_fft, hop, width, window, False, "constant", *rest)


def _frequencies(count: int, n: int, d: float = 1.0, *, dtype: Any = None, **_: Any) -> Any:
    return torch.arange(count).to(dtype or torch.get_default_dtype()) * (1 / (n * d))


def _signed_frequencies(n: int, d: float = 1.0, **options: Any) -> Any:
    rising = _frequencies(n // 2 + 1, n, d, **options)
    return torch.cat([rising[: (n + 1) // 2], -rising[1:].flip(0)])


def _inverse_hermitian(x: Any, s: Any = None, dim: Any = None, norm: str | None = None) -> Any:
    """The conjugate of `rfftn`, scaled as an inverse. PyTorch's own cannot be traced on one dim."""
    opposite = {"ortho": "ortho", "forward": "backward"}.get(norm or "", "forward")
    return torch.fft.rfftn(x, s, dim, opposite).conj_physical()


def decompositions() -> internals.Table:
    """From PyTorch's functions to those three. Nearly all are its own."""
    own = internals.all_decompositions()
    return {
        **{op: rule for op, rule in own.items() if str(op).startswith("aten.fft_")},
        aten.fft_ihfftn.default: _inverse_hermitian,
        aten.stft.center: internals.STFT,
        aten.stft.default: _stft,
        aten.istft.default: internals.ISTFT,
        aten.fft_fftfreq.default: _signed_frequencies,
        aten.fft_rfftfreq.default: lambda n, *d, **kw: _frequencies(n // 2 + 1, n, *d, **kw),
    }
