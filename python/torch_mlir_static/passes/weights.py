"""External weights: literals become arguments before anything can fold their values in."""

from torch_mlir import ir

from torch_mlir_static.ir import literals, ops, signatures
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes import simplify
from torch_mlir_static.program import Entry, Pass, Program
from torch_mlir_static.support.arrays import Array

_MAX_SETTING = 8
"""The most elements that a list of sizes or scales is taken to have."""
_HAVE_SETTINGS = {
    f"onnx.{name}"
    for name in (
        *("Clip", "NonMaxSuppression", "OneHot", "Pad", "Pow", "Range", "Resize", "Upsample"),
        *("QuantizeLinear", "DequantizeLinear"),
    )
}
"""Every operand of these but the first says how to compute, and must be known."""


def _externalize(program: Program) -> None:
    """Turn the weights into arguments, if they are to be external"""
    if not program.options.external_weights or program.main.weights:
        return
    simplify.inline(program.module, [entry.name for entry in program.entries])
    for entry in program.entries:
        function, weights = program.function(entry), {}
        data = _computed_from_inputs(function)
        for name, found in sorted(_literals(program, function).items()):
            value = program.weights[name]
            array = program.arrays[value] if value in program.arrays else literals.to_array(value)
            if array is None:  # The IR was saved without its data, or NumPy has no such type.
                continue
            if name in entry.frozen or not _is_setting(array, found, data):
                weights[name] = array
                argument = _add_argument(function, found[0].result.type, name)
                for op in found:
                    op.result.replace_all_uses_with(argument)
                    op.erase()
        entry.weights = weights
        signatures.match_arguments(function)


EXTERNALIZE = Pass("externalize-weights", _externalize, "importing")


def put_last(entry: Entry, function: ir.Operation) -> None:
    """Move the weights behind the argument that padding adds, and drop those that went unused."""
    block, first, used = function.regions[0].blocks[0], len(entry.inputs) + len(entry.state), {}
    for name, array in entry.weights.items():
        old = block.arguments[first]
        if any(True for _ in old.uses):
            used[name] = array
            old.replace_all_uses_with(block.add_argument(old.type, old.location))
        block.erase_argument(first)
    if "arg_attrs" in function.attributes:  # Only the model's own inputs have any.
        kept = list(function.attributes["arg_attrs"])[: len(block.arguments)]
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(kept, function.context)
    entry.weights = used
    signatures.match_arguments(function)


def _literals(program: Program, function: ir.Operation) -> dict[str, list[ir.Operation]]:
    """By name. Equal dense values are one attribute, so only the location tells those apart."""
    names = {value: name for name, value in reversed(program.weights.items())}
    found: dict[str, list[ir.Operation]] = {}
    for op in ops.find(function, "torch.vtensor.literal"):
        value = op.attributes["value"]
        is_dense = isinstance(value, ir.DenseElementsAttr)
        name = Origin.of(op.location).scope if is_dense else names.get(value, "")
        if name in program.weights and program.weights[name] == value:
            found.setdefault(name, []).append(op)
    return found


def _is_setting(array: Array, found: list[ir.Operation], data: set[ir.Value]) -> bool:
    """Whether a shape or the choice of ops may follow from it. Only a trace knows for sure."""
    uses = [(use.owner.operation, use.operand_number) for op in found for use in op.result.uses]
    if any(place and ops.name_of(user) in _HAVE_SETTINGS for user, place in uses):
        return True
    if array.dtype.name in ("int64", "bool") or not array.ndim:
        return True
    meets_data = all(data.intersection(user.operands) for user, _ in uses)
    return array.size <= _MAX_SETTING and array.ndim == 1 and not meets_data


def _computed_from_inputs(function: ir.Operation) -> set[ir.Value]:
    """The values that depend on the elements of an input."""
    found: set[ir.Value] = set()
    for op in ops.walk(function):
        found.update(ops.block_arguments(op))
        if found.intersection(op.operands) and ops.name_of(op) not in ("onnx.Shape", "onnx.Size"):
            found.update(op.results)
    return found


def _add_argument(function: ir.Operation, type: ir.Type, name: str) -> ir.Value:
    with function.context:
        if "arg_attrs" in function.attributes:
            attributes = [*function.attributes["arg_attrs"], ir.DictAttr.get({})]
            function.attributes["arg_attrs"] = ir.ArrayAttr.get(attributes)
        return function.regions[0].blocks[0].add_argument(type, ir.Location.name(name))
