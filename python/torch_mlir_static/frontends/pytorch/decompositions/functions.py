"""Torch functions that need a rule before they become ops: their C++ would fix a size."""

import builtins
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch.nn import functional

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions import subscripts

_LEN, _SQRT = builtins.len, math.sqrt


@contextmanager
def builtins_on_sizes(enabled: bool) -> Iterator[None]:
    """Whether `len(x)` and `math.sqrt(n)` keep a size symbolic, within the block."""
    with ExitStack() as patches:
        patches.enter_context(patch.object(builtins, "len", _len if enabled else _LEN))
        patches.enter_context(patch.object(math, "sqrt", _sqrt if enabled else _SQRT))
        yield


def _len(value: Any) -> Any:
    return value.__len__() if isinstance(value, torch.Tensor) else _LEN(value)  # type: ignore[no-untyped-call]


def _sqrt(value: Any) -> Any:
    is_symbolic = isinstance(value, torch.SymInt | torch.SymFloat)
    return torch.sym_sqrt(torch.sym_float(value)) if is_symbolic else _SQRT(value)  # type: ignore[no-untyped-call]


def _deep_copy(tensor: torch.Tensor, memo: dict[int, Any]) -> torch.Tensor:
    """`memo` has what the same `deepcopy` has copied so far."""
    earlier = (x for x in internals.leaves(memo) if isinstance(x, torch.Tensor))
    if any(internals.are_aliases(tensor, x) for x in earlier):
        raise NotImplementedError("deepcopy of tensors that share memory; clone them instead")
    return tensor.detach().clone()


def _one_hot(tensor: torch.Tensor, num_classes: Any = -1) -> Any:
    """PyTorch counts the classes in C++, where a constant tensor has no values."""
    if isinstance(num_classes, int) and num_classes == -1:
        return functional.one_hot(tensor, tensor.max().item() + 1)  # type: ignore[arg-type]
    return NotImplemented


def _equal(input: torch.Tensor, other: torch.Tensor) -> Any:
    """PyTorch takes the answer out of a tensor in C++, where it cannot stay symbolic."""
    return input.shape == other.shape and (input == other).all().item()


def _all_close(*args: Any, **options: Any) -> Any:
    return torch.isclose(*args, **options).all().item()


def _assert(condition: Any, message: str) -> None:
    is_tensor = isinstance(condition, torch.Tensor)
    (internals.assert_tensor if is_tensor else internals.check)(condition, message)


def _linspace(start: Any, end: Any, steps: Any, *, dtype: Any = None, **options: Any) -> Any:
    """The second half counts down from `end`, as in eager, so that both ends are exact."""
    if not any(map(internals.is_bounded, (start, end, steps))) or "out" in options:
        return NotImplemented
    dtype = dtype or torch.get_default_dtype()
    exact = torch.promote_types(dtype, torch.float32) if dtype.is_floating_point else torch.float64
    start, end, count = (_scalar(number, exact) for number in (start, end, steps))
    index = torch.arange(steps, device=options.get("device")).to(exact)
    step = (end - start) / (count - 1).clamp(min=1)
    rises = index < (count / 2).floor().clamp(min=1)
    return torch.where(rises, start + step * index, end - step * (count - 1 - index)).to(dtype)


def _logspace(start: Any, end: Any, steps: Any, base: float = 10.0, **options: Any) -> Any:
    dtype = options.pop("dtype", None) or torch.get_default_dtype()
    exact = torch.promote_types(dtype, torch.float32)
    exponents = _linspace(start, end, steps, dtype=exact, **options)
    return exponents if exponents is NotImplemented else (base**exponents).to(dtype)


def _hamming_window(
    window_length: Any,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    **options: Any,
) -> Any:
    if not internals.is_bounded(window_length):
        return NotImplemented
    count = _scalar(window_length, torch.float32)
    period = count if periodic else (count - 1).clamp(min=1)
    window = alpha - beta * (torch.arange(window_length) * (2 * math.pi / period)).cos()
    return torch.where(count > 1, window, 1).to(options.get("dtype") or torch.get_default_dtype())


def _hann_window(window_length: Any, periodic: bool = True, **options: Any) -> Any:
    return _hamming_window(window_length, periodic, 0.5, 0.5, **options)


