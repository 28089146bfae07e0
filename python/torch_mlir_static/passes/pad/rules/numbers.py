"""Sizes and arithmetic on them, and numbers that are read from a tensor."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.passes.pad import shaping, sizes
from torch_mlir_static.passes.pad.reals import OPERATORS, real, whole
from torch_mlir_static.passes.pad.scope import Scope
from torch_mlir_static.passes.pad.sizes import Dim, Size
from torch_mlir_static.passes.pad.values import Op, Padded, Real, Scalar
from torch_mlir_static.rewrite import forms, rule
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
        return _as_real(scope, tensor)
    return _read(scope, tensor.to("si64"), node.op.result)


def _as_real(scope: Scope, tensor: Tensor) -> Scalar:
    """The dialect has `sqrt` and some others only for tensors, so a float may just pass through."""
    op = ops.producer(tensor.value)
    name = "" if op is None else op.name.removeprefix("torch.aten.")
    if op is not None and name in OPERATORS and all(v in scope.wrapped for v in op.operands):
        return real(scope, name, *(scope.wrapped[value] for value in op.operands))
    return Real(tensor if tensor.dtype == "f64" else tensor.to("f32"))


def _read(scope: Scope, tensor: Tensor, value: ir.Value) -> Dim:
    low, high = own = scope.ranges.of(tensor.value)
    for start, stop in _asserted(scope, value):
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
