"""The small language that guards are written in.

One tree gives a guard's readable text, its Python check, its JSON and its runtime assert.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

COMPARING = 4
"""The precedence of the ops whose operands are an actual and an expected value."""
_ATOM = 9


class Text(str):
    """Words in the place of a value: shown without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Op:
    """`text` and `code` are format strings over the operands."""

    text: str
    code: str
    """Python, in which the names of `evaluation.NAMESPACE`, `args` and `kwargs` are bound."""
    precedence: int = _ATOM
    labels: int = 0
    """How many of the last operands are shown bare, not as Python literals."""


def _infix(symbol: str, precedence: int) -> Op:
    return Op(f"{{0}} {symbol} {{1}}", f"{{0}} {symbol} {{1}}", precedence)


INEQUALITIES = ("!=", "<", "<=", ">", ">=")

OPS = {
    # An argument of the call: (name, position), (name), and both with a default.
    "argument": Op("{0}", "args[{1}] if len(args) > {1} else kwargs[{0}]", labels=2),
    "keyword": Op("{0}", "kwargs[{0}]", labels=1),
    "argument?": Op("{0}", "args[{1}] if len(args) > {1} else kwargs.get({0}, {2})", labels=3),
    "keyword?": Op("{0}", "kwargs.get({0}, {1})", labels=2),
    # What a call passes beyond (this many positions, these names).
    "surplus": Op(
        "other arguments", "surplus(args, kwargs, {0}, {1}) if kwargs or len(args) > {0} else ()"
    ),
    "item": Op("{0}[{1}]", "{0}[{1}]"),
    "attribute": Op("{0}.{1}", "getattr({0}, {1})", labels=1),
    "len": Op("len({0})", "len({0})"),
    "keys": Op("tuple({0})", "tuple({0})"),
    "str": Op("str({0})", "str({0})"),
    "shape": Op("{0}.shape", "{0}.shape"),
    "dtype": Op("{0}.dtype", "dtype_names[{0}.dtype]"),
    # These two take a shape, so that the guards of one tensor read it once.
    "rank": Op("{0}.dim()", "len({0})"),
    "size": Op("{0}.size({1})", "{0}[{1}]"),
    "same": Op("{0} == {1}", "{0} is {1} or same({0}, {1})", COMPARING),
    "fits int32": Op("{0} fits in int32", "fits_int32({0})"),
    "no negative nan": Op("{0} holds no negative NaN", "no_negative_nan({0})"),
    "or": _infix("or", 1),
    "and": _infix("and", 2),
    "not": Op("not {0}", "not {0}", 3),
    **{symbol: _infix(symbol, COMPARING) for symbol in ("==", *INEQUALITIES)},
    **{symbol: _infix(symbol, 5) for symbol in ("+", "-")},
    **{symbol: _infix(symbol, 6) for symbol in ("*", "/", "//", "%")},
    **{name: Op(f"{name}({{0}}, {{1}})", f"{name}({{0}}, {{1}})") for name in ("min", "max")},
    **{
        name: Op(f"{name}({{0}})", f"{name}({{0}})")
        for name in ("abs", "float", "floor", "ceil", "trunc", "round", "sqrt")
    },
}
"""The ops that a saved file may hold, by their name there."""

IS = _infix("is", COMPARING)
"""Identity, which has no meaning in another process."""

NAMES = {op: name for name, op in OPS.items()}


