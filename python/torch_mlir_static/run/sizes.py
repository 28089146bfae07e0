"""The values of an entry point's bounded names, as the shapes of one call's inputs give them."""

from collections.abc import Mapping, Sequence

from torch_mlir_static.errors import GuardError
from torch_mlir_static.program import Entry, Port
from torch_mlir_static.support.dim_names import names_in, size_of


class BoundedDims:
    def __init__(self, entry: Entry) -> None:
        self._bounds, self._inputs = entry.bounds, entry.inputs
        self._places: dict[str, list[tuple[int, int]]] = {}
        """The inputs and axes that have each formula."""
        for position, port in enumerate(entry.inputs):
            for axis, formula in port.free_dims.items():
                if self._names(formula) <= self._bounds.keys():
                    self._places.setdefault(formula, []).append((position, axis))
        self._formulas = sorted(self._places, key=lambda f: (len(self._names(f)), len(f)))

    def sizes(self, shapes: Sequence[Sequence[int]]) -> dict[str, int]:
        """Raises `GuardError` if a size is out of its range, or two dims disagree on it."""
        sizes: dict[str, int] = {}
        seen: dict[str, str] = {}
        for formula in self._formulas:
            names = self._names(formula)
            for position, axis in self._places[formula]:
                actual = shapes[position][axis]
                where = f"dim {axis} of input {self._inputs[position].name!r} is {actual}"
                if len(unknown := names - sizes.keys()) == 1:
                    name = unknown.pop()
                    sizes[name], seen[name] = _solve(formula, name, actual, sizes), where
                    self._check_range(name, sizes[name], f"{where} ({formula})")
                if (expected := size_of(formula, sizes)) != actual:
                    reasons = " and ".join(seen[name] for name in sorted(names & seen.keys()))
                    raise GuardError(f"{where}, but {formula} is {expected}, since {reasons}")
        return sizes

    def shape(self, port: Port, sizes: Mapping[str, int]) -> tuple[int | None, ...]:
        """The shape of the input `port` at these values of the names."""
        free = {axis: size_of(formula, sizes) for axis, formula in port.free_dims.items()}
        return tuple(free.get(axis, size) for axis, size in enumerate(port.shape or ()))

    def _names(self, formula: str) -> set[str]:
        return {formula} if formula in self._bounds else names_in(formula) or {formula}

    def _check_range(self, name: str, size: int, where: str) -> None:
        bound = self._bounds[name]
        if size > bound.most:
            raise GuardError(f"{where}, which passes the bound {name} <= {bound.most}")
        if size < bound.least:
            raise GuardError(
                f"{where}, but the module needs {bound.least} <= {name} <= {bound.most}"
            )


def _solve(formula: str, name: str, size: int, known: Mapping[str, int]) -> int:
    """The value of `name` that brings `formula`, which is linear in it, nearest to `size`."""
    if formula == name:
        return size
    low, high = (size_of(formula, {**known, name: at}) or 0 for at in (0, 1))
    return (size - low) // (high - low or 1)
