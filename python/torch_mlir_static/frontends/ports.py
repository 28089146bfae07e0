"""The arguments of a function in torch-dialect IR as `Port`s, and their pinning."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from torch_mlir import ir

from torch_mlir_static.errors import GuardError
from torch_mlir_static.ir import labels, ops, signatures
from torch_mlir_static.ir.types import NUMPY_NAMES, TensorType
from torch_mlir_static.program import Port
from torch_mlir_static.support.dim_names import names_in, size_of

_TYPE_BOUND = "torch.type_bound"
_SCALARS = {"!torch.int": "int64", "!torch.float": "float64", "!torch.bool": "bool"}
_SSA_NAME = re.compile(rb"%([A-Za-z_$.][\w$.-]*)\s*:")


def inputs_of(function: ir.Operation, text: bytes = b"") -> tuple[Port, ...]:
    """The arguments of `function`. Their `%names` are read from `text`, the IR as written."""
    inputs, bindings, listed = [], _bindings(function), labels.listed_names(function, "inputs")
    for argument, bound in zip(_arguments(function), _type_bounds(function), strict=True):
        name = listed[argument.arg_number] if listed else _name(argument, text)
        if type := TensorType.of(argument.type if bound is None else bound):
            dtype = NUMPY_NAMES.get(type.dtype or "")
            inputs.append(Port(name, type.shape, dtype, _dim_names(bindings.get(argument))))
        else:
            inputs.append(Port(name, None, _SCALARS.get(str(argument.type)), is_tensor=False))
    return tuple(inputs)


def has_type_bounds(function: ir.Operation) -> bool:
    return any(bound is not None for bound in _type_bounds(function))


def specialize(function: ir.Operation, inputs: Sequence[Port]) -> None:
    """Give the arguments of `function` the shapes of `inputs`."""
    _check_symbols(function, inputs)
    for argument, bound, spec in zip(
        _arguments(function), _type_bounds(function), inputs, strict=True
    ):
        old = TensorType.of(argument.type if bound is None else bound)
        if old is None or old.shape == spec.shape:
            continue
        new = replace(old, shape=spec.shape).to_ir(function.context)
        if bound is None:
            signatures.retype(argument, new)
        else:
            _set_type_bound(function, argument.arg_number, new)
    signatures.match_arguments(function)
    if all(spec.shape is None or None not in spec.shape for spec in inputs):
        _drop_symbols(function)


def _arguments(function: ir.Operation) -> list[ir.BlockArgument]:
    return list(function.regions[0].blocks[0].arguments)


def _name(argument: ir.BlockArgument, text: bytes) -> str:
    place = argument.location
    if isinstance(place, ir.NameLoc) and place.name_str:
        return str(place.name_str)
    if isinstance(place, ir.FileLineColLoc):
        start = 0
        for _ in range(min(place.start_line - 1, len(text))):
            start = text.find(b"\n", start) + 1
        if match := _SSA_NAME.match(text, start + place.start_col - 1):
            return match[1].decode()
    return f"arg{argument.arg_number}"


def _type_bounds(function: ir.Operation) -> list[ir.Type | None]:
    if "arg_attrs" not in function.attributes:
        return [None] * len(_arguments(function))
    entries = function.attributes["arg_attrs"]
    return [entry[_TYPE_BOUND].value if _TYPE_BOUND in entry else None for entry in entries]


def _set_type_bound(function: ir.Operation, index: int, bound: ir.Type) -> None:
    attribute = ir.TypeAttr.get(bound, bound.context)
    labels.annotate(function, "inputs", {index: {_TYPE_BOUND: attribute}})


def _bindings(function: ir.Operation) -> dict[ir.Value, ir.Operation]:
    """The `torch.bind_symbolic_shape` of each value that has one."""
    return {op.operands[0]: op for op in ops.find(function, "torch.bind_symbolic_shape")}


def _drop_symbols(function: ir.Operation) -> None:
    """With all sizes pinned they say nothing more, and they would keep dynamic values alive."""
    for op in reversed(ops.find(function, "torch.bind_symbolic_shape", "torch.symbolic_int")):
        if not ops.is_used(op):
            op.erase()


def _symbols(binding: ir.Operation) -> list[ir.Operation]:
    return [operand.owner.operation for operand in list(binding.operands)[1:]]


def _dim_names(binding: ir.Operation | None) -> tuple[str | None, ...]:
    """Each dim as `torch.bind_symbolic_shape` gives it: a symbol, or a formula of symbols."""
    if binding is None:
        return ()
    names = [symbol.attributes["symbol_name"].value for symbol in _symbols(binding)]
    formulas = (
        re.sub(r"\bs(\d+)", lambda match: names[int(match[1])], str(size).replace("floordiv", "//"))
        for size in binding.attributes["shape_expressions"].value.results
    )
    return tuple(None if formula.isdigit() else formula for formula in formulas)


def _check_symbols(function: ir.Operation, inputs: Sequence[Port]) -> None:
    """Export proved the IR only for sizes that keep its symbols' equalities and ranges."""
    bindings = list(map(_bindings(function).get, _arguments(function)))
    pinned = [
        (spec, name, size)
        for spec, binding in zip(inputs, bindings, strict=True)
        for name, size in zip(_dim_names(binding), spec.shape or (), strict=False)
        if name and size is not None
    ]
    sizes = {name: size for _, name, size in pinned if names_in(name) == {name}}
    for spec, name, size in pinned:
        if len(free := names_in(name) - set(sizes)) == 1:
            sizes.update(_solve(name, size, free.pop(), sizes))
        if (expected := size_of(name, sizes)) not in (None, size):
            raise GuardError(
                f"input {spec.name!r} cannot have {size} for the dim {name!r}; {expected} would fit"
            )
    for symbol in (symbol for binding in bindings if binding for symbol in _symbols(binding)):
        name, low, high = (
            symbol.attributes[k].value for k in ("symbol_name", "min_val", "max_val")
        )
        # Export writes a minimum of 2 where it only assumed that a size is not 0 or 1.
        if name in sizes and not (low if low > 2 else 0) <= sizes[name] <= high:
            raise GuardError(f"dim {name!r} must be in [{low}, {high}], but is {sizes[name]}")


def _solve(formula: str, size: int, free: str, sizes: dict[str, int]) -> dict[str, int]:
    """The `free` name that brings `formula` nearest to `size`. Export's formulas are linear."""
    probe = 2**32
    low, high = (size_of(formula, {**sizes, free: at}) for at in (probe, probe + 1))
    if low is None or high is None or low == high or "//" in formula:
        return {}
    return {free: max(0, probe + (size - low) // (high - low))}
