"""The elements of a small tensor of integers as `Dim`s, where sizes and constants make it.

ONNX computes shapes in tensors. A size that is read back from one must stay the size that it was.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.ranges import limits
from torch_mlir_static.passes.pad.sizes import Dim, least, most
from torch_mlir_static.rewrite.tensor import BOOL

_MAX_ELEMENTS = 16
_MAX_DEPTH = 60


class _UnknownError(Exception):
    """An element depends on data, or on an op that is not followed."""


def _divided(a: Dim, b: Dim, mode: str = "floor") -> Dim:
    if b == 0 or (mode != "floor" and min(least(a), least(b)) < 0):
        raise _UnknownError
    return a // b


_EACH: dict[str, Callable[..., Dim]] = {
    **sizes.COMPARISONS,
    "mul": operator.mul,
    "neg": operator.neg,
    "add": lambda a, b, alpha: a + b * alpha,
    "sub": lambda a, b, alpha: a - b * alpha,
    **dict.fromkeys(("div", "floor_divide"), _divided),
    "remainder": lambda a, b: a - _divided(a, b) * b,
    "minimum": sizes.minimum,
    "maximum": sizes.maximum,
    "where": sizes.select,
}
_WHOLE: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("view", "reshape", "flatten", "squeeze", "unsqueeze", "to"), lambda x, *_: x),
    "cat": np.concatenate,
    "select": lambda x, axis, place: np.take(x, [place], axis),
    "slice": lambda x, axis, *span: x[(*[slice(None)] * (axis % x.ndim), slice(*span))],
    "index_select": lambda x, axis, places: np.take(
        x, list(map(operator.index, places.flat)), axis
    ),
}
"""Their results take the shape that the IR declares."""


class Elements:
    def __init__(self) -> None:
        self._known: dict[ir.Value, NDArray[Any] | None] = {}

    def note(self, value: ir.Value, dim: Dim) -> None:
        """`value` is a 0-d tensor that holds `dim`."""
        self._known.setdefault(value, np.full((), dim, object))

    def of(self, value: ir.Value, depth: int = 0) -> NDArray[Any] | None:
        if value not in self._known:
            try:
                self._known[value] = self._infer(value, depth)
            except (_UnknownError, IndexError):  # The latter is for the op itself to report.
                self._known[value] = None
        return self._known[value]

    def _infer(self, value: ir.Value, depth: int) -> NDArray[Any]:
        op, type = ops.producer(value), TensorType.of(value)
        if op is None or type is None or depth > _MAX_DEPTH or not type.is_static:
            raise _UnknownError
        if type.dtype not in (BOOL, "si32", "si64") or np.prod(type.sizes) > _MAX_ELEMENTS:
            raise _UnknownError
        if (array := literals.read(value)) is not None:
            return array.astype(np.int64).astype(object)
        name = [*ops.name_of(op).split("."), ""][1]
        if name not in _WHOLE and name not in _EACH:
            raise _UnknownError
        operands = [self._operand(operand, depth + 1) for operand in op.operands]
        if name == "index_select" and sizes.symbols(*operands[2].flat):
            raise _UnknownError
        function = _WHOLE.get(name) or np.frompyfunc(_EACH[name], len(operands), 1)
        found = np.array(function(*operands), object).reshape(type.sizes)
        low, high = limits(type.dtype)
        if not all(low <= least(dim) and most(dim) <= high for dim in found.flat):
            raise _UnknownError
        return found

    def _operand(self, value: ir.Value, depth: int) -> Any:
        op = ops.producer(value)
        if op is not None and op.name == "torch.prim.ListConstruct":
            return [self._operand(element, depth) for element in op.operands]
        if op is not None and op.name.startswith("torch.constant.") and "float" not in op.name:
            return ops.constant(value)
        if (found := self.of(value, depth)) is None:
            raise _UnknownError
        return found
