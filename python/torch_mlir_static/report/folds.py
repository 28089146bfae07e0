"""The shape computations that resolve, each with the arithmetic behind its value."""

from __future__ import annotations

from torch_mlir import ir

from torch_mlir_static.ir import analysis, ops
from torch_mlir_static.ir.analysis import Fact, Unknown
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import format_shape
from torch_mlir_static.program import Fold
from torch_mlir_static.report import roles
from torch_mlir_static.report.roles import user_name

DEPTH = 3
"""How many levels of arithmetic a reason shows. Below them stand the values."""
MAX_SHOWN_ELEMENTS = 8

_INFIX = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "floordiv": "//", "floor_divide": "//",
    "remainder": "%", "pow": "**", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">",
    "ge": ">=", "__and__": "and", "__or__": "or",
}  # fmt: skip
_TRANSPARENT = frozenset(
    [
        "NumToTensor", "Int", "IntImplicit", "ScalarImplicit", "item", "_local_scalar_dense",
        "scalar_tensor", "tensor", "tensor_static_info_cast", "derefine", "clone", "detach",
        "lift_fresh_copy", "squeeze", "unsqueeze", "to", "to_tensor", "to_vtensor",
    ]
)  # fmt: skip
"""Ops that change how a number is held, and its value only if it does not fit."""


def find_folds(module: ir.Module) -> list[Fold]:
    """The ops of `module` whose shape or branch comes from a computation that resolves."""
    reader = _Reader(analysis.analyze(module).facts)
    folds = filter(None, map(reader.fold, ops.walk(module)))
    return list(dict.fromkeys(folds))


class _Reader:
    def __init__(self, facts: dict[ir.Value, Fact]) -> None:
        self._facts = facts

    def fold(self, op: ir.Operation) -> Fold | None:
        computed = [
            part
            for operand in roles.sizers(op) + roles.selectors(op)
            for part in _parts(operand)
            if _is_computed(part) and self._known(part) is not None
        ]
        value = self._outcome(op) if computed else None
        if value is None:
            return None
        reason = " and ".join(dict.fromkeys(self._reason(part) for part in computed))
        return Fold(user_name(op), Origin.of(op.location), value, reason)

    def _outcome(self, op: ir.Operation) -> str | None:
        if op.name == "torch.prim.If":
            return f"its {'then' if self._known(op.operands[0]) == 'True' else 'else'} branch"
        fact = self._facts.get(op.results[0]) if len(op.results) else None
        if fact is None or fact.shape is None or _stem(op) in _TRANSPARENT or fact.shape == ():
            return None
        return format_shape(tuple(None if isinstance(d, Unknown) else d for d in fact.shape))

    def _known(self, value: ir.Value) -> str | None:
        """The value as text, if it is a known number or a short list of them."""
        fact = self._facts.get(value)
        if fact is None or fact.elements is None or len(fact.elements) > MAX_SHOWN_ELEMENTS:
            return None
        if any(isinstance(element, Unknown) for element in fact.elements):
            return None
        if len(fact.elements) == 1 and "list" not in str(value.type):
            return str(fact.elements[0])
        return str(list(fact.elements))

    def _reason(self, value: ir.Value) -> str:
        known, expression = self._known(value), self._expression(value, DEPTH, nested=False)
        op = self._maker(value)
        if expression != known:
            return f"{expression} = {known}"
        if op is not None and _stem(op) in ("size", "sym_size") and len(op.operands) == 2:
            return f"size({self._known(op.operands[1])}) = {known}"
        return f"{_stem(op) if op is not None and len(op.operands) else 'a constant'} = {known}"

    def _expression(self, value: ir.Value, depth: int, nested: bool = True) -> str:
        op, known = self._maker(value), self._known(value) or "?"
        if op is None or not depth or ops.name_of(op) in roles.MEASURES:
            return known
        operands = [v for v in op.operands if self._known(v) is not None]
        if not operands or self._known(op.operands[0]) is None:
            return known
        stem = _stem(op)
        if stem in _TRANSPARENT:
            return f"cast({self._expression(operands[0], depth - 1, nested=False)})"
        if stem == "div" and len(op.operands) == 3:
            stem = f"{_constant(op.operands[2]) or 'true'}_divide"
        if stem not in _INFIX or len(operands) < 2:
            return f"{stem}({', '.join(self._expression(v, depth - 1, False) for v in operands)})"
        left, right, *alpha = (self._expression(v, depth - 1) for v in operands)
        if alpha and alpha != ["1"]:
            right = f"{alpha[0]} * {right}"
        text = f"{left} {_INFIX[stem]} {right}"
        return f"({text})" if nested else text

    def _maker(self, value: ir.Value) -> ir.Operation | None:
        """The op that computes `value`, behind those that hand it on unchanged."""
        while (op := ops.producer(value)) is not None and _stem(op) in _TRANSPARENT:
            given = self._facts.get(op.operands[0])
            if given is None or given.elements != self._facts.get(value, Fact()).elements:
                break
            value = op.operands[0]
        return op


def _stem(op: ir.Operation) -> str:
    """`add` for `aten.add.Tensor`."""
    parts = ops.name_of(op).split(".")
    return parts[min(1, len(parts) - 1)]


def _parts(value: ir.Value) -> list[ir.Value]:
    op = ops.producer(value)
    return list(op.operands) if op is not None and _stem(op) == "ListConstruct" else [value]


def _is_computed(value: ir.Value) -> bool:
    op = ops.producer(value)
    return op is not None and len(op.operands) > 0


def _constant(value: ir.Value) -> object:
    try:
        return ops.constant(value)
    except ops.NotConstantError:
        return None
