"""Finds every op that a back end fails on, by lowering each distinct op alone.

torch-mlir stops at the first failure, and it may take an op with some operands and not with others.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator

from torch_mlir import ir

from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import ops, pass_runner, signatures

_INLINED = (
    "torch.constant.",
    "torch.vtensor.literal",
    "torch.prim.ListConstruct",
    "torch.derefine",
)
"""Ops that are copied with their user, which reads them as constants."""

_TERMINATORS = ("torch.prim.If.yield", "torch.prim.Loop.condition")


def failing_ops(
    module: ir.Module, lower: Callable[[ir.Module], object], takes_regions: bool
) -> Iterator[tuple[ir.Operation, bool]]:
    """The ops of `module` for which `lower` raises, each with whether it crashed.

    Loops and branches count by `takes_regions`, and the ops in them one by one.
    """
    plain = []
    for op in ops.walk(module):
        if not op.name.startswith("torch.") or op.name in _TERMINATORS:
            continue
        if len(op.regions):
            if not takes_regions:
                yield op, False
        elif not op.name.startswith(_INLINED) or _is_returned(op):
            plain.append(op)
    yield from failing_among(plain, lower)


def failing_among(
    candidates: Iterable[ir.Operation], lower: Callable[[ir.Module], object]
) -> Iterator[tuple[ir.Operation, bool]]:
    """The same for these ops."""
    failures: dict[Hashable, LoweringError | None] = {}
    for op in candidates:
        key = _signature(op)
        if key not in failures:
            failures[key] = None
            try:
                lower(_alone(op))
            except LoweringError as error:
                failures[key] = error
        if failures[key] is not None:
            yield op, isinstance(failures[key], pass_runner.PassCrashError)


def _is_returned(op: ir.Operation) -> bool:
    return any(use.owner.operation.name == "func.return" for use in op.result.uses)


def _inlined(value: ir.Value) -> ir.Operation | None:
    producer = ops.producer(value)
    return producer if producer is not None and producer.name.startswith(_INLINED) else None


def _signature(op: ir.Operation) -> Hashable:
    """Equal for ops that a back end cannot tell apart. The elements of literals do not count."""
    operands = [
        _signature(producer) if (producer := _inlined(value)) else value.type
        for value in op.operands
    ]
    named = () if op.name == "torch.vtensor.literal" else op.attributes
    attributes = tuple((name, op.attributes[name]) for name in named)
    return op.name, attributes, tuple(operands), tuple(result.type for result in op.results)


def _alone(op: ir.Operation) -> ir.Module:
    """A module with just `op`, and its constants. Its other operands become arguments."""
    with op.context, op.location:
        module = ir.Module.parse("func.func @main() { return }")
        function = module.body.operations[0].operation
        outer = ops.function_of(op).attributes
        for name in (name for name in outer if name.startswith("torch.")):
            function.attributes[name] = outer[name]
        block = function.regions[0].blocks[0]
        end = block.operations[0].operation

        def copy(original: ir.Operation) -> ir.Operation:
            operands = [
                copy(producer).result
                if (producer := _inlined(value))
                else block.add_argument(value.type, op.location)
                for value in original.operands
            ]
            clone = original.clone(ir.InsertionPoint(end)).operation
            for position, value in enumerate(operands):
                clone.operands[position] = value
            return clone

        results = list(copy(op).results)
        ir.Operation.create("func.return", operands=results, ip=ir.InsertionPoint(end))
        end.erase()
        signatures.match_body(function)
    return module
