"""Sizes, arithmetic on them, and numbers that are read from a tensor."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.scope import Scope
from torch_mlir_static.passes.pad.sizes import Dim, Grid, Size
from torch_mlir_static.passes.pad.values import Op, Padded, Real, Scalar, as_tensor
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.selection import take
from torch_mlir_static.rewrite.tensor import BOOL, Tensor

_ON_INTEGERS: dict[str, Callable[..., Dim]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "floordiv", "neg")},
    "remainder": operator.mod,
    "abs": lambda a: sizes.maximum(a, -a),
    **dict.fromkeys(("min", "__and__"), sizes.minimum),
    **dict.fromkeys(("max", "__or__"), sizes.maximum),
    "__not__": lambda a: 1 - a,
    **sizes.COMPARISONS,
    "Bool": lambda a: 1 - sizes.equal(a, 0),
    **dict.fromkeys(("Int", "ceil", "floor"), lambda a: a),
}

_ON_FLOATS: dict[str, tuple[Callable[..., Any], Callable[..., Tensor]]] = {
    **{
        name: (getattr(operator, name),) * 2
        for name in ("add", "sub", "mul", "neg", "abs", "lt", "le", "gt", "ge")
    },
    "div": (np.divide, operator.truediv),
    "eq": (operator.eq, Tensor.eq),
    "ne": (operator.ne, lambda a, b: ~a.eq(b)),
    "pow": (np.power, lambda a, b: a.binary("pow.Tensor_Tensor", b)),
    "Bool": (lambda a: a != 0, lambda a: ~a.eq(0)),
    "Float": (lambda a: a,) * 2,
    "Int": (np.trunc, lambda a: a),
    "sqrt": (np.sqrt, lambda a: a.unary("sqrt")),
    "log": (np.log, lambda a: a.unary("log")),
    "ceil": (np.ceil, lambda a: a.unary("ceil")),
    "floor": (np.floor, lambda a: a.unary("floor")),
}
"""On arrays of 64 bits, and on tensors."""


@rule("size.int sym_size.int")
def size(node: Op, x: Padded, axis: int) -> Dim:
    """size(x, 1) -> the true size"""
    return x.shape[axis]


@rule("size numel sym_numel dim")
def of_shape(node: Op, x: Padded) -> Any:
    """numel(x) -> the product of the true sizes"""
    return {"size": list(x.shape), "dim": x.rank}.get(node.name, sizes.product(x.shape))


@rule("__getitem__.t", scalars=True)
def element(node: Op, items: list[Any], place: int) -> Any:
    """[a, b][1] -> b"""
    if not isinstance(place, int):
        node.refuse("it picks from a list by a number that is computed at run time")
    return items[place]


@rule(
    forms("add sub mul div eq ne lt le gt ge neg", "aten.{}.int", "aten.{}.float")
    + forms("add sub mul eq ne lt gt ge", "aten.{}.float_int")
    + forms("add mul pow", "aten.{}.int_float")
    + forms("add sub mul div floordiv.int remainder.int sqrt.int log.int __not__", "aten.{}")
    + forms("__and__ __or__ eq ne Int", "aten.{}.bool")
    + forms("Int.float Int.Scalar Float.Scalar Bool.int Bool.float", "aten.{}")
    + "aten.ceil.float aten.ceil.Scalar aten.floor.float prim.min.int prim.max.int prim.abs.Scalar",
    dialect="",
    scalars=True,
)
def arithmetic(node: Op, *operands: Any) -> Scalar:
    """mul.int(n, 2) -> the polynomial 2n"""
    name, scope = node.name.partition(".")[0], node.result.scope
    if name in _ON_INTEGERS and all(isinstance(item, int | Size) for item in operands):
        if name in ("floordiv", "remainder"):
            scope.require(1 - sizes.equal(operands[1], 0))
        return _ON_INTEGERS[name](*operands)
    result = real(scope, name, *operands)
    is_whole = node.result.dtype in ("!torch.int", "!torch.bool") or name in ("ceil", "floor")
    return whole(scope, result) if is_whole else result


def real(scope: Scope, name: str, *operands: Scalar) -> Real:
    """The float that the operator `name` gives."""
    on_arrays, on_tensors = _ON_FLOATS[name]
    tensor = on_tensors(*(as_tensor(scope, item, "f32") for item in operands))
    if any(isinstance(item, Real) and item.exact is None for item in operands):
        return Real(tensor)
    over = frozenset().union(*(x.symbols for x in operands if isinstance(x, Real | Size)))
    return Real(tensor, lambda known: on_arrays(*(_exact(x, known) for x in operands)), over)


def _exact(number: Scalar, known: Grid) -> Any:
    if isinstance(number, Real) and number.exact:
        return number.exact(known)
    return np.float64(1) * (sizes.evaluate(number, known) if isinstance(number, Size) else number)


def _all_values(number: Real) -> Any:
    """The exact value for each value of the one symbol that `number` depends on, or None."""
    known = sizes.grid(number.symbols) if number.exact and len(number.symbols) <= 1 else None
    with np.errstate(all="ignore"):
        return None if known is None else np.nan_to_num(_exact(number, known), posinf=0, neginf=0)


def whole(scope: Scope, number: Real) -> Dim:
    """`int(number)`. 32 bits may round across an integer where Python does not: so, a table."""
    if (values := _all_values(number)) is not None:
        values = values.astype(np.int64)
        return sizes.tabulated(*number.symbols, values) if number.symbols else int(values)
    tensor = scope.here(number.tensor)
    return scope.truth(tensor) if tensor.dtype == BOOL else _read(scope, tensor.to("si64"))


def precise(scope: Scope, number: Real) -> Tensor:
    """`number`, rounded once if a table can give it. Not every back end divides exactly."""
    if (values := _all_values(number)) is None:
        return scope.here(number.tensor)
    table = scope.constant(values, "f32")
    for atom in number.symbols:
        table = take(table, 0, scope.tensor(sizes.offset(atom)))
    return table


@rule(
    forms("Int Float Bool", "{}.Tensor")
    + forms("Int Float Scalar", "{}Implicit")
    + "item _local_scalar_dense"
)
def item(node: Op, x: Padded) -> Scalar:
    """item(x) -> a symbol, in the range that the ops before it and the asserts after it allow"""
    scope, kind = x.scope, node.result.dtype
    tensor = shaping.reshape(x, ()).tensor
    if (known := scope.elements.of(tensor.value)) is not None and kind != "!torch.float":
        dim: Dim = known.item()
        return 1 - sizes.equal(dim, 0) if kind == "!torch.bool" else dim
    if kind == "!torch.bool":
        return scope.truth(tensor.to(BOOL))
    if kind == "!torch.float" or (kind == "!torch.number" and tensor.is_float):
        return Real(tensor.to("f32"))
    return _read(scope, tensor.to("si64"), node.op.result)


def _read(scope: Scope, tensor: Tensor, value: ir.Value | None = None) -> Dim:
    low, high = own = scope.ranges.of(tensor.value)
    for start, stop in _asserted(scope, value) if value else ():
        low, high = max(low, start), min(high, stop)
    if (low, high) != own and low <= high:
        tensor = scope.tensor(scope.limited("", tensor, low, high), "si64")
    return scope.counted(tensor, *((low, high) if low <= high else own))


def _asserted(scope: Scope, value: ir.Value) -> Iterator[tuple[Any, Any]]:
    """The ranges that asserts put on `value`, as `torch._check(n <= 10)` does."""
    for use in value.uses:
        user, name = use.owner.operation, ops.name_of(use.owner)
        if name not in forms("le lt ge gt eq", "aten.{}.int").split() or not _is_asserted(user):
            continue
        if (limit := _foreseen(scope, user.operands[1 - use.operand_number])) is None:
            continue
        strict = name[6] == "t"
        if name == "aten.eq.int":
            yield sizes.least(limit), sizes.most(limit)
        elif (name[5] == "l") == (use.operand_number == 0):
            yield -math.inf, sizes.most(limit) - strict
        else:
            yield sizes.least(limit) + strict, math.inf


def _foreseen(scope: Scope, value: ir.Value) -> Any:
    """An integer that the walk may not have reached yet, if it follows from those that it has."""
    if value in scope.replaced or (op := ops.producer(value)) is None:
        return scope.replaced.get(value)
    if op.name == "torch.constant.int":
        return ops.constant(value)
    name = ops.name_of(op).partition(".")[2]
    if name not in forms("size sym_size add sub mul floordiv min max", "{}.int").split():
        return None
    first, second = (_foreseen(scope, operand) for operand in op.operands)
    if first is None or second is None:
        return None
    return first.shape[second] if "size" in name else _ON_INTEGERS[name[:-4]](first, second)


def _is_asserted(op: ir.Operation) -> bool:
    users = [use.owner.operation for use in op.result.uses]
    passing = ("torch.aten.__and__.bool", "torch.aten.Int.bool", "torch.aten.Bool.int")
    return any(
        user.parent.name == "func.func"
        and (user.name == "torch.runtime.assert" or (user.name in passing and _is_asserted(user)))
        for user in users
    )
