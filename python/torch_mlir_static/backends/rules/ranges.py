"""Ranges, which torch-mlir's TOSA writes out element by element."""

from typing import Any

from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import fits_table
from torch_mlir_static.rewrite.tensor import Number, Tensor


@rule("arange.start_step")
def long_range(node: Node, start: Number, _stop: Number, step: Number, *_: Any) -> Tensor:
    """arange(n) -> a column of starts + one short row"""
    count = node.result.numel
    if fits_table(count) or start % 1 or step % 1 or abs(start) + abs(step) * count >= 2**31:
        node.decline("it is short, or its elements are no 32-bit integers")
    return (node.result.iota(count) * int(step) + int(start)).to(node.result.dtype)
