"""The places where dynamism starts, each with a bit of its own so that a set of them is an int."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from torch_mlir import ir

from torch_mlir_static.ir.origins import Origin

DATA = 1
"""The bit for "made of tensor data". It is no root until something uses the data as a size."""


class Why(Enum):
    FREE_DIM = auto()
    """An argument has a free dim, or no rank."""
    SCALAR_INPUT = auto()
    SELECTS = auto()
    """The op keeps as many elements as its data calls for."""
    READS_SIZE = auto()
    """The op takes a number out of tensor data."""
    NO_RULE = auto()
    NOT_EVALUATED = auto()
    """A size follows from constants alone, but could not be computed."""
    VARIES = auto()
    """A loop changes the shape."""
    RAISES = auto()


@dataclass(frozen=True)
class Site:
    op: ir.Operation
    """For an argument, its function."""
    value: ir.Value | None
    axis: int | None = None


@dataclass
class Root:
    why: Why
    bit: int
    sites: dict[Site, None] = field(default_factory=dict)
    """In program order."""

    @property
    def site(self) -> Site:
        return next(iter(self.sites))


class Roots:
    def __init__(self) -> None:
        self._all: list[Root] = []
        self._by_key: dict[tuple[Why, Hashable], Root] = {}

    def __iter__(self) -> Iterator[Root]:
        return iter(self._all)

    def add(self, why: Why, site: Site, *keys: Hashable) -> int:
        """The bit of the root at `site`. Sites that share one of `keys` share a root."""
        names = [(why, key) for key in (site, *keys) if key is not None]
        root = next((self._by_key[name] for name in names if name in self._by_key), None)
        if root is None:
            root = Root(why, 2 << len(self._all))
            self._all.append(root)
        root.sites[site] = None
        for name in names:
            self._by_key.setdefault(name, root)
        return root.bit


def place_key(op: ir.Operation) -> Hashable:
    """Equal for the ops that one call in the model gave, however often that line ran."""
    origin = Origin.of(op.location)
    if origin.file:
        return origin.op, origin.file, origin.line, origin.column
    return origin if origin.scope else None
