"""The arguments of a model: their names, their tensors, and the guards on them."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch import arrays, internals
from torch_mlir_static.frontends.pytorch.models import structure
from torch_mlir_static.guards.expressions import IS, Expr, Text, make
from torch_mlir_static.guards.guard import Guard, arity_guard, tensor_guards
from torch_mlir_static.ir.types import Shape
from torch_mlir_static.program import Port

Parameter = inspect.Parameter
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def signature_of(model: Callable[..., Any]) -> inspect.Signature:
    if isinstance(model, torch.jit.ScriptModule):
        names = [item.name for item in internals.script_forward(model).schema.arguments[1:]]
        return plain_signature([identifier(name) for name in names], ())
    try:
        return inspect.signature(model.forward if isinstance(model, torch.nn.Module) else model)
    except (TypeError, ValueError):  # A builtin, such as torch.add.
        return inspect.signature(lambda *args, **kwargs: None)


def plain_signature(positional: Sequence[str], keywords: Sequence[str]) -> inspect.Signature:
    """Parameters without defaults. A keyword that is no identifier goes to `**kwargs`."""
    parameters = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in positional]
    parameters += [Parameter(n, Parameter.KEYWORD_ONLY) for n in keywords if n.isidentifier()]
    if not all(name.isidentifier() for name in keywords):
        parameters.append(Parameter("kwargs", Parameter.VAR_KEYWORD))
    return inspect.Signature(parameters)


def positional_names(signature: inspect.Signature, count: int) -> list[str]:
    """The names of the parameters that a position can fill, and of `*args` up to `count`."""
    parameters = signature.parameters.values()
    names = [parameter.name for parameter in parameters if parameter.kind in _POSITIONAL]
    for parameter in parameters:
        if parameter.kind is Parameter.VAR_POSITIONAL:
            names += [f"{parameter.name}_{index}" for index in range(count - len(names))]
    return names


def identifier(reading: object) -> str:
    """The name of the input `batch['mask']` is `batch_mask`, as in `torch.export`."""
    text = str(reading)
    return text if text.isidentifier() else "_".join(re.findall(r"\w+", text))


@dataclass(frozen=True)
class Call:
    """Example arguments. A tensor on the meta device gives only a shape and a dtype."""

    signature: inspect.Signature
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    is_ordered: bool = True
    """Whether the model can tell the order of a mapping's keys. An exported program cannot."""

    @staticmethod
    def of(signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
        """A call on a copy of the arguments' structure, with arrays as tensors."""
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            takes = ", ".join(signature.parameters)
            raise InputError(
                f"the example inputs do not fit the model ({takes}): {error}"
            ) from None

        def convert(leaf: Any) -> Any:
            if isinstance(leaf, torch.Tensor) and leaf.layout is not torch.strided:
                raise InputError(f"an input has the layout {leaf.layout}; pass a dense tensor")
            return arrays.to_tensor(leaf) if isinstance(leaf, np.ndarray) else leaf

        return Call(signature, tuple(args), dict(kwargs)).map_leaves(convert)

    @cached_property
    def values(self) -> list[tuple[Expr, Any]]:
        """Each argument and everything in it, with the expression that reads it from a call."""
        given = [*zip(self._positions, self.args, strict=False), *self.kwargs.items()]
        return [part for name, value in given for part in structure.walk(value, self._read(name))]

    @cached_property
    def tensors(self) -> list[tuple[Expr, torch.Tensor]]:
        """The inputs of the compiled function, in its order."""
        return [pair for pair in self.values if isinstance(pair[1], torch.Tensor)]

    def specs(self, shapes: Sequence[Shape]) -> tuple[Port, ...]:
        names = [identifier(reading) for reading, _ in self.tensors]
        return tuple(
            Port(
                name if names.count(name) == 1 else str(reading),
                shape,
                arrays.dtype_name(tensor.dtype),
            )
            for name, (reading, tensor), shape in zip(names, self.tensors, shapes, strict=True)
        )

    def free_specs(self) -> tuple[Port, ...]:
        """The inputs with their ranks, and no size."""
        return self.specs([(None,) * tensor.dim() for _, tensor in self.tensors])

    @property
    def shapes(self) -> dict[int, tuple[int, ...]]:
        return {index: tuple(tensor.shape) for index, (_, tensor) in enumerate(self.tensors)}

    def fits(self, shapes: Sequence[Shape]) -> list[bool]:
        """For each example tensor, whether it has its shape in `shapes`."""
        return [
            all(size in (None, actual) for size, actual in zip(shape, tensor.shape, strict=True))
            for shape, (_, tensor) in zip(shapes, self.tensors, strict=True)
        ]

    def map_leaves(self, function: Callable[[Any], Any]) -> Call:
        args, kwargs = structure.map_leaves((self.args, self.kwargs), function)
        return replace(self, args=args, kwargs=kwargs)

    def with_tensors(self, tensors: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Fresh `args` and `kwargs` that hold `tensors` in the place of the examples."""
        remaining = iter(tensors)

        def swap(leaf: Any) -> Any:
            return next(remaining) if isinstance(leaf, torch.Tensor) else leaf

        call = self.map_leaves(swap)
        return call.args, dict(call.kwargs)

    def guards(self, shapes: Sequence[Shape]) -> Iterator[Guard]:
        """What the module assumes of a call, given the shapes that it is compiled for."""
        given = {*self._positions[: len(self.args)], *self.kwargs}
        omitted = {
            name: parameter.default
            for name, parameter in self.signature.parameters.items()
            if name not in given and parameter.default is not Parameter.empty
        }
        yield arity_guard(len(self._positions), tuple(sorted({*given, *omitted})))
        remaining = iter(shapes)
        for reading, value in self.values:
            if isinstance(value, torch.Tensor):
                yield from tensor_guards(reading, next(remaining), arrays.dtype_name(value.dtype))
            elif condition := _assumed(reading, value, self.is_ordered):
                yield Guard.of("argument", reading, condition)
        for name, default in omitted.items():
            yield Guard.of("argument", name, make("same", self._read(name), default))

    @cached_property
    def _positions(self) -> list[str]:
        return positional_names(self.signature, len(self.args))

    def _read(self, name: str) -> Expr:
        position = [self._positions.index(name)] if name in self._positions else []
        op = "argument" if position else "keyword"
        parameter = self.signature.parameters.get(name)
        if parameter is None or parameter.default is Parameter.empty:
            return make(op, name, *position)
        return make(f"{op}?", name, *position, parameter.default)


def _assumed(reading: Expr, value: Any, is_ordered: bool) -> Expr | None:
    """What the trace takes for granted about a value that is not a tensor."""
    if isinstance(value, Mapping) and is_ordered:
        return make("==", make("keys", reading), tuple(value))
    if structure.is_collection(value):
        return make("==", make("len", reading), len(value))
    if isinstance(value, structure.SCALARS):
        return make("same", reading, value.item() if isinstance(value, np.generic) else value)
    if isinstance(value, structure.CONSTANTS):  # As text, it can be saved.
        return make("==", make("str", reading), Text(value))
    if isinstance(value, set | frozenset | range | slice):
        return make("same", reading, value)
    return Expr(IS, (reading, value)) if structure.parts(value) is None else None
