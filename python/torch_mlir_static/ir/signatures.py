"""Function signatures, which canonicalization leaves alone."""

from collections.abc import Callable

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType

_TAKE_ANY_SHAPE = ("torch.aten.", "torch.operator", "torch.bind_symbolic_shape")


def calls_of(function: ir.Operation) -> list[ir.Operation]:
    calls = ops.find(function.parent, "func.call")
    return [call for call in calls if call.attributes["callee"].value == ops.symbol(function)]


def callees(module: ir.Module) -> set[str]:
    """The names of the functions that are called or referred to."""
    calls = ops.find(module, "func.call")
    references = ops.find(module, "func.constant")
    return {op.attributes["callee"].value for op in calls} | {
        op.attributes["value"].value for op in references
    }


def refine_results(module: ir.Module) -> None:
    """Return values as they are computed, without the casts to the declared result types."""
    _rewrite_results(module, lambda value: [_most_precise(value)])


def flatten_results(module: ir.Module) -> None:
    """Return a tuple's elements as results of their own. torch-mlir's pass for it is broken."""
    _rewrite_results(module, _elements)


def changeable(module: ir.Module) -> list[ir.Operation]:
    """The functions whose signature may change: nothing calls them, and they return once."""
    called = callees(module)
    return [
        function
        for function in ops.functions(module)
        if function.attributes["sym_name"].value not in called
        and len(function.regions[0].blocks) == 1
    ]


def match_body(function: ir.Operation) -> None:
    """Give `function` the types of its arguments and of what it returns."""
    inputs = [argument.type for argument in function.regions[0].blocks[0].arguments]
    results = [result.type for result in ops.terminator(function).operands]
    type = ir.FunctionType.get(inputs, results, function.context)
    function.attributes["function_type"] = ir.TypeAttr.get(type, function.context)


def match_arguments(function: ir.Operation) -> None:
    """Make the type of `function`, and the calls of it, agree with its arguments."""
    inputs = [argument.type for argument in function.regions[0].blocks[0].arguments]
    results = function.attributes["function_type"].value.results
    type = ir.FunctionType.get(inputs, results, function.context)
    function.attributes["function_type"] = ir.TypeAttr.get(type, function.context)
    for call in calls_of(function):
        for index, input in enumerate(inputs):
            _cast_operand(call, index, input)


def retype(value: ir.Value, type: ir.Type) -> None:
    """Change the type of `value`. Users that need the old type get a cast back to it."""
    old = value.type
    if old == type:
        return
    strict = [
        (use.owner.operation, use.operand_number)
        for use in value.uses
        if not use.owner.operation.name.startswith(_TAKE_ANY_SHAPE)
    ]
    value.set_type(type)
    for user, index in strict:
        _cast_operand(user, index, old)


def results(module: ir.Module) -> list[ir.Value]:
    """What the functions would return after `refine_results`."""
    returns = map(ops.terminator, changeable(module))
    return [_most_precise(value) for op in returns for value in op.operands]


def _cast_operand(user: ir.Operation, index: int, type: ir.Type) -> None:
    operand = user.operands[index]
    if operand.type != type:
        user.operands[index] = Builder(user).op("tensor_static_info_cast", type, operand)


def _rewrite_results(module: ir.Module, rewrite: Callable[[ir.Value], list[ir.Value]]) -> None:
    for function in changeable(module):
        old = ops.terminator(function)
        results = [value for operand in old.operands for value in rewrite(operand)]
        if len(results) != len(old.operands) and "res_attrs" in function.attributes:
            del function.attributes["res_attrs"]
        Builder(old).create("func.return", [], results)
        old.erase()
        match_body(function)


def _elements(value: ir.Value) -> list[ir.Value]:
    op = ops.producer(value)
    if op is None or op.name != "torch.prim.TupleConstruct":
        return [value]
    return [element for operand in op.operands for element in _elements(operand)]


def _most_precise(value: ir.Value) -> ir.Value:
    while (op := ops.producer(value)) is not None and _only_forgets(op):
        value = op.operands[0]
    return value


def _only_forgets(op: ir.Operation) -> bool:
    """Whether `op` gives its operand with a type that says no more."""
    if op.name == "torch.derefine":
        return True
    if op.name not in ("torch.tensor_static_info_cast", "torch.copy.to_tensor"):
        return False
    source, result = TensorType.of(op.operands[0]), TensorType.of(op.result)
    if source is None or result is None or result.dtype not in (None, source.dtype):
        return False
    if not result.has_value_semantics and len(list(op.result.uses)) > 1:
        return False  # The other use may write to it before it is returned.
    return result.shape is None or (
        source.shape is not None
        and all(new in (None, old) for old, new in zip(source.shape, result.shape, strict=True))
    )
