"""Lets several functions use one constant, so that text too holds its elements once."""

import itertools

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.linking.constants import Weight, assign, constants_in

_DENSE_ONLY = {"stablehlo.constant"}
"""The tools that read these take no resources."""


def share(module: ir.Module) -> None:
    """A dense constant of several functions becomes a resource, or a function that returns it."""
    uses: dict[ir.Attribute, list[ir.Operation]] = {}
    for op, value in constants_in(module):
        uses.setdefault(value, []).append(op)
    taken = set(map(ops.symbol, ops.functions(module)))
    names = (name for n in itertools.count() if (name := f"constant_{n}") not in taken)
    for value, found in uses.items():
        if len(set(map(ops.function_of, found))) < 2 or not isinstance(value, ir.DenseElementsAttr):
            continue
        if (weight := Weight.of(value)) is None:
            continue
        if found[0].name in _DENSE_ONLY:
            _call_for(found, _add_getter(module, found[0], next(names)))
        else:
            named = Weight(weight.data.copy(), weight.type, next(names))
            resource = named.to_attribute(module.context)
            for op in found:
                assign(op, resource)


def _add_getter(module: ir.Module, constant: ir.Operation, name: str) -> str:
    with constant.context:
        attributes = {
            "sym_name": ir.StringAttr.get(name),
            "sym_visibility": ir.StringAttr.get("private"),
            "function_type": ir.TypeAttr.get(ir.FunctionType.get([], [constant.result.type])),
        }
    function = ir.Operation.create(
        "func.func",
        attributes=attributes,
        regions=1,
        loc=constant.location,
        ip=ir.InsertionPoint(module.body),
    )
    body = ir.Block.create_at_start(function.regions[0])
    value = constant.clone(ir.InsertionPoint(body)).result
    Builder(body, constant.location).create("func.return", [], [value])
    return name


def _call_for(constants: list[ir.Operation], getter: str) -> None:
    for op in constants:
        callee = {"callee": ir.FlatSymbolRefAttr.get(getter, op.context)}
        call = Builder(op).create("func.call", [op.result.type], (), callee)
        op.result.replace_all_uses_with(call.result)
        op.erase()
