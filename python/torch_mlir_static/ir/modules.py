"""Counting what a module holds, and copying it."""

from torch_mlir import ir

from torch_mlir_static.ir.native import Census, op_handle, plugin


def count_dynamic(root: ir.Module | ir.Operation) -> int:
    """How many torch tensors under `root` have a dynamic dim or an unknown rank."""
    return int(_census(root).dynamic_values)


def count_mutable(root: ir.Module | ir.Operation) -> int:
    """How many values under `root` are a `!torch.tensor`."""
    return int(_census(root).mutable_values)


def count_ops(root: ir.Module | ir.Operation) -> int:
    return int(_census(root).ops)


def fingerprint(root: ir.Module | ir.Operation) -> int:
    """Equal for IR with the same ops and types."""
    return int(_census(root).fingerprint)


def clone(module: ir.Module) -> ir.Module:
    """A copy in the same context, which shares the weights."""
    copy = ir.Module.create(module.operation.location)
    for name in module.operation.attributes:
        copy.operation.attributes[name] = module.operation.attributes[name]
    for op in module.body.operations:
        op.operation.clone(ir.InsertionPoint(copy.body))
    return copy


def _census(root: ir.Module | ir.Operation) -> Census:
    census = Census()
    plugin.tmsTakeCensus(op_handle(root), census)
    return census
