"""The last changes to an entry point's signature, and what a caller must know of it."""

from torch_mlir import ir
from torch_mlir.dialects import torch as dialect

from torch_mlir_static.guards.derived import bound_guards
from torch_mlir_static.ir import literals, ops, signatures
from torch_mlir_static.ir.types import NUMPY_NAMES, TensorType
from torch_mlir_static.program import Entry, Pass, Program


def _settle_ports(program: Program) -> None:
    """Make external weights the last arguments, guard the bounds, and note the result types"""
    for entry in program.entries:
        function = program.function(entry)
        if program.options.external_weights:
            _externalize(program, entry, function)
        entry.guards = entry.guards.extended(bound_guards(entry.guards, entry.inputs, entry.bounds))
        types = map(TensorType.of, function.attributes["function_type"].value.results)
        entry.result_dtypes = tuple(type and NUMPY_NAMES.get(type.dtype or "") for type in types)


def _externalize(program: Program, entry: Entry, function: ir.Operation) -> None:
    """Tied weights become one argument, under the first of their names."""
    names = {value: name for name, value in reversed(program.weights.items())}
    uses: dict[str, list[ir.Operation]] = {}
    for op in ops.find(function, dialect.ValueTensorLiteralOp):
        if (name := names.get(op.attributes["value"])) is not None:
            uses.setdefault(name, []).append(op)
    weights = {}
    for name, found in sorted(uses.items()):
        value = program.weights[name]
        array = program.arrays[value] if value in program.arrays else literals.to_array(value)
        if array is None:  # The IR was saved without its data, or NumPy has no such type.
            continue
        weights[name] = array
        argument = _add_argument(function, found[0].result.type, name)
        for op in found:
            op.result.replace_all_uses_with(argument)
            op.erase()
    entry.weights = weights
    signatures.match_body(function)


def _add_argument(function: ir.Operation, type: ir.Type, name: str) -> ir.Value:
    with function.context:
        if "arg_attrs" in function.attributes:
            attributes = [*function.attributes["arg_attrs"], ir.DictAttr.get({})]
            function.attributes["arg_attrs"] = ir.ArrayAttr.get(attributes)
        return function.regions[0].blocks[0].add_argument(type, ir.Location.name(name))


SETTLE_PORTS = Pass("settle-ports", _settle_ports, "resolving shapes")
