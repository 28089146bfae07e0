"""`as_strided` as a gather by a sum of ranges. torch-mlir's importer writes out every position."""

import math
from typing import Any

import torch
from torch import fx

aten: Any = torch.ops.aten


def gather_views(module: fx.GraphModule) -> None:
    """What reads beyond its own dense operand is left to torch-mlir, which finds the base."""
    for node in module.graph.find_nodes(op="call_function", target=aten.as_strided.default):
        source: Any = node.all_input_nodes[0].meta.get("val")
        if hasattr(source, "fake_mode") and _lies_within(view := node.meta["val"], source):
            with module.graph.inserting_before(node), source.fake_mode:
                node.args = _flat_and_positions(node, source, view)
            node.target, node.kwargs = aten.index.Tensor, {}


def _memory_order(tensor: torch.Tensor) -> list[int]:
    return sorted(range(tensor.dim()), key=tensor.stride, reverse=True)


def _lies_within(view: torch.Tensor, source: torch.Tensor) -> bool:
    layouts = ((*x.shape, *x.stride(), x.storage_offset()) for x in (view, source))
    if not all(isinstance(number, int) for layout in layouts for number in layout):
        return False
    first = view.storage_offset() - source.storage_offset()
    last = first + sum((size - 1) * view.stride(dim) for dim, size in enumerate(view.shape))
    is_dense = source.permute(_memory_order(source)).is_contiguous()
    is_gathered = view.numel() > 1 or (view.numel() == 1 and view.dim() > source.dim() == 0)
    return is_dense and is_gathered and first >= 0 and last < source.numel()


def _flat_and_positions(node: fx.Node, source: torch.Tensor, view: torch.Tensor) -> Any:
    def emit(op: Any, *operands: Any) -> fx.Node:
        new = node.graph.call_function(op, operands)
        new.meta = {**node.meta, "val": op(*fx.map_arg(operands, lambda x: x.meta["val"]))}
        new.meta.pop("tensor_meta", None)
        return new

    in_order = emit(aten.permute.default, node.all_input_nodes[0], _memory_order(source))
    total = None
    for dim, size in enumerate(view.shape):
        steps = emit(aten.mul.Scalar, emit(aten.arange.default, size), view.stride(dim))
        steps = emit(aten.view.default, steps, [size, *[1] * (view.dim() - 1 - dim)])
        if total is None:
            total = emit(aten.add.Scalar, steps, view.storage_offset() - source.storage_offset())
        else:
            total = emit(aten.add.Tensor, total, steps)
    return emit(aten.view.default, in_order, [math.prod(source.shape)]), [total]
