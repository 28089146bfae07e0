"""Finding ops and reading their constant operands."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir import internals, native

_takes_locks = True


class NotConstantError(Exception):
    """A value that was read as a constant is computed at run time."""


def take_no_locks() -> None:
    """For a process in which one thread does all work on IR. Parsing gets a sixth faster."""
    global _takes_locks
    _takes_locks = False


def new_context() -> ir.Context:
    """A single-threaded context with the torch dialect. Others load when they are needed."""
    context = ir.Context(load_on_create_dialects=["func"])
    if not _takes_locks:  # Until it is told so, even such a context locks its tables of types.
        context.enable_multithreading(False)
    internals.register_torch_dialect(context)
    return context


def load_back_end_dialects(context: ir.Context) -> None:
    """Those that the bindings cannot load by name. Running a pass that needs one loads it."""
    passes = "builtin.module(func.func(convert-torch-to-tmtensor,convert-torch-to-stablehlo))"
    empty = ir.Module.create(ir.Location.unknown(context))
    PassManager.parse(passes, context).run(empty.operation)


def walk(root: ir.Module | ir.Operation) -> list[ir.Operation]:
    """`root` and every op in it, in program order."""
    found: list[ir.Operation] = []
    keep, advance = found.append, ir.WalkResult.ADVANCE

    def visit(op: ir.Operation) -> ir.WalkResult:
        keep(op.operation)
        return advance

    root.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found


def contains(root: ir.Module | ir.Operation, name: str) -> bool:
    """Whether it holds an op of this full name."""
    return bool(_handles(root, [name]))


def find(root: ir.Module | ir.Operation, *names: str) -> list[ir.Operation]:
    """The ops with one of these full names, such as `func.call`, in program order.

    No other op is handed to Python, so it is much quicker than `walk`.
    """
    return list(map(native.op_of, _handles(root, names)))


def _handles(root: ir.Module | ir.Operation, names: Collection[str]) -> list[int]:
    found: list[int] = []
    receiver = native.OpReceiver(found.append)
    native.plugin.tmsFind(native.op_handle(root), native.name_list(names), receiver)
    return found


def name_of(op: ir.Operation) -> str:
    """The name that users know an op by: `aten.ones`, `onnx.Reshape`, `func.call`."""
    name: str = op.operation.name
    if name == "torch.operator":
        name = op.attributes["name"].value
    return name.removeprefix("torch.")


def producer(value: ir.Value) -> ir.Operation | None:
    """The op that gives `value`, or None for a block argument."""
    owner = value.owner
    return None if isinstance(owner, ir.Block) else owner.operation


def ancestors(
    values: Iterable[ir.Value], follows: Callable[[ir.Value], bool] = lambda _: True
) -> set[ir.Value]:
    """`values` and all that they are computed from, through the operands that `follows` takes."""
    found = set(values)
    pending = list(found)
    while pending:
        if (op := producer(pending.pop())) is not None:
            more = set(filter(follows, op.operands)) - found
            pending += more
            found |= more
    return found


def is_used(op: ir.Operation) -> bool:
    return any(True for result in op.results for _ in result.uses)


def erase_unused(root: ir.Module | ir.Operation) -> None:
    """For an op set in which an op with results has no other effect."""
    for op in reversed(walk(root)):
        if len(op.results) and not len(op.regions) and not is_used(op):
            op.erase()


def symbol(function: ir.Operation) -> str:
    return str(function.attributes["sym_name"].value)


def function_of(op: ir.Operation) -> ir.Operation:
    """The function that holds `op`."""
    while op.name != "func.func":
        op = op.parent
    return op


def attributes(op: ir.Operation) -> list[ir.NamedAttribute]:
    return [op.attributes[index] for index in range(len(op.attributes))]


def terminator(op: ir.Operation, region: int = 0) -> ir.Operation:
    """The last op in the first block of one of the regions of `op`."""
    return op.regions[region].blocks[0].operations[-1].operation


def block_arguments(op: ir.Operation) -> list[ir.Value]:
    """The arguments of every block of `op`."""
    blocks = (block for region in op.regions for block in region.blocks)
    return [argument for block in blocks for argument in block.arguments]


def constant(value: ir.Value) -> Any:
    """The None, bool, int, float, str or list of them that `value` always holds."""
    op = producer(value)
    name = op.name if op is not None else ""
    if op is None or not name.startswith(("torch.constant.", "torch.prim.ListConstruct")):
        raise NotConstantError
    if name == "torch.prim.ListConstruct":
        return [constant(element) for element in op.operands]
    return None if name == "torch.constant.none" else op.attributes["value"].value


def functions(module: ir.Module) -> Iterator[ir.Operation]:
    """The functions of `module` that have a body."""
    for op in module.body.operations:
        if op.operation.name == "func.func" and len(op.regions[0].blocks):
            yield op.operation


def entry_function(module: ir.Module) -> ir.Operation:
    """The function that pins apply to: `main`, else `forward`, else the first public one."""

    def rank(function: ir.Operation) -> tuple[bool, bool, bool]:
        attributes = function.attributes
        name = attributes["sym_name"].value
        private = "sym_visibility" in attributes and attributes["sym_visibility"].value != "public"
        return name != "main", name != "forward", private

    entry = min(functions(module), key=rank, default=None)
    if entry is None:
        raise InputError("the module holds no function")
    return entry
