"""Bounds on the elements of integer tensors, so that only an op at risk gets a safeguard."""

import math
from collections.abc import Callable
from itertools import product
from operator import add, mul, sub
from typing import NamedTuple

from torch_mlir import ir

from torch_mlir_static.ir import literals, ops

_MAX_DEPTH = 100
_MAX_READ = 1 << 20
"""The elements of a larger constant are not looked at."""

_MOVES = "reshape slice transpose tile reverse identity gather reduce_max reduce_min cast"
_ORIGINS = {
    **{f"tosa.{name}": (0,) for name in _MOVES.split()},
    **{"tosa.select": (1, 2), "tosa.pad": (0, 2), "tosa.scatter": (0, 2), "tosa.concat": None},
}
"""For the ops that only pick elements: the operands that they pick from, or None for all."""

_MONOTONE: dict[str, Callable[[int, int], int]] = {
    **{"tosa.add": add, "tosa.sub": sub, "tosa.mul": mul},
    **{"tosa.maximum": max, "tosa.minimum": min},
}


class Range(NamedTuple):
    low: int
    high: int

    @staticmethod
    def of_width(bits: int) -> "Range":
        return Range(0, 1) if bits == 1 else Range(-(1 << bits - 1), (1 << bits - 1) - 1)

    def within(self, other: "Range") -> bool:
        return other.low <= self.low and self.high <= other.high

    def holds(self, number: int) -> bool:
        return self.low <= number <= self.high

    def combined(self, operator: Callable[[int, int], int], other: "Range") -> "Range":
        """For an operator that has its extremes at the corners."""
        corners = [operator(a, b) for a, b in product(self, other)]
        return Range(min(corners), max(corners))


class Ranges:
    """Remembers what it found, so a value must not be erased once it was asked about."""

    def __init__(self) -> None:
        self._known: dict[ir.Value, Range] = {}

    def of(self, value: ir.Value, depth: int = 0) -> Range:
        """A float has the widest range."""
        if value not in self._known:
            element, op = value.type.element_type, ops.producer(value)
            is_integer = isinstance(element, ir.IntegerType)
            whole = Range.of_width(element.width if is_integer else 128)
            is_traceable = is_integer and op is not None and depth < _MAX_DEPTH
            found = self._infer(op, depth + 1) if is_traceable else None
            self._known[value] = found if found and found.within(whole) else whole
        return self._known[value]

    def _infer(self, op: ir.Operation, depth: int) -> Range | None:
        def operand(position: int) -> Range:
            return self.of(op.operands[position], depth)

        if op.name in _ORIGINS:
            parts = [operand(n) for n in _ORIGINS[op.name] or range(len(op.operands))]
            return Range(min(part.low for part in parts), max(part.high for part in parts))
        if op.name in _MONOTONE:
            return operand(0).combined(_MONOTONE[op.name], operand(1))
        match op.name:
            case "tosa.const" if 0 < math.prod(op.result.type.shape) <= _MAX_READ:
                array = literals.to_array(op.attributes["values"])
                return None if array is None else Range(int(array.min()), int(array.max()))
            case "tosa.argmax":
                return Range(0, _axis_size(op) - 1)
            case "tosa.reduce_sum":
                return operand(0).combined(mul, Range(1, _axis_size(op)))
            case "tosa.bitwise_and" if operand(1).low >= 0:
                return Range(0, operand(1).high)
            case "tosa.intdiv" | "tosa.arithmetic_right_shift" if operand(1).low >= 0:
                return operand(0).combined(mul, Range(0, 1))
        return None


def _axis_size(op: ir.Operation) -> int:
    size: int = op.operands[0].type.shape[op.attributes["axis"].value]
    return size if size > 0 else 1 << 63