@dataclass(frozen=True, eq=False)
class Expr:
    op: Op
    operands: tuple[Any, ...]
    """Expressions and constants."""

    @property
    def name(self) -> str | None:
        """The op's key in `OPS`. None for an op that reads a live model."""
        return NAMES.get(self.op)

    def walk(self) -> Iterator[Expr]:
        """This expression and all in it, outermost and leftmost first."""
        yield self
        for operand in self.operands:
            if isinstance(operand, Expr):
                yield from operand.walk()

    def __str__(self) -> str:
        operands = self.operands
        if self.name in ("size", "rank"):
            operands = (*operands[0].operands, *operands[1:])
        return self.op.text.format(*(self._show(*entry) for entry in enumerate(operands)))

    def _show(self, index: int, operand: Any) -> str:
        if not isinstance(operand, Expr):
            return str(operand) if index >= len(self.operands) - self.op.labels else repr(operand)
        needed = self.op.precedence + (index > 0)
        is_bare = self.op.precedence == _ATOM or operand.op.precedence >= needed
        return str(operand) if is_bare else f"({operand})"


def make(name: str, *operands: Any) -> Expr:
    return Expr(OPS[name], operands)


def size(tensor: Any, dim: int) -> Expr:
    return make("size", make("shape", tensor), dim)


def substitute(tree: Any, replace: Callable[[Expr], Any]) -> Any:
    """`tree` with each part for which `replace` gives something other than None replaced."""
    if not isinstance(tree, Expr):
        return tree
    if (replacement := replace(tree)) is not None:
        return replacement
    return Expr(tree.op, tuple(substitute(operand, replace) for operand in tree.operands))


class UnreadableError(ValueError):
    """A text holds something that the language has no op for."""


_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.And: "and", ast.Or: "or", ast.BitAnd: "and", ast.BitOr: "or",
}  # fmt: skip

_FUNCTIONS = {
    **{name: name for name in ("min", "max", "abs", "float", "floor", "ceil", "trunc", "round")},
    **{"sym_min": "min", "sym_max": "max", "sym_float": "float", "int": "trunc"},
    **{"sqrt": "sqrt", "_sym_sqrt": "sqrt"},
}

_MAX_POWER = 8


def power(base: Any, exponent: Any) -> Any:
    """`base ** exponent`, for the constant exponents that sizes are raised to."""
    if not isinstance(exponent, int | float) or not 0 < abs(exponent) <= _MAX_POWER:
        raise UnreadableError(f"a power of {exponent}")
    if exponent < 0:
        return make("/", 1.0, power(base, -exponent))
    if exponent == 0.5:
        return make("sqrt", base)
    if exponent == 1:
        return make("float", base) if isinstance(exponent, float) else base
    if exponent < 1:
        raise UnreadableError(f"a power of {exponent}")
    return make("*", base, power(base, exponent - 1))


def parse(text: str, leaf: Callable[[str], Any]) -> Any:
    """Read Python arithmetic without running it. `leaf` gives the meaning of anything else."""

    def chain(name: str, nodes: list[ast.expr]) -> Any:
        result = read(nodes[0])
        for node in nodes[1:]:
            result = make(name, result, read(node))
        return result

    def read(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as value):
                return value
            case ast.UnaryOp(op=ast.USub()):
                inner = read(node.operand)
                return make("-", 0, inner) if isinstance(inner, Expr) else -inner
            case ast.UnaryOp(op=ast.Not()):
                return make("not", read(node.operand))
            case ast.BinOp(op=ast.Pow()):
                return power(read(node.left), read(node.right))
            case ast.BinOp() if type(node.op) in _SYMBOLS:
                return chain(_SYMBOLS[type(node.op)], [node.left, node.right])
            case ast.BoolOp():
                return chain(_SYMBOLS[type(node.op)], node.values)
            case ast.Compare(ops=[op]) if type(op) in _SYMBOLS:
                return chain(_SYMBOLS[type(op)], [node.left, *node.comparators])
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[_, *_]) if (
                name in _FUNCTIONS
            ):
                if _FUNCTIONS[name] in ("min", "max"):
                    return chain(_FUNCTIONS[name], node.args)
                if len(node.args) == 1:
                    return make(_FUNCTIONS[name], read(node.args[0]))
        if (found := leaf(ast.unparse(node))) is None:
            raise UnreadableError(ast.unparse(node))
        return found

    try:
        return read(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, RecursionError):
        raise UnreadableError(text) from None
