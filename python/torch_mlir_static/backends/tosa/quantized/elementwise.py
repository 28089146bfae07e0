"""The rules for elementwise ops."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from torch_mlir_static.backends.tosa.quantized import curves, functions, integers, reductions
from torch_mlir_static.backends.tosa.quantized.choices import comparable
from torch_mlir_static.backends.tosa.quantized.functions import FUNCTIONS
from torch_mlir_static.backends.tosa.quantized.integers import CODES, compact
from torch_mlir_static.backends.tosa.quantized.layout import Laid, combine
from torch_mlir_static.backends.tosa.quantized.picking import expand
from torch_mlir_static.backends.tosa.quantized.reals import Coded, Constant, Real, widen
from torch_mlir_static.backends.tosa.quantized.wide import Wide
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import BOOL, as_array
from torch_mlir_static.support.arrays import Array
from torch_mlir_static.support.coding import Coding

_ON_CODES = ("maximum", "minimum", "to", "where")
"""The ops whose result may be a tensor of codes, and no float one."""
_UNDER_HALF = 0.498
_VANISHING = 32
"""How far below the largest operand of a softmax another counts for nothing."""


@rule(" ".join(FUNCTIONS))
def elementwise(node: Node, *operands: Any) -> Real:
    """f(codes) -> another table for them; f(x, y) -> fixed-point arithmetic"""
    result, kind = node.result, node.name.partition(".")[0]
    tensors = [item for item in operands if isinstance(item, Coded | Wide | Laid)]
    if not tensors:
        values = _evaluate(node, [compact(x.values) if _is_constant(x) else x for x in operands])
        return Constant(np.broadcast_to(values, result.shape))
    if tabulated := _tabulate(node, operands):
        return tabulated.moved(partial(expand, shape=result.shape))
    if kind not in _ARITHMETIC or not (result.is_float or kind in _ON_CODES):
        node.decline("it is no function of one quantized tensor")
    if any(isinstance(item, Laid) for item in operands[kind == "where" :]):
        node.decline("an operand is not quantized")
    return _ARITHMETIC[kind](node, *operands)


def _is_constant(item: Any) -> bool:
    return isinstance(item, Constant)


def _evaluate(node: Node, operands: list[Any]) -> Array:
    """NumPy would compute with narrow integers in their own type, or in float16."""
    if not node.result.is_float and node.name.startswith(("pow", "remainder", "fmod")):
        node.decline("NumPy and PyTorch differ on it for integers")
    wider = np.float32 if node.result.is_float else np.int64
    is_narrow = [isinstance(x, np.ndarray) and x.dtype.kind in "iu" for x in operands]
    given = [
        x.astype(wider) if narrow else x for x, narrow in zip(operands, is_narrow, strict=True)
    ]
    with np.errstate(all="ignore"):
        return as_array(FUNCTIONS[node.name](*given), node.result.dtype)


def _tabulate(node: Node, operands: tuple[Any, ...]) -> Coded | None:
    """The result, if all operands are numbers or functions of the same codes."""
    coded = [item for item in operands if isinstance(item, Coded)]
    columns = []
    for item in operands:
        if isinstance(item, Coded) and _same(item.codes, coded[0].codes):
            columns.append(item.table)
        elif _is_constant(item) and (number := compact(item.values)).size == 1:
            columns.append(number.reshape(()))
        elif isinstance(item, Real | Laid):
            return None
        else:
            columns.append(item)
    shares_levels = all((item.levels == coded[0].levels).all() for item in coded)
    levels = coded[0].levels if shares_levels else CODES
    return replace(coded[0], table=_evaluate(node, columns), levels=levels)


def _same(x: Laid, y: Laid) -> bool:
    return (x.value.value, x.order) == (y.value.value, y.order)


def _known(item: Any) -> Array | None:
    """The elements of a number or a constant."""
    if isinstance(item, Coded | Wide):
        return None
    return compact(item.values if _is_constant(item) else item)


def _whole(node: Node, x: Real) -> Wide:
    """`x` in the shape of the result, as a constant must not be larger than it."""
    number = widen(x)
    if number.shape == node.result.shape:
        return number
    return number.moved(partial(expand, shape=node.result.shape))


def _sum(node: Node, x: Any, y: Any, alpha: float) -> Real:
    if (constant := _known(y)) is not None:
        return _shifted(node, _whole(node, x), constant * alpha)
    if (constant := _known(x)) is not None:
        return _shifted(node, _whole(node, y).scaled(alpha), constant)
    return widen(x).add(widen(y).scaled(alpha))


def _shifted(node: Node, x: Wide, amount: Array) -> Wide:
    """The mask of a softmax needs to be only so low that the masked elements vanish."""
    if (dim := reductions.softmax_dim(node.result.value)) is not None:
        low, high = x.interval
        kept = float(np.broadcast_to(amount, x.shape).max(dim).min())
        amount = np.maximum(amount, kept - (high - low) - _VANISHING)
    return x.shifted(amount)


def _raised(fill: Real, other: Real) -> Real:
    """Likewise for a number that replaces elements of `other`."""
    if (
        not isinstance(fill, Constant)
        or isinstance(other, Constant)
        or compact(fill.values).size > 1
    ):
        return fill
    return Constant(np.maximum(fill.values, widen(other).interval[0] - _VANISHING))


def _difference(node: Node, x: Any, y: Any, alpha: float) -> Real:
    """What is left below a maximum is never positive, and of codes it fits in codes again."""
    if reductions.dim_below_maximum(node.op) is None:
        return _sum(node, x, y, -alpha)
    lines = [item.linear() for item in (x, y) if isinstance(item, Coded)]
    if len(lines) < 2 or not lines[0] or not lines[1] or not _share_a_line(lines[0], lines[1]):
        return widen(x).add(widen(y).scaled(-1)).within(high=0)
    ints = [integers.rescale(line.ints, 1, "i32", line.zero) for line in lines if line]
    codes = integers.rescale(integers.add(ints[0], ints[1], "sub"), 1, "i8", new_zero=127)
    return Coded(codes, as_array((CODES - 127) * lines[0].unit, node.result.dtype), x.coding)


def _share_a_line(x: Wide, y: Wide) -> bool:
    gap = abs(float(x.offset - y.offset))
    return x.unit > 0 and math.isclose(x.unit, y.unit, rel_tol=1e-5) and gap < x.unit / 100


def _product(node: Node, x: Any, y: Any) -> Real:
    for factor, other in (x, y), (y, x):
        if (constant := _known(factor)) is not None:
            return _whole(node, other).scaled(constant)
    first = widen(x)
    return first.multiply(first if y is x else widen(y))


def _quotient(node: Node, x: Any, y: Any) -> Real:
    with np.errstate(divide="ignore"):
        if isinstance(y, Wide):
            return _product(node, x, curves.power(y, -1))
        if isinstance(y, Coded):
            return _product(node, x, replace(y, table=1 / y.table))
        return _product(node, x, 1 / np.asarray(_known(y), np.float64))


def _power(node: Node, x: Any, y: Any) -> Real:
    exponent = _known(y)
    if exponent is None or exponent.size > 1:
        node.decline("its exponent is not one constant")
    return curves.power(widen(x), exponent.item())


def _extreme(node: Node, x: Real, y: Real) -> Real:
    for limit, other in (x, y), (y, x):
        if (number := _known(limit)) is not None and number.size == 1:
            side = "low" if node.name == "maximum" else "high"
            return _whole(node, other).clipped(**{side: number.item()})
    ints, meaning = comparable(node, [x, y])
    if ints[0].dtype == "i32":
        return meaning(combine(node.name, *ints))
    chosen = combine(node.name, *(integers.rescale(codes, 1, "i32") for codes in ints))
    return meaning(integers.rescale(chosen, 1, "i8"))


def _clamp(node: Node, x: Real, low: Any, high: Any) -> Real:
    limits = [_known(-np.inf if low is None else low), _known(np.inf if high is None else high)]
    numbers = [limit.item() for limit in limits if limit is not None and limit.size == 1]
    if len(numbers) < 2:
        node.decline("its limits are not two numbers")
    return widen(x).clipped(*numbers)


def _where(node: Node, condition: Any, x: Real, y: Real) -> Real:
    if reductions.softmax_dim(node.result.value) is not None:
        x, y = _raised(x, y), _raised(y, x)
    if isinstance(condition, Coded):
        flags = integers.look_up(condition.codes, condition.table.astype(np.int8))
        condition = flags.holding(flags.value.to(BOOL))
    ints, meaning = comparable(node, [x, y], None if _is_constant(condition) else condition)
    if _is_constant(condition):
        condition = ints[0].with_rank(node.result.rank).constant(condition.values, BOOL)
    return meaning(combine("select", condition, *ints))


def _cast(node: Node, x: Wide, *_: Any) -> Real:
    """To 8 bits it rounds towards zero, as a resize of codes does, and saturates."""
    if node.result.is_float:
        return x
    dtype = as_array(0, node.result.dtype).dtype
    if dtype.name not in ("int8", "uint8"):
        node.decline("it casts a number that is not quantized")
    if dtype.kind == "u":
        whole = x.shifted(-_UNDER_HALF)
    else:
        whole = x.add(x.clipped(-_UNDER_HALF, _UNDER_HALF).scaled(-1))
    return Coded.of_integers(whole.encode(Coding.of_integers(dtype)), dtype)


def _flat_beyond(function: curves.Function, limit: float) -> Callable[..., Wide]:
    return lambda _, x: curves.interpolate(x, function, -limit, limit)


def _gelu(_: Node, x: Wide, approximation: str) -> Wide:
    gate = partial(functions.gelu_gate, approximation=approximation)
    return x.multiply(curves.interpolate(x, gate, -6, 6))


_ARITHMETIC: dict[str, Callable[..., Real]] = {
    "add": _sum,
    "sub": _difference,
    "rsub": lambda node, x, y, alpha: _sum(node, y, x, -alpha),
    "neg": lambda _, x: x.scaled(-1),
    "mul": _product,
    "div": _quotient,
    "pow": _power,
    "square": lambda _, x: x.multiply(x),
    "sqrt": lambda _, x: curves.power(x, 0.5),
    "rsqrt": lambda _, x: curves.power(x, -0.5),
    "reciprocal": lambda _, x: curves.power(x, -1),
    "exp": lambda _, x: curves.exp(x),
    "log": lambda _, x: curves.log(x),
    "sigmoid": _flat_beyond(functions.sigmoid, 14),
    "tanh": _flat_beyond(np.tanh, 7),
    "erf": _flat_beyond(functions.erf, 4),
    "gelu": _gelu,
    "maximum": _extreme,
    "minimum": _extreme,
    "clamp": _clamp,
    "relu": lambda _, x: x.clipped(low=0),
    "where": _where,
    "to": _cast,
}
"""For operands that no table covers. A function of one tensor gets a `Wide` one."""
