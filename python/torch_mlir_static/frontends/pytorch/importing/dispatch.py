"""The entry function of a model that has one graph for some sizes and another for the rest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch_mlir import ir
from torch_mlir.dialects import func

from torch_mlir_static.frontends.pytorch.importing import control
from torch_mlir_static.guards.expressions import Expr, substitute
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import Shape, TensorType
from torch_mlir_static.passes.asserts.emission import emit


def case_name(number: int) -> str:
    return f"case_{number}"


def add_main(
    module: ir.Module, arguments: Sequence[Expr], shapes: Sequence[Shape], conditions: Sequence[Any]
) -> None:
    """`@main` calls the first case whose condition holds, and else the last.

    `arguments` is how the conditions read its arguments. The first of those have `shapes`.
    """
    functions = {ops.symbol(function): function for function in ops.functions(module)}
    cases = [functions[case_name(number)] for number in range(len(conditions))]
    types = [case.attributes["function_type"].value for case in cases]
    inputs = [_tensor(type) for type in types[0].inputs]
    for index, shape in enumerate(shapes):
        inputs[index] = TensorType(shape, inputs[index].dtype)
    results = [_common(group) for group in zip(*(type.results for type in types), strict=True)]
    with module.context, cases[0].location as location:
        signature = [[ir.Type.parse(str(type)) for type in side] for side in (inputs, results)]
        block = func.FuncOp(
            "main", tuple(signature), ip=ir.InsertionPoint(module.body)
        ).add_entry_block()
    values = dict(zip(map(str, arguments), block.arguments, strict=True))

    def call(builder: Builder, number: int) -> Sequence[ir.Value]:
        wanted = zip(block.arguments, types[number].inputs, strict=True)
        return control.call(builder, cases[number], [_cut(builder, *pair) for pair in wanted])

    def choose(builder: Builder, number: int) -> Sequence[ir.Value]:
        if number == len(cases) - 1:
            return call(builder, number)
        holds = emit(builder, substitute(conditions[number], lambda part: values.get(str(part))))
        branches = (lambda inner: call(inner, number), lambda inner: choose(inner, number + 1))
        return control.branch(builder, holds, signature[1], branches)

    builder = Builder(block, location)
    builder.create("func.return", [], choose(builder, 0))


def _cut(builder: Builder, value: ir.Value, type: ir.Type) -> ir.Value:
    """`value` with the static sizes of `type`, for a case that holds at one size only."""
    for dim, size in enumerate(_tensor(type).shape or ()):
        found = _tensor(value.type)
        shape = list(found.shape or ())
        if size is not None and shape[dim] is None:
            shape[dim] = size
            cut = TensorType(tuple(shape), found.dtype)
            value = builder.op("aten.index_select", cut, value, dim, np.arange(size))
    return value


def _common(types: Sequence[ir.Type]) -> TensorType:
    tensors = list(map(_tensor, types))
    dims = zip(*(tensor.shape or () for tensor in tensors), strict=True)
    return TensorType(tuple(d[0] if len(set(d)) == 1 else None for d in dims), tensors[0].dtype)


def _tensor(type: ir.Type) -> TensorType:
    tensor = TensorType.of(type)
    assert tensor is not None
    return tensor
