"""Guards that follow from other guards."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from torch_mlir_static.guards.collection import Guards
from torch_mlir_static.guards.constraints import Sizes, constraint_of, undecided
from torch_mlir_static.guards.expressions import Expr, UnreadableError, make, parse, size
from torch_mlir_static.guards.guard import Guard, tensor_guards
from torch_mlir_static.guards.symbols import Symbols, symbol

if TYPE_CHECKING:
    from torch_mlir_static.program import Bound, Port

ON_THE_CALL = ("input", "argument", "constraint", "narrowing")
"""The kinds of guard that read only the arguments of a call."""


def input_readings(guards: Iterable[Guard], op: str = "rank") -> list[tuple[Expr, object]]:
    """How a call gives each input whose "rank" or "dtype" is guarded, and what that must be."""
    found = []
    for guard in guards:
        expected, actual = guard.sides
        if guard.kind == "input" and isinstance(actual, Expr) and actual.name == op:
            read = actual.operands[0]
            found.append((read.operands[0] if op == "rank" else read, expected))
    return found


def with_shapes(guards: Guards, inputs: Sequence[Port]) -> Guards:
    """`guards` for `inputs`, which fix more sizes. Raises `GuardError` if a constraint breaks."""
    sizes, fixed = Sizes(), []
    for tensor, port in _readings(guards, inputs):
        sizes.add(tensor, port.shape or ())
        fixed += tensor_guards(tensor, port.shape, None)
    constraints = [guard for guard in guards if guard.kind == "constraint" and guard.checked]
    decided = set(constraints) - set(undecided(constraints, sizes))
    return Guards(guard for guard in guards if guard not in decided).extended(fixed)


def _readings(guards: Iterable[Guard], inputs: Sequence[Port]) -> list[tuple[Expr, Port]]:
    ranked = (port for port in inputs if port.is_tensor and port.shape is not None)
    return [(x, port) for (x, _), port in zip(input_readings(guards), ranked, strict=False)]


def narrowing_guards(guards: Iterable[Guard]) -> list[Guard]:
    """For each int64 input that `guards` know of, the guard that its values fit in int32."""
    return [
        Guard.of("narrowing", tensor, make("fits int32", tensor))
        for tensor, dtype in input_readings(guards, "dtype")
        if dtype == "int64"
    ]


def nan_sign_guards(guards: Iterable[Guard], positions: Collection[int]) -> list[Guard]:
    """For the float inputs at `positions`, the guard that no NaN of theirs has its sign bit set."""
    why = "the model reads its sign, which TOSA cannot"
    return [
        Guard.of("argument", tensor, make("no negative nan", tensor), message=why)
        for position, (tensor, dtype) in enumerate(input_readings(guards, "dtype"))
        if position in positions and "float" in str(dtype)
    ]


def bound_guards(
    guards: Iterable[Guard], inputs: Sequence[Port], bounds: Mapping[str, Bound]
) -> list[Guard]:
    """That each bounded name is in its range, and is the same in all dims that have it."""
    symbols = {name: symbol(name) for name in bounds}
    pairs = []
    for tensor, port in _readings(guards, inputs):
        for axis, text in port.free_dims.items():
            with suppress(UnreadableError):  # It has a name without a bound.
                formula = symbols.get(text) or parse(text, symbols.get)
                pairs.append((size(tensor, axis), formula))
    ranges = {name: (bound.least, bound.most) for name, bound in bounds.items()}
    return [constraint_of(condition) for condition in Symbols(ranges).bind(pairs)]


def any_of(buckets: Sequence[Guards]) -> Guards:
    """Guards that hold for a call that one of `buckets` takes."""
    common = set.intersection(*({guard.expression for guard in each} for each in buckets))

    def is_own(guard: Guard) -> bool:
        return guard.checked and guard.kind in ON_THE_CALL and guard.expression not in common

    shared = Guards().extended(guard for each in buckets for guard in each if not is_own(guard))
    own = [[guard.condition for guard in each if is_own(guard)] for each in buckets]
    if not all(own):
        return shared
    condition = _joined("or", [_joined("and", each) for each in own])
    return shared.extended([Guard.of("constraint", "arguments", condition)])


def _joined(op: str, conditions: Sequence[Any]) -> Any:
    """As a balanced tree, since hundreds of buckets in a chain would be too deep to read."""
    if not (half := len(conditions) // 2):
        return conditions[0]
    return make(op, _joined(op, conditions[:half]), _joined(op, conditions[half:]))
