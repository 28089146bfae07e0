"""The name of a dim, which may be a formula of other names, such as `past + 1`."""

import ast
import operator
from collections.abc import Callable, Mapping

_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}
_MAX_FORMULA_LENGTH = 200


def size_of(name: str, sizes: Mapping[str, int]) -> int | None:
    """The size of the dim `name`, if `sizes` decide it."""

    def evaluate(node: ast.expr | None) -> int:
        match node:
            case ast.Name(id=part):
                return sizes[part]
            case ast.Constant(value=int(number)):
                return number
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)](evaluate(left), evaluate(right))
        raise KeyError(name)

    if name in sizes or not names_in(name):
        return sizes.get(name)
    try:
        return evaluate(_formula(name))
    except (KeyError, ZeroDivisionError):
        return None


def names_in(name: str) -> set[str]:
    """The names that the dim `name` is a formula of."""
    formula = _formula(name)
    nodes = ast.walk(formula) if formula else ()
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _formula(name: str) -> ast.expr | None:
    try:
        return ast.parse(name, mode="eval").body if len(name) <= _MAX_FORMULA_LENGTH else None
    except (SyntaxError, ValueError):
        return None
