"""The signature of a padded function: `sizes` after its inputs, `fits` and `shapes` after all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.errors import GuardError
from torch_mlir_static.ir import ops, signatures
from torch_mlir_static.ir.types import NUMPY_NAMES, TensorType
from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.reader import PaddedReader
from torch_mlir_static.passes.pad.scope import Scope
from torch_mlir_static.passes.pad.sizes import Dim, Size
from torch_mlir_static.passes.pad.values import Padded, Real, as_tensor, as_value, extents
from torch_mlir_static.program import Bound, Entry
from torch_mlir_static.rewrite import RefusedError
from torch_mlir_static.rewrite.tensor import BOOL, DTYPE_CODES, INDEX, Tensor, cat
from torch_mlir_static.support import dim_names


def check_ports(function: ir.Operation, entry: Entry) -> None:
    """Refuse a port whose size varies, if the rules do not compute with its elements."""
    inputs = zip(ops.block_arguments(function), entry.inputs, strict=False)
    ports = [(f"input {port.name!r}", value) for value, port in inputs]
    names = dict(enumerate(entry.output_names))
    outputs = enumerate(ops.terminator(function).operands)
    ports += [(f"output {names.get(place, place)!r}", value) for place, value in outputs]
    for port, value in ports:
        type = TensorType.of(value)
        if type and type.dtype and not type.is_static and type.dtype not in DTYPE_CODES:
            elements = NUMPY_NAMES.get(type.dtype, type.dtype)
            raise RefusedError(
                f"{port} cannot be padded, as its elements are {elements}; give it a static "
                "shape, or a type such as int64 or float32 with a cast inside the model"
            )


def take_inputs(function: ir.Operation, entry: Entry, reader: PaddedReader) -> dict[str, Dim]:
    """Put the inputs at their bounds, and add the argument `sizes`. Gives the sizes by name."""
    scope, block = reader.scope, function.regions[0].blocks[0]
    arguments, named = list(block.arguments), {}
    if entry.bounds:
        type = TensorType((len(entry.bounds),), INDEX)
        argument = block.add_argument(type.to_ir(function.context), function.location)
        given = Tensor(scope.builder, argument, type.sizes, INDEX)
        for n, (name, bound) in enumerate(sorted(entry.bounds.items())):
            named[name] = scope.limited(name, given.slice(0, n, n + 1), bound.least, bound.most)
    for argument, port in zip(arguments, entry.inputs, strict=False):
        declared = TensorType.of(argument)
        if declared is None or declared.is_static:
            continue
        shape = [
            _named_size(scope, port.dim_name(axis), named) if size is None else size
            for axis, size in enumerate(declared.shape or ())
        ]
        argument.set_type(TensorType(extents(scope, shape), declared.dtype).to_ir(function.context))
        if (tensor := Tensor.of(scope.builder, argument)) is None:
            raise RefusedError(f"input {port.name!r} of type {declared} cannot be padded")
        x = Padded(scope, tensor, tuple(shape))
        # Integers that overflow are outside the domain of TOSA's ops, in the padding too.
        reader.replaced[argument] = x if tensor.is_float or x.dtype == BOOL else x.holding(0)
    return named


def _named_size(scope: Scope, formula: str | None, named: Mapping[str, Any]) -> Dim:
    size = dim_names.size_of(formula or "", named)
    assert size is not None
    return scope.size(size)


def give_outputs(function: ir.Operation, entry: Entry, reader: PaddedReader, shows: bool) -> bool:
    """Return the outputs with zeros in their padding, and if it `shows`, `fits` and `shapes`.

    Gives whether all outputs are static.
    """
    scope, end = reader.scope, ops.terminator(function)
    scope.move_to(end)
    items = [reader.replaced.get(value) for value in end.operands]
    results = [
        value if item is None else _returned(scope, item, value)
        for value, item in zip(end.operands, items, strict=True)
    ]
    if shows:
        shapes = [
            item.shape if isinstance(item, Padded) else _static_shape(value)
            for value, item in zip(results, items, strict=True)
        ]
        dims = [dim for shape in shapes[: len(shapes) - len(entry.state)] for dim in shape]
        truths = [scope.tensor(truth, BOOL) for truth in scope.required or [1]]
        results.append(reduce(Tensor.__and__, truths).value)
        results += [_vector(scope, dims).value] if dims else []
    scope.builder.create("func.return", [], results)
    end.erase()
    signatures.match_body(function)
    _extend_attributes(function, "arg_attrs", len(ops.block_arguments(function)))
    _extend_attributes(function, "res_attrs", len(results))
    return all(item.is_static for item in items if isinstance(item, Padded))


def _returned(scope: Scope, item: Any, old: ir.Value) -> ir.Value:
    if isinstance(item, Padded):
        return item.filled(0).value
    if isinstance(item, list):
        raise RefusedError("it returns a list whose elements have padding")
    if isinstance(item, Size | Real):  # Not every back end has numbers outside tensors.
        dtype = {"!torch.bool": BOOL, "!torch.float": "f32"}.get(str(old.type), "si64")
        return as_tensor(scope, item, dtype).value
    return scope.builder.value(as_value(scope, item, old))


def _static_shape(value: ir.Value) -> tuple[int, ...]:
    return () if (type := TensorType.of(value)) is None else type.sizes


def _vector(scope: Scope, dims: Sequence[Dim]) -> Tensor:
    return cat([scope.tensor(dim).reshape(1) for dim in dims], 0)


def _extend_attributes(function: ir.Operation, name: str, count: int) -> None:
    if name in function.attributes:
        old, context = list(function.attributes[name]), function.context
        empty = [ir.DictAttr.get({}, context)] * (count - len(old))
        function.attributes[name] = ir.ArrayAttr.get([*old, *empty], context)


def tightened(entry: Entry, named: Mapping[str, Dim], scope: Scope) -> dict[str, Bound]:
    """The entry's bounds, each from the least size that the function takes."""
    bounds = dict(entry.bounds)
    for name, dim in named.items():
        if not (over := sizes.symbols(dim)) or (known := sizes.grid(over)) is None:
            continue
        own = [truth for truth in scope.required if sizes.symbols(truth) == over]
        values = sizes.evaluate(dim, known)
        taken = values[np.all([values >= 0, *(sizes.evaluate(x, known) > 0 for x in own)], axis=0)]
        if not taken.size:
            raise GuardError(f"the model takes no {name} up to its bound of {bounds[name].most}")
        bounds[name] = Bound(int(taken[0]), bounds[name].most)
    return bounds
