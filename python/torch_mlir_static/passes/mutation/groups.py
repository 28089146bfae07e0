"""The values of a function that may share memory, and what becomes of those never written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.rewrite.node import describe

OVERWRITE = "torch.overwrite.tensor.contents"

_MUTABLE = re.compile(r"(?<=[.< ])tensor\b")
_COPIES = ("torch.copy.to_tensor", "torch.copy.to_vtensor")
_KNOWN = (
    *("torch.aten.", "torch.prims.", "torch.copy.", "torch.prim.List", "torch.prim.Tuple"),
    *("torch.prim.If", "torch.prim.Loop", "torch.prim.Uninitialized", "torch.prim.unchecked_cast"),
    *("torch.prim.dtype", "torch.prim.device", "torch.prim.layout", "torch.prim.tolist"),
    *("torch.prim.DictConstruct", "torch.prim.Print"),
    *("torch.derefine", "torch.tensor_static_info_cast", "func.return", OVERWRITE),
)
"""Ops that keep no hold of a tensor."""
_WRITES = re.compile(r"(?<!_)_(\.|$)|[._]out$|with_noise")
"""The names of ops in place that torch-mlir has not turned into an overwrite."""


@dataclass(eq=False)
class Group:
    """Mutable tensors, and containers of them, that may share memory."""

    values: list[ir.Value] = field(default_factory=list)
    ops: list[ir.Operation] = field(default_factory=list)
    """Those that give or take them, in program order."""
    is_signature_fixed: bool = False

    @property
    def is_written(self) -> bool:
        return any(op.name == OVERWRITE for op in self.ops)

    @property
    def escape(self) -> str | None:
        """How it may be written other than by an overwrite that is in sight, if it may."""
        if self.is_signature_fixed:
            return "the tensor enters or leaves a function that is called"
        for op in self.ops:
            if not op.name.startswith(_KNOWN) or _WRITES.search(op.name):
                return f"{describe(op)} may write to the tensor, or keep it"
        return None


def of(function: ir.Operation, is_signature_fixed: bool) -> list[Group]:
    found: dict[ir.Value, Group] = {}
    walked = ops.walk(function)
    for op in walked:
        for related in _related(op):
            _merge(found, [value for value in related if holds_mutable(value)])
    for op in walked:
        in_signature = op == function or op.name == "func.return"
        values = ops.block_arguments(op) if op == function else [*op.operands, *op.results]
        for group in dict.fromkeys(found[value] for value in values if value in found):
            group.is_signature_fixed |= in_signature and is_signature_fixed
            if op != function:
                group.ops.append(op)
    return list(dict.fromkeys(found.values()))


def make_values(group: Group) -> None:
    """Give value semantics to a group that nothing writes to."""
    for value in group.values:
        value.set_type(as_values(value))
    for op in group.ops:
        if op.name in _COPIES:
            op.result.replace_all_uses_with(op.operands[0])
            op.erase()


def as_values(value: ir.Value) -> ir.Type:
    """The type of `value`, with value tensors in the place of mutable ones."""
    return ir.Type.parse(_MUTABLE.sub("vtensor", str(value.type)), value.context)


def holds_mutable(value: ir.Value) -> bool:
    text = str(value.type)
    return text.startswith("!torch.") and _MUTABLE.search(text) is not None


def _related(op: ir.Operation) -> Iterator[Sequence[ir.Value]]:
    """Sets of values that `op` may make share memory. A function's arguments may already."""
    if op.name == "torch.prim.If":
        yield from zip(
            op.results, ops.terminator(op, 0).operands, ops.terminator(op, 1).operands, strict=True
        )
    elif op.name == "torch.prim.Loop":  # The trip and the condition come before what is carried.
        carried = op.operands[2:], ops.block_arguments(op)[1:], ops.terminator(op).operands[1:]
        yield from zip(op.results, *carried, strict=True)
    elif op.name not in ("func.return", "torch.prim.If.yield", "torch.prim.Loop.condition"):
        yield [*op.operands, *op.results, *ops.block_arguments(op)]


def _merge(found: dict[ir.Value, Group], values: list[ir.Value]) -> None:
    parts = dict.fromkeys(found.setdefault(value, Group([value])) for value in values)
    largest = max(parts, key=lambda group: len(group.values), default=Group())
    for part in parts:
        if part is not largest:
            largest.values += part.values
            found.update(dict.fromkeys(part.values, largest))
