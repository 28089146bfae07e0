"""Lets several functions use one constant, so that text too holds its elements once."""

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
    symbols = ir.SymbolTable(module.operation)
    for number, (value, found) in enumerate(uses.items()):
        if len(set(map(ops.function_of, found))) < 2 or not isinstance(value, ir.DenseElementsAttr):
            continue
        if (weight := Weight.of(value)) is None:
            continue
        if found[0].name in _DENSE_ONLY:
            _call_for(found, symbols.insert(_getter(found[0], f"constant_{number}")).value)
        else:
            named = Weight(weight.data.copy(), weight.type, f"constant_{number}")
            resource = named.to_attribute(module.context)
            for op in found:
                assign(op, resource)


def _getter(constant: ir.Operation, name: str) -> ir.Operation:
    with constant.context:
        attributes = {
            "sym_name": ir.StringAttr.get(name),
            "sym_visibility": ir.StringAttr.get("private"),
            "function_type": ir.TypeAttr.get(ir.FunctionType.get([], [constant.result.type])),
        }
    function = ir.Operation.create(
        "func.func", attributes=attributes, regions=1, loc=constant.location, ip=False
    )
    body = ir.Block.create_at_start(function.regions[0])
    value = constant.clone(ir.InsertionPoint(body)).result
    Builder(body, constant.location).create("func.return", [], [value])
    return function.operation


def _call_for(constants: list[ir.Operation], getter: str) -> None:
    for op in constants:
        callee = {"callee": ir.FlatSymbolRefAttr.get(getter, op.context)}
        call = Builder(op).create("func.call", [op.result.type], (), callee)
        op.result.replace_all_uses_with(call.result)
        op.erase()
