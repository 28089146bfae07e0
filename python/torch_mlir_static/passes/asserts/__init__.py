"""Runtime asserts: made from a model's constraints, then proved, refused, kept or handed over."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.errors import Error, GuardError, InputError, LoweringError
from torch_mlir_static.guards import Guard
from torch_mlir_static.guards.constraints import Sizes, constraint_of, undecided
from torch_mlir_static.guards.expressions import Expr, Text, make, substitute
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes.asserts import bindings
from torch_mlir_static.passes.asserts.emission import BOOL, emit_assert
from torch_mlir_static.program import Entry, Feature, Options, Pass, Program

_BIND = "torch.bind_symbolic_shape"
_CONSTRAINT_OPS = {
    _BIND,
    "torch.aten._assert_scalar",
    "torch.aten.sym_constrain_range",
    "torch.aten.sym_constrain_range_for_size",
    "torch.operator",  # The dialect has no op for `_assert_async`.
}


def insert_runtime_asserts(module: ir.Module | ir.Operation) -> None:
    """Turn every constraint that imported IR states into a `torch.runtime.assert`."""
    bound, checks = _constraint_ops(module)
    for op, condition in bindings.constraints(bound):
        emit_assert(Builder(op), condition, _describe(op, condition))
    _convert(checks)


def assert_on_inputs(module: ir.Module, inputs: Sequence[Expr], guards: Iterable[Guard]) -> None:
    """Have the entry function test guards on sizes. `inputs` is how they read its arguments."""
    function = ops.entry_function(module)
    block = function.regions[0].blocks[0]
    values = dict(zip(map(str, inputs), block.arguments, strict=True))
    builder = Builder(block.operations[0].operation)
    for guard in guards:
        if guard.checked:
            condition = substitute(guard.condition, lambda part: values.get(str(part)))
            emit_assert(builder, condition, f"expected {guard}")


def check_target(options: Options) -> None:
    """Raise `InputError` if runtime asserts are asked of a back end that has none."""
    if options.runtime_asserts and not options.target.has(Feature.ASSERTS):
        raise InputError(
            "TOSA and StableHLO have no assert, so runtime asserts cannot go into them. Use the "
            "host-side guards (compiled.guards.check(...), or --guards FILE), or the output type "
            "torch or linalg-on-tensors"
        )


def _gather(program: Program) -> None:
    """Put the constraints in the IR where no pass can drop them

    Those on an entry point's inputs join its guards, and the IR too if asserts are wanted.
    All others become `torch.runtime.assert`, for `settle-asserts` to decide on.
    """
    check_target(program.options)
    inputs: dict[ir.Value, Expr] = {}
    owners: dict[ir.Operation, tuple[Entry, Sizes]] = {}
    for entry in program.entries:
        function, sizes = program.function(entry), Sizes()
        owners[function] = entry, sizes
        arguments = zip(ops.block_arguments(function), entry.inputs, strict=False)
        for position, (value, port) in enumerate(arguments):
            inputs[value] = make("argument", port.name, position)
            sizes.add(inputs[value], port.shape or ())

    bound, checks = _constraint_ops(program.module)
    for op, condition in bindings.constraints(bound):
        named = _with_tensors(condition, inputs)
        function = ops.function_of(op)
        if function in owners and all(tensor in inputs for tensor in _tensors(condition)):
            entry, sizes = owners[function]
            entry.guards = entry.guards.extended(undecided([constraint_of(named)], sizes))
            if not program.options.runtime_asserts:
                continue
        emit_assert(Builder(op), condition, _describe(op, named))
    for op in bound:
        op.erase()
    _convert(checks)


def _settle(program: Program) -> None:
    """Drop the asserts that hold, refuse those that fail, and keep or hand over the rest

    They stay if asserts are wanted; if not, they join the guards, unchecked.
    """
    keeps = program.options.runtime_asserts
    entries = {program.function(entry): entry for entry in program.entries}
    left_out: dict[str, list[Guard]] = {}
    for op in ops.find(program.module, "torch.runtime.assert"):
        truth = None
        with suppress(ops.NotConstantError):
            truth = bool(ops.constant(op.operands[0]))
        origin, message = Origin.of(op.location), op.attributes["message"].value
        place = f"{origin.file}:{origin.line}" if origin.file else origin.scope
        if truth is False and op.parent in entries:
            raise _refusal(origin, message)
        if not truth and not keeps:
            text = message.removesuffix(f" ({place})")
            guard = Guard("assert", origin.scope or origin.op or "model", text, place)
            owner = entries.get(ops.function_of(op), program.main)
            left_out.setdefault(owner.name, []).append(guard)
        if truth or not keeps:
            op.erase()
    if left_out:
        passes.resolve(program.module)  # Removes what only the asserts used.
    for entry in program.entries:
        entry.guards = entry.guards.extended(left_out.get(entry.name, ()))


GATHER = Pass("gather-asserts", _gather, "importing")
SETTLE = Pass("settle-asserts", _settle, "resolving shapes")


def _refusal(origin: Origin, message: str) -> Error:
    where = f"{origin.op} at {origin}" if origin.op else str(origin)
    if message.lower().startswith("unimplemented"):  # torch-mlir's limit, not the model's.
        return LoweringError(f"torch-mlir cannot decompose {where}: {message}")
    return GuardError(f"an assert fails for every input of these shapes: {message} [{where}]")


def _tensors(condition: Expr) -> list[ir.Value]:
    return [part.operands[0] for part in condition.walk() if part.name == "shape"]


def _with_tensors(condition: Expr, names: Mapping[ir.Value, Any]) -> Any:
    """`condition` with each IR value replaced by its entry in `names`, or else by words for it."""

    def rename(part: Expr) -> Expr | None:
        if part.name != "shape" or not isinstance(value := part.operands[0], ir.Value):
            return None
        op = ops.producer(value)
        words = ops.name_of(op) if op else f"arg{ir.BlockArgument(value).arg_number}"
        return make("shape", names.get(value, Text(words)))

    return substitute(condition, rename)


def _describe(op: ir.Operation, condition: Expr) -> str:
    return _with_line(f"expected {_with_tensors(condition, {})}", op)


def _with_line(message: str, op: ir.Operation) -> str:
    origin = Origin.of(op.location)
    return f"{message} ({origin.file}:{origin.line})" if origin.file else message


def _constraint_ops(root: ir.Module | ir.Operation) -> tuple[list[ir.Operation], ...]:
    """The shape bindings, and the ops that may be checks."""
    found = ops.find(root, *_CONSTRAINT_OPS)
    return [op for op in found if op.name == _BIND], [op for op in found if op.name != _BIND]


def _convert(candidates: Iterable[ir.Operation]) -> None:
    for op in candidates:
        name, builder = ops.name_of(op), Builder(op)
        if name in ("aten._assert_async", "aten._assert_async.msg"):
            checks = [(_truth(builder, op.operands[0]), _words(op))]
        elif name == "aten._assert_scalar":
            checks = [(op.operands[0], _words(op))]
        elif name.startswith("aten.sym_constrain_range"):
            checks = _range_checks(op, is_size=name.endswith("for_size"))
        else:
            continue
        for condition, message in checks:
            emit_assert(builder, condition, _with_line(message, op))
        op.erase()


def _truth(builder: Builder, tensor: ir.Value) -> ir.Value:
    """Whether the one element of `tensor` is not zero."""
    type = TensorType.of(tensor)
    if type is not None and type.dtype != "i1":
        tensor = builder.op("aten.ne.Scalar", TensorType(type.shape, "i1"), tensor, 0)
    return builder.op("aten.Bool.Tensor", BOOL, tensor)


def _words(op: ir.Operation) -> str:
    with suppress(ops.NotConstantError, IndexError):
        return str(ops.constant(op.operands[1]))
    return "assertion failed"


def _range_checks(op: ir.Operation, is_size: bool) -> list[tuple[Any, str]]:
    value, low, high = op.operands
    checks = []
    for relation, operand, default in ((">=", low, 0 if is_size else None), ("<=", high, None)):
        try:
            bound = shown = default if ops.constant(operand) is None else ops.constant(operand)
        except ops.NotConstantError:
            bound, shown = operand, "its bound"
        if bound is not None:
            checks.append((make(relation, value, bound), f"expected a value {relation} {shown}"))
    return checks
