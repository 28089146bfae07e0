"""The symbolic dims of an exported program: their names, their pins and their constraints."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch.export import ExportedProgram

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.pytorch import frames, internals
from torch_mlir_static.frontends.pytorch.models.calls import Call, identifier
from torch_mlir_static.frontends.sizes import parts_of
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.constraints import Sizes, constraint, constraint_of, undecided
from torch_mlir_static.guards.evaluation import evaluate
from torch_mlir_static.guards.expressions import Expr, parse, size
from torch_mlir_static.guards.symbols import Range, Symbols, resolve, symbol, symbols_in
from torch_mlir_static.ir.types import Shape
from torch_mlir_static.program import Port
from torch_mlir_static.support.dim_names import names_in

_SOURCE = re.compile(r"L\[(.*?)(?:\.size\(\)\[(\d+)\])?")
"""How export writes an input or one of its sizes: `L['batch']['mask'].size()[1]`."""


class Dims:
    def __init__(self, program: ExportedProgram, exported: Call, call: Call) -> None:
        self._program, self._call = program, call
        self._shapes = [tensor.shape for _, tensor in exported.tensors]
        self._integers = [
            (reading, _formula(symbolic), value)
            for (reading, symbolic), (_, value) in zip(exported.values, call.values, strict=True)
            if isinstance(symbolic, torch.SymInt)
        ]
        self._formulas = [[_formula(n) for n in shape] for shape in self._shapes]
        self._by_size = {
            str(size(reading, dim)): formula
            for (reading, _), formulas in zip(call.tensors, self._formulas, strict=True)
            for dim, formula in enumerate(formulas)
        }
        readings = {id(value): reading for reading, value in exported.values}
        leaves = internals.flatten_call(program, exported.args, exported.kwargs)
        self._readings = {
            **{f"flat_args_{i}": readings.get(id(leaf)) for i, leaf in enumerate(leaves)},
            **{identifier(reading): reading for reading, _ in call.values},
        }
        self._names = self._user_names()

    def pin(self, pins: Pins, by_examples: bool) -> tuple[Port, ...]:
        """The inputs with each size that the program, the pins or the examples fix."""
        call = self._call
        free, examples = call.free_specs(), call.shapes if by_examples else {}
        own = {*pins.by_position(free), *examples}
        named = [
            replace(spec, dim_names=tuple(map(self._name, formulas)))
            for spec, formulas in zip(free, self._formulas, strict=True)
        ]
        self._require_names(pins, named)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # `check` refuses what this warns of.
            pinned = pins.apply(named, examples)
        values = self._symbol_values([spec.shape or () for spec in pinned])

        def filled(index: int, spec: Port) -> Shape:
            known = {} if index in own else values
            shape = list(spec.shape or ())
            for dim in [dim for dim, given in enumerate(shape) if given is None]:
                formula, name = self._formulas[index][dim], spec.dim_name(dim) or ""
                if not parts_of(name, pins.max_dims) & pins.max_dims.keys():
                    shape[dim] = _value(formula, known)
                elif not symbols_in(formula):
                    raise InputError(
                        f"the program fixes dim {dim} of input {spec.name!r} at {formula}, so it "
                        f"cannot be {name!r}. Export it with a Dim there, or pass the module"
                    )
            return tuple(shape)

        return tuple(replace(spec, shape=filled(i, spec)) for i, spec in enumerate(pinned))

    def _require_names(self, pins: Pins, inputs: Sequence[Port]) -> None:
        """Say what to write instead of a `Dim`'s name where the program has none."""
        known = {name for row in self._formulas for formula in row for name in symbols_in(formula)}
        unknown = [name for name in pins.model_dims if name not in known]
        if unknown and known and not self._names:
            shapes = ", ".join(
                f"{spec.name} [{', '.join(map(str, row))}]"
                for spec, row in zip(inputs, self._formulas, strict=True)
            )
            raise InputError(
                f"the model has no dim named {unknown[0]!r}: a .pt2 file does not keep the names "
                f"of its Dims, and Dim.AUTO has none. Its inputs are {shapes}. Pin an input's "
                f"shape, or a dim by its symbol, as in {min(known)}={pins.dims[unknown[0]]}"
            )

    def hints(self, shapes: Sequence[Shape]) -> list[list[int]]:
        """Sizes for the free dims that agree with the pins: those of export, where they can be."""
        exported = [tuple(map(internals.hint, shape)) for shape in self._shapes]
        values = {**self._symbol_values(exported), **self._symbol_values(shapes)}
        return [[_value(formula, values) or 2 for formula in row] for row in self._formulas]

    def check(self, shapes: Sequence[Shape], are_bounded: bool) -> list[Guard]:
        """The constraints on the dims that stay free. Raises `GuardError` if a pin breaks one."""
        known, integers, pairs = Sizes(), Sizes(), []
        for (reading, _), shape, row in zip(
            self._call.tensors, shapes, self._formulas, strict=True
        ):
            known.add(reading, shape)
            pairs += [(size(reading, dim), formula) for dim, formula in enumerate(row)]
        for reading, formula, value in self._integers:
            known.set(reading, value)
            integers.set(reading, value)  # They are constants of the compiled module.
            pairs.append((reading, formula))
        implicit = [
            constraint(code, self._reading, frames.place_of(frame))
            for code, frame in internals.guard_code(self._program).items()
        ]
        ranges, assumed = self._ranges(implicit)
        implicit = [guard for guard in implicit if not (are_bounded and _only_skips_one(guard))]
        symbols = Symbols(ranges)
        stated = list(map(constraint_of, symbols.bind(pairs)))
        remaining = undecided([*implicit, *stated], known)
        for name in assumed:
            dim_size = symbols.definitions.get(name)
            if dim_size is not None and known.value(dim_size) in (0, 1):
                warnings.warn(
                    f"{dim_size} is {known.value(dim_size)}, but export traced it as at least 2: "
                    "a branch of the original model on smaller sizes is not in the program",
                    stacklevel=2,
                )
        return [replace(guard, condition=integers.fill(guard.condition)) for guard in remaining]

    def _ranges(self, implicit: Sequence[Guard]) -> tuple[dict[str, Range], list[str]]:
        """The range of each symbol, and the symbols whose lower bound of 2 is only export's.

        Export gives that bound to each dim that has no range, and does not enforce it.
        """
        guarded = {
            name
            for guard in implicit
            for part in (guard.condition.walk() if guard.condition else ())
            for name in symbols_in(self._by_size.get(str(part)))
        }
        ranges, assumed = {}, []
        for key, bounds in self._program.range_constraints.items():
            name = str(key)
            low, high = (int(b) if b.is_Integer else None for b in (bounds.lower, bounds.upper))
            if low == 2 and name not in self._names and (high is None or name in guarded):
                low = None
                assumed.append(name)
            ranges[name] = low or None, high
        return ranges, assumed

    def _symbol_values(self, shapes: Sequence[Shape]) -> dict[str, int]:
        symbols = Symbols({})
        pairs = [(value, formula) for _, formula, value in self._integers]
        for shape, formulas in zip(shapes, self._formulas, strict=True):
            pairs += [pair for pair in zip(shape, formulas, strict=True) if pair[0] is not None]
        symbols.bind(pairs)
        return {name: evaluate(value) for name, value in symbols.definitions.items()}

    def _reading(self, text: str) -> Expr | None:
        """What a piece of export's guard code reads from a call."""
        if not (match := _SOURCE.fullmatch(text)):
            return None
        name = identifier(match[1])
        # An entry of `**kwargs` has that parameter's name before its own.
        reading = self._readings.get(name) or self._readings.get(name.partition("_")[2])
        return reading if reading is None or match[2] is None else size(reading, int(match[2]))

    def _user_names(self) -> dict[str, str]:
        """The name of the `Dim` behind each symbol. A saved program has lost them."""
        found = {}
        for source, name in internals.dim_names(self._program).items():
            symbols = symbols_in(self._by_size.get(str(self._reading(source))))
            if len(symbols) == len(names_in(name)) == 1:
                found[symbols.pop()] = names_in(name).pop()
        return found

    def _name(self, formula: Any) -> str | None:
        names = {key: symbol(name) for key, name in self._names.items()}
        return str(resolve(formula, names)) if isinstance(formula, Expr) else None


def _only_skips_one(guard: Guard) -> bool:
    """Export records `size != 1` wherever an op has a shortcut for that size."""
    is_the_models = guard.source and not frames.is_installed(guard.source.rpartition(":")[0])
    is_difference = guard.condition is not None and guard.condition.name == "!="
    return is_difference and isinstance(guard.sides[0], int) and not is_the_models


def _formula(size: Any) -> Any:
    return parse(
        internals.formula(size), lambda text: symbol(text) if text.isidentifier() else None
    )


def _value(formula: Any, values: dict[str, int]) -> int | None:
    return evaluate(resolve(formula, values)) if symbols_in(formula) <= values.keys() else None
