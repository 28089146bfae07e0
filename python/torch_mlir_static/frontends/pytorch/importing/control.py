"""Calls, branches and loops in the IR."""

from collections.abc import Callable, Sequence
from typing import Any

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.passes.asserts.emission import BOOL, INT

_NO_LIMIT = 2**63 - 1


def call(builder: Builder, function: ir.Operation, operands: Sequence[Any]) -> list[ir.Value]:
    type = function.attributes["function_type"].value
    callee = {"callee": ir.FlatSymbolRefAttr.get(ops.symbol(function), function.context)}
    arguments = _cast(builder, operands, type.inputs)
    return list(builder.create("func.call", type.results, arguments, callee).results)


def branch(
    builder: Builder,
    condition: Any,
    types: Sequence[ir.Type],
    branches: Sequence[Callable[[Builder], Sequence[ir.Value]]],
) -> list[ir.Value]:
    choice = _with_regions(builder, "torch.prim.If", types, [_truth(builder, condition)], 2)
    for region, build in zip(choice.regions, branches, strict=True):
        inner = Builder(ir.Block.create_at_start(region), choice.location)
        inner.create("torch.prim.If.yield", [], _cast(inner, build(inner), types))
    return list(choice.results)


def loop(
    builder: Builder,
    condition: ir.Operation,
    body: ir.Operation,
    carried: Sequence[Any],
    captured: Sequence[Any],
) -> list[ir.Value]:
    """`while condition(*carried, *captured): carried = body(*carried, *captured)`"""

    def goes_on(at: Builder, values: Sequence[ir.Value]) -> ir.Value:
        return _truth(at, *call(at, condition, [*values, *captured]))

    types = list(body.attributes["function_type"].value.inputs)[: len(carried)]
    first = _cast(builder, carried, types)
    operands = [builder.value(_NO_LIMIT), goes_on(builder, first), *first]
    op = _with_regions(builder, "torch.prim.Loop", types, operands, 1)
    block_types = [ir.Type.parse(INT, op.context), *types]
    block = ir.Block.create_at_start(op.regions[0], block_types, [op.location] * len(block_types))
    inner = Builder(block, op.location)
    following = _cast(inner, call(inner, body, [*list(block.arguments)[1:], *captured]), types)
    inner.create("torch.prim.Loop.condition", [], [goes_on(inner, following), *following])
    return list(op.results)


def _with_regions(
    builder: Builder, name: str, types: Sequence[ir.Type], operands: list[ir.Value], count: int
) -> ir.Operation:
    marker = ops.producer(builder.value(None))
    assert marker is not None
    point = ir.InsertionPoint(marker)
    op = ir.Operation.create(name, types, operands, regions=count, loc=marker.location, ip=point)
    builder.created.pop().erase()
    return op.operation


def _truth(builder: Builder, condition: Any) -> ir.Value:
    value = builder.value(condition)
    return value if str(value.type) == BOOL else builder.op("aten.Bool.Tensor", BOOL, value)


def _cast(builder: Builder, values: Sequence[Any], types: Sequence[ir.Type]) -> list[ir.Value]:
    return [
        value if value.type == type else builder.op("tensor_static_info_cast", type, value)
        for value, type in zip(map(builder.value, values), types, strict=True)
    ]
