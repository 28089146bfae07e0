"""What a model returns: its tensors, their names, and how to put others in their place."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.models import structure
from torch_mlir_static.frontends.pytorch.models.calls import Call
from torch_mlir_static.program import Feature, Target

Path = tuple[Any, ...]
"""The keys, positions and attribute names that lead to a value."""

Rebuild = Callable[[Iterator[torch.Tensor]], Any]

_NUMBERS: tuple[tuple[Any, torch.dtype], ...] = (
    (bool | torch.SymBool, torch.bool),
    (int | torch.SymInt, torch.int64),
    (float | torch.SymFloat, torch.float64),
)


@dataclass(frozen=True)
class Nesting:
    """The structure of a result that comes as a flat list, as that of an exported program does."""

    paths: Sequence[Path]
    nest: Callable[[list[Any]], Any]


def as_pairs(target: Target, call: Call) -> bool:
    """Whether complex results become real ones. Complex inputs keep them as they are."""
    return not target.has(Feature.COMPLEX) and not any(x.is_complex() for _, x in call.tensors)


class Results:
    """A number becomes a 0-d tensor; None and text drop out.

    Of an object, only the tensors in its public attributes count.
    """

    def __init__(self, returned: Any, nesting: Nesting | None, as_pairs: bool) -> None:
        """With `as_pairs`, a complex tensor becomes a real one with a last dim of 2."""
        self._as_pairs = as_pairs
        self.tensors: list[torch.Tensor] = []
        self.names: list[str] = []
        self.rebuild: Rebuild
        """`returned` with other tensors. It holds none of the present ones."""
        if nesting is None:
            self.rebuild = self._visit(returned, ())
        else:
            leaves = list(map(self._visit, returned, nesting.paths))
            self.rebuild = lambda tensors: nesting.nest([leaf(tensors) for leaf in leaves])

    def _visit(
        self, value: Any, path: Path, in_object: bool = False, is_public: bool = True
    ) -> Rebuild:
        structure.check_depth(len(path))
        if isinstance(value, torch.Tensor) and is_public:
            if self._as_pairs and value.is_complex():
                self._add(torch.view_as_real(value.resolve_conj()), path)
                return lambda tensors: torch.view_as_complex(next(tensors))
            self._add(value, path)
            return next
        for kinds, dtype in _NUMBERS:
            if isinstance(value, kinds) and not in_object:
                self._add(torch.full((), value, dtype=dtype), path)
                return lambda tensors: next(tensors).item()
        parts = structure.parts(value)
        if parts is None or (not is_public and not structure.is_collection(value)):
            kept = None if _is_of_the_trace(value) else value
            return lambda _: kept
        is_object = not structure.is_collection(value)
        fields = getattr(type(value), "__match_args__", None) if isinstance(value, tuple) else None
        builders = {
            key: self._visit(
                part,
                (*path, fields[key] if fields else key),
                in_object or is_object,
                is_public and not (is_object and key.startswith("_")),
            )
            for key, part in parts.items()
        }
        return _assembling(structure.with_parts(value, dict.fromkeys(parts, 0)), builders)

    def _add(self, tensor: torch.Tensor, path: Path) -> None:
        name = ".".join(map(str, path))
        if not path or isinstance(path[0], int):
            name = f"output_{name}" if path else "output"
        while name in self.names:
            name += "_"
        self.tensors.append(tensor)
        self.names.append(name)


def _assembling(blank: Any, builders: Mapping[Any, Rebuild]) -> Rebuild:
    return lambda tensors: structure.with_parts(
        blank, {key: build(tensors) for key, build in builders.items()}
    )


def _is_of_the_trace(value: Any) -> bool:
    is_tensor = isinstance(value, torch.Tensor)
    return internals.is_traced(value) if is_tensor else isinstance(value, structure.SYMBOLIC)
