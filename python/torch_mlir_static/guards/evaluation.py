"""Turns expressions into Python functions of a call's `(args, kwargs)`.

The generated source holds only the templates of the ops and names made up here. Every constant
is passed by reference, so no text from a model or a file is ever run.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from torch_mlir_static.guards.expressions import Expr, Op, Text

Function = Callable[[tuple[Any, ...], Mapping[str, Any]], Any]

_CALL = Op("{0}(...)", "{0}(args, kwargs)")


def same(actual: Any, expected: Any) -> bool:
    """Equality as a traced program feels it: 1 is not 1.0 or True, 0.0 is not -0.0, NaN is NaN."""
    actual, expected = _unboxed(actual), _unboxed(expected)
    if type(actual) is not type(expected):
        return False
    if isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(map(same, actual, expected))
    if isinstance(expected, dict):
        return same(list(actual.items()), list(expected.items()))
    if isinstance(expected, float):
        return bool(actual.hex() == expected.hex())
    return bool(actual == expected or (actual != actual and expected != expected))


def _unboxed(value: Any) -> Any:
    is_numpy_scalar = type(value).__module__ == "numpy" and getattr(value, "ndim", None) == 0
    return value.item() if is_numpy_scalar else value


def _surplus(
    args: tuple[Any, ...], kwargs: Mapping[str, Any], positions: int, names: tuple[str, ...]
) -> tuple[str, ...]:
    found = [name for name in kwargs if name not in names]
    return (*(f"argument {index}" for index in range(positions, len(args))), *found)


def _fits_int32(tensor: Any) -> bool:
    return 0 in tensor.shape or -(2**31) <= int(tensor.min()) <= int(tensor.max()) < 2**31


def _no_negative_nan(tensor: Any) -> bool:
    return all(math.copysign(1, nan) > 0 for nan in tensor[tensor != tensor].tolist())


class _DtypeNames(dict[Any, str]):
    """NumPy's name for a NumPy or torch dtype."""

    def __missing__(self, dtype: Any) -> str:
        self[dtype] = Text(str(dtype).removeprefix("torch."))
        return self[dtype]


NAMESPACE = {
    "same": same,
    "surplus": _surplus,
    "fits_int32": _fits_int32,
    "no_negative_nan": _no_negative_nan,
    "dtype_names": _DtypeNames(),
    **{name: getattr(math, name) for name in ("floor", "ceil", "trunc", "sqrt")},
}


class _Writer:
    """Writes one function, in which each distinct subexpression is computed once."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._namespace: dict[str, Any] = dict(NAMESPACE)
        self._names: dict[Any, str] = {}

    def code(self, tree: Any) -> str:
        if not isinstance(tree, Expr):
            return self._constant(tree)
        if tree.name == "or":  # One side may read a dim or an argument that the call lacks.
            return self.code(either(tree.operands[:1], tree.operands[1:]))
        return tree.op.code.format(*map(self._name, tree.operands))

    def _name(self, tree: Any) -> str:
        code = self.code(tree)
        if isinstance(tree, Expr) and code not in self._names:
            self._names[code] = f"v{len(self._names)}"
            self.lines.append(f"{self._names[code]} = {code}")
        return self._names.get(code, code)

    def _constant(self, value: Any) -> str:
        key = (type(value), value if type(value) in (int, str) else id(value))
        name = self._names.setdefault(key, f"c{len(self._names)}")
        self._namespace[name] = value
        return name

    def finish(self, result: str) -> Function:
        source = "\n ".join(["def function(args, kwargs):", *self.lines, f"return {result}"])
        exec(compile(source, "<guards>", "exec"), self._namespace)
        function: Function = self._namespace["function"]
        return function


def all_of(conditions: Iterable[Any]) -> Function:
    """A function that tells whether all `conditions` hold. It raises if one cannot be read."""
    writer = _Writer()
    for condition in conditions:
        code = writer.code(condition)
        writer.lines.append(f"if not ({code}): return False")
    return writer.finish("True")


def either(first: Iterable[Any], second: Iterable[Any]) -> Expr:
    """A condition that holds if all of `first` hold, or else all of `second`."""
    quick, exact = all_of(first), cache(lambda: all_of(second))

    def holds(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        try:
            if quick(args, kwargs):
                return True
        except Exception:  # `first` may read what `second` does not.
            pass
        return exact()(args, kwargs)

    return Expr(_CALL, (holds,))


def value_of(tree: Any) -> Function:
    """A function that gives the value of an expression or a constant."""
    writer = _Writer()
    return writer.finish(writer.code(tree))


def evaluate(tree: Any) -> Any:
    """The value of an expression that reads no argument."""
    return value_of(tree)((), {})