def _scalar(number: Any, dtype: torch.dtype) -> torch.Tensor:
    if isinstance(number, torch.Tensor):
        return number.to(dtype)
    return torch.full((), number, dtype=dtype)


def _roll(input: torch.Tensor, shifts: Any, dims: Any = ()) -> Any:
    if all(internals.hint(size) is not None for size in input.shape):
        return NotImplemented
    x = input
    shifts, dims = (each if isinstance(each, list | tuple) else [each] for each in (shifts, dims))
    if not dims:
        return _roll(x.flatten(), shifts, 0).view(x.shape)
    for shift, dim in zip(shifts, dims, strict=True):
        length = _scalar(x.shape[dim], torch.int64).clamp(min=1)
        x = x.index_select(dim, (torch.arange(x.shape[dim]) - shift) % length)
    return x


def _diff(
    input: torch.Tensor, n: int = 1, dim: int = -1, prepend: Any = None, append: Any = None
) -> Any:
    parts = [part for part in (prepend, input, append) if part is not None]
    if all(internals.hint(part.shape[dim]) is not None for part in parts):
        return NotImplemented
    x = torch.cat(parts, dim)
    for _ in range(n):
        index = torch.arange(torch.sym_max(x.shape[dim] - 1, 0))  # type: ignore[no-untyped-call]
        later, earlier = x.index_select(dim, index + 1), x.index_select(dim, index)
        x = later ^ earlier if x.dtype is torch.bool else later - earlier
    return x


def _fill_diagonal(x: torch.Tensor, fill_value: Any, wrap: bool = False) -> Any:
    if wrap or x.dim() != 2 or all(isinstance(size, int) for size in x.shape):
        return NotImplemented
    return x.masked_fill_(torch.arange(x.shape[0])[:, None] == torch.arange(x.shape[1]), fill_value)


def _pool(
    pool: Any, input: torch.Tensor, kernel_size: Any, stride: Any = None, *rest: Any, **options: Any
) -> Any:
    """`max_pool1d(x, x.size(2))`: a window as large as a bounded dim is a reduction of that dim."""
    kernel = _per_axis(pool, kernel_size)
    whole = [axis for axis in range(-len(kernel), 0) if internals.is_bounded(kernel[axis])]
    if not whole or rest or options.get("padding") or options.get("divisor_override"):
        return NotImplemented
    if options.get("dilation", 1) != 1 or any(kernel[a] != input.shape[a] for a in whole):
        return NotImplemented
    strides = _per_axis(pool, kernel if stride is None else stride)
    for axis in whole:
        kernel[axis] = strides[axis] = 1
    reduce = torch.amax if pool.__name__.startswith("max") else torch.mean
    return pool(reduce(input, whole, keepdim=True), kernel, strides, **options)


def _per_axis(pool: Any, option: Any) -> list[Any]:
    given = list(option) if isinstance(option, list | tuple) else [option]
    return given * int(pool.__name__[-2]) if len(given) == 1 else given


_POOLS = [getattr(functional, f"{kind}_pool{n}d") for kind in ("max", "avg") for n in (1, 2, 3)]

SHORTCUT_EMPTIES = (
    functional.cross_entropy,
    functional.nll_loss,
    functional.batch_norm,
    torch.cdist,
)
"""These ask whether a tensor is empty only to return early."""

RULES: internals.Table = {
    **dict.fromkeys((torch.roll, torch.Tensor.roll), _roll),
    **dict.fromkeys((torch.diff, torch.Tensor.diff), _diff),
    torch.Tensor.fill_diagonal_: _fill_diagonal,
    **{pool: partial(_pool, pool) for pool in _POOLS},
    torch.Tensor.__setitem__: subscripts.set_item,
    **dict.fromkeys((torch.equal, torch.Tensor.equal), _equal),
    **dict.fromkeys((torch.allclose, torch.Tensor.allclose), _all_close),
    torch.Tensor.__deepcopy__: _deep_copy,
    functional.one_hot: _one_hot,
    internals.PYTHON_ASSERT: _assert,
    torch.linspace: _linspace,
    torch.logspace: _logspace,
    torch.hamming_window: _hamming_window,
    torch.hann_window: _hann_window,
}
"""A rule that gives NotImplemented leaves the call as it is."""
