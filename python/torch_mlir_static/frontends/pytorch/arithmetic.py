"""Python arithmetic on sizes, as a graph holds it, in the language of the guards."""

import functools
import math
import operator
from typing import Any

import torch
from torch import fx

from torch_mlir_static.frontends.pytorch.models.structure import SYMBOLIC
from torch_mlir_static.guards.expressions import UnreadableError, make, power

_ON_NUMBERS: dict[Any, str] = {
    **{operator.add: "+", operator.sub: "-", operator.mul: "*", operator.truediv: "/"},
    **{operator.floordiv: "//", operator.mod: "%", operator.abs: "abs"},
    **{operator.eq: "==", operator.ne: "!=", operator.lt: "<", operator.le: "<="},
    **{operator.gt: ">", operator.ge: ">=", torch.sym_not: "not"},
    **{torch.sym_min: "min", torch.sym_max: "max", torch.sym_float: "float"},
    **{torch.sym_int: "trunc", math.trunc: "trunc", math.floor: "floor", math.ceil: "ceil"},
    **{round: "round", math.sqrt: "sqrt", torch.sym_sqrt: "sqrt"},
}
_ON_BOOLS = {operator.and_: "and", operator.or_: "or"}


def is_arithmetic(node: fx.Node) -> bool:
    """Whether `node` computes a number from numbers."""
    is_python = node.target is not operator.getitem and not hasattr(node.target, "overloadpacket")
    is_number = isinstance(node.meta.get("val"), (*SYMBOLIC, int, float))
    return node.op == "call_function" and is_python and is_number


def formula(node: fx.Node, operands: Any) -> Any:
    """The expression for an arithmetic node over `operands`. Raises `UnreadableError`."""
    if node.target is round:
        operands, digits = operands[:1], operands[1:]
        if any(digit is not None for digit in digits):
            raise UnreadableError("there is no op that rounds a size to some digits")
    if node.target in _ON_NUMBERS:
        return make(_ON_NUMBERS[node.target], *operands)
    if node.target in _ON_BOOLS and isinstance(node.meta["val"], torch.SymBool | bool):
        return make(_ON_BOOLS[node.target], *operands)
    if node.target is operator.neg:
        return make("-", 0, *operands)
    if node.target is operator.pow:
        return power(*operands)
    if node.target is torch.sym_ite and isinstance(node.meta["val"], torch.SymInt | int):
        condition, chosen, other = operands
        return make("+", other, make("*", condition, make("-", chosen, other)))
    if node.target is torch.sym_sum:
        return functools.reduce(functools.partial(make, "+"), operands[0])
    raise UnreadableError("there is no op for it on sizes that are not constant")
