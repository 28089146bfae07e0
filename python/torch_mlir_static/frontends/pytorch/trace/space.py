"""The values that bounded sizes can take, and which of them meet a constraint."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.guards import Guard, Guards
from torch_mlir_static.guards.expressions import make, size, substitute
from torch_mlir_static.guards.symbols import resolve, symbols_in
from torch_mlir_static.program import Bound

Point = dict[str, int]
"""A value for each bounded name."""

_MAX_POINTS = 4096


class Space:
    """A large space is sampled. The module tests its constraints itself, so a size that the
    sample misses is at worst refused.
    """

    def __init__(self, model: Traceable, bounds: Mapping[str, Bound]) -> None:
        self.points = _points(bounds)
        """The largest come first."""
        names = {name: make("keyword", name) for name in bounds}
        self._sizes = {
            str(size(reading, dim)): known if known is not None else hint
            for (reading, _), port, hints in zip(
                model.call.tensors, model.inputs, model.hints, strict=True
            )
            for dim, (known, hint) in enumerate(zip(port.shape or (), hints, strict=True))
        } | {
            str(reading): resolve(formula, names)
            for reading, formula in model.formulas
            if symbols_in(formula) <= names.keys()
        }

    def meeting(self, guards: Iterable[Guard], points: Sequence[Point]) -> list[Point]:
        on_names = Guards(
            Guard.of("constraint", "", substitute(guard.condition, self._meaning))
            for guard in guards
            if guard.checked
        )
        return [point for point in points if on_names.holds(**point)]

    def _meaning(self, part: object) -> object:
        return self._sizes.get(str(part))


def _points(bounds: Mapping[str, Bound]) -> list[Point]:
    """The whole grid, or else its corners and the lines through the least and the largest one."""
    axes = [_sampled(range(bound.most, bound.least - 1, -1)) for bound in bounds.values()]
    grid: Iterable[tuple[int, ...]] = itertools.product(*axes)
    if math.prod(map(len, axes)) > _MAX_POINTS:
        ends = [axis[0] for axis in axes], [axis[-1] for axis in axes]
        lines = (
            (*end[:index], value, *end[index + 1 :])
            for end in ends
            for index, axis in enumerate(axes)
            for value in axis
        )
        diagonal = (tuple(min(n, axis[0]) for axis in axes) for n in max(axes, key=len))
        within = (point for point in diagonal if all(map(int.__ge__, point, ends[1])))
        grid = sorted({*lines, *within}, reverse=True)
    return [dict(zip(bounds, point, strict=True)) for point in grid]


def _sampled(values: range) -> list[int]:
    half = _MAX_POINTS // 2
    return list(values) if len(values) <= _MAX_POINTS else [*values[:half], *values[-half:]]
