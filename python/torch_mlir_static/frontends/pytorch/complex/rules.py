"""The ops on complex tensors. A rule takes the op, then its arguments with `Pair`s in them."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.complex.pair import Pair, product

aten: Any = internals.aten

_LINEAR = {
    (0,): "permute transpose t slice select expand squeeze unsqueeze clone alias detach flip roll "
    "repeat index index_select gather diagonal unfold unfold_backward tril triu sum mean cumsum "
    "neg cat stack zeros_like empty_like",
    (0, 1): "copy slice_scatter select_scatter diagonal_scatter",
    (0, 2): "index_put",
    (1, 2): "where",
}
"""The ops that treat both parts alike, by the positions of the operands that hold values."""


def _linear(positions: Sequence[int], op: Any, *args: Any, **options: Any) -> Any:
    if len(args) <= max(positions):
        return NotImplemented
    if dtype := options.get("dtype"):
        if not dtype.is_complex:
            return NotImplemented
        options["dtype"] = dtype.to_real()

    def on(part: str) -> Any:
        def taken(operand: Any) -> Any:
            return getattr(Pair.of(operand), part)

        operands = [
            internals.map_leaves(taken, arg) if position in positions else arg
            for position, arg in enumerate(args)
        ]
        return op(*operands, **options)

    return Pair(on("real"), on("imag"))


def _copy(op: Any, target: Any, source: Any, *rest: Any) -> Any:
    if isinstance(target, Pair):
        return _linear((0, 1), op, target, source, *rest)
    return op(target, source.real, *rest)


def _add(a: Any, b: Any, alpha: Any = 1) -> Pair:
    a, b = Pair.of(a), Pair.of(b)
    b = b if alpha == 1 else product(operator.mul, b, alpha)
    return Pair(a.real + b.real, a.imag + b.imag)


def _subtract(a: Any, b: Any, alpha: Any = 1) -> Pair:
    return _add(a, Pair.of(b).map(operator.neg), alpha)


def _divide(a: Any, b: Any) -> Pair:
    if not isinstance(b, Pair):
        return product(operator.truediv, a, b)
    length = b.abs() if isinstance(b.real, Tensor) else abs(complex(b.real, b.imag))
    turned = product(operator.mul, a, b.conj().map(lambda part: part / length))
    return turned.map(lambda part: part / length)


def _exp(z: Pair) -> Pair:
    return Pair.polar(z.real.exp(), z.imag)


def _log(z: Pair) -> Pair:
    return Pair(z.abs().log(), z.angle())


def _power(z: Pair, exponent: Any) -> Any:
    if not isinstance(exponent, int | float):
        return NotImplemented
    if exponent in range(1, 5):
        return functools.reduce(functools.partial(product, operator.mul), [z] * int(exponent))
    return Pair.polar(z.abs() ** exponent, z.angle() * exponent)


def _equal(a: Any, b: Any) -> Any:
    a, b = Pair.of(a), Pair.of(b)
    return (a.real == b.real) & (a.imag == b.imag)


def _pad(z: Pair, amounts: Sequence[int], value: Any = 0) -> Pair:
    pad, value = aten.constant_pad_nd, Pair.of(value)
    return Pair(pad(z.real, amounts, value.real), pad(z.imag, amounts, value.imag))


def _convert(x: Any, dtype: Any = None, **_: Any) -> Any:
    if dtype is None:
        return x
    if dtype.is_complex:
        return Pair.of(x).map(lambda part: part.to(dtype.to_real()))
    return ~_equal(x, 0) if dtype is torch.bool else x.real.to(dtype)


def _full(size: Sequence[int], value: Any, dtype: Any = None, **options: Any) -> Pair:
    real = dtype.to_real() if dtype else torch.get_default_dtype()
    return Pair.of(value).map(lambda part: torch.full(size, part, dtype=real))


def _norm(z: Pair, *args: Any, **options: Any) -> Any:
    return aten.linalg_vector_norm(z.abs(), *args, **options)


_FORMULAS: dict[str, Callable[..., Any]] = {
    "complex": Pair,
    "polar": Pair.polar,
    "view_as_complex": lambda x: Pair(x[..., 0], x[..., 1]),
    "view_as_real": Pair.stacked,
    "view.default _unsafe_view": lambda z, size: z.map(lambda part: part.reshape(size)),
    "_conj _conj_physical conj_physical": Pair.conj,
    "_to_copy": _convert,
    "full.default": _full,
    "zeros.default empty.memory_format": lambda size, **options: _full(size, 0, **options),
    "ones.default": lambda size, **options: _full(size, 1, **options),
    "scalar_tensor": lambda value, **options: _full((), value, **options),
    "constant_pad_nd": _pad,
    "add.Tensor add.Scalar": _add,
    "sub.Tensor sub.Scalar": _subtract,
    "mul.Tensor mul.Scalar": functools.partial(product, operator.mul),
    "mm.default bmm.default mv dot matmul": functools.partial(product, torch.matmul),
    "div.Tensor div.Scalar": _divide,
    "reciprocal": functools.partial(_divide, 1),
    "abs": Pair.abs,
    "angle": Pair.angle,
    "exp.default": _exp,
    "log.default": _log,
    "sqrt.default": lambda z: _power(z, 0.5),
    "pow.Tensor_Scalar": _power,
    "eq.Tensor eq.Scalar": _equal,
    "ne.Tensor ne.Scalar": lambda a, b: ~_equal(a, b),
    "linalg_vector_norm": _norm,
}

MAKERS = (aten.complex.default, aten.polar.default, aten.view_as_complex.default)
"""The ops that make a complex tensor of real ones."""

ON_WHOLE = frozenset(
    op
    for name in ("einsum", "linear", "outer", "tensordot", "pad", "square", "hstack", "vstack")
    for op in internals.overloads(name)
)
"""The ops that PyTorch composes of others. Their rule takes and gives tensors."""


def table() -> internals.Table:
    found: internals.Table = dict.fromkeys(ON_WHOLE, internals.composed)
    for positions, names in _LINEAR.items():
        found |= dict.fromkeys(internals.overloads(names), functools.partial(_linear, positions))
    for names, formula in _FORMULAS.items():
        found |= dict.fromkeys(internals.overloads(names), functools.partial(_by, formula))
    found[torch.ops.prims.convert_element_type.default] = functools.partial(_by, _convert)
    found[torch.ops.prims.conj_physical.default] = functools.partial(_by, Pair.conj)
    return {**found, aten.copy.default: _copy}


def _by(formula: Callable[..., Any], op: Any, *args: Any, **options: Any) -> Any:
    return formula(*args, **options)
