"""What is done to a copy of the module before its ops are padded."""

from typing import Any

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.ir import ops, signatures
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes.pad.rules import RULES
from torch_mlir_static.program import Target

_RANDOM = ("rand", "bernoulli", "normal", "uniform", "dropout", "multinomial", "exponential")


def prepare(module: ir.Module, target: Target) -> None:
    """Decompose the ops that have no rule, if any meets a dynamic shape, and merge equal ops."""
    signatures.refine_results(module)
    if any(map(lacks_rule, ops.walk(module))):
        passes.decompose(module, [*target.kept_ops, *(op for rule in RULES for op in rule.ops)])
        signatures.refine_results(module)
    for function in ops.functions(module):
        _merge_equal_ops(function.regions[0].blocks[0])


def lacks_rule(op: ir.Operation) -> bool:
    """Whether `op` meets a dynamic shape, and padding has no rule for it."""
    name = ops.name_of(op)
    if not name.startswith(("aten.", "prims.", "torchvision.")) or RULES.for_op(name):
        return False
    types = map(TensorType.of, [*op.results, *op.operands])
    return any(type is not None and not type.is_static for type in types)


def _merge_equal_ops(block: ir.Block) -> None:
    """So a mask that is applied twice gives one size, and not two that happen to be equal."""
    first: dict[Any, ir.Operation] = {}
    for op in [view.operation for view in block.operations]:
        if not _is_pure(op):
            continue
        operands, types = tuple(map(_identity, op.operands)), tuple(r.type for r in op.results)
        earlier = first.setdefault((ops.name_of(op), operands, types), op)
        if earlier is not op:
            for old, new in zip(op.results, earlier.results, strict=True):
                old.replace_all_uses_with(new)
            op.erase()


def _is_pure(op: ir.Operation) -> bool:
    name = ops.name_of(op)
    return (
        name.startswith(("aten.", "prims.", "prim.NumToTensor", "torchvision."))
        and not any(word in name for word in _RANDOM)
        and len(op.results) > 0
        and not any(str(r.type).startswith(("!torch.list", "!torch.tensor")) for r in op.results)
    )


def _identity(value: ir.Value) -> Any:
    op = ops.producer(value)
    if op is None or op.name != "torch.prim.ListConstruct":
        return value
    return tuple(map(_identity, op.operands))
