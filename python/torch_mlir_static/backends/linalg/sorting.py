"""The order of `tm_tensor.sort`."""

from collections.abc import Sequence

from torch_mlir import ir

from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite import Node, rule

_UNORDERED = 14
_AT_MOST = 5
"""Predicates of `arith.cmpf`."""


@rule("sort", "tm_tensor")
def nan_last(node: Node[ir.Value], *_: ir.Value) -> Sequence[ir.Value]:
    """NaN is the largest number. The sort leaves two neighbours in place where its test holds."""
    test, end = node.op.regions[0].blocks[0].operations
    if test.operation.name != "arith.cmpf":
        node.decline("integers have no NaN")
    builder, truth, predicate = Builder(end), [test.result.type], test.attributes["predicate"]
    larger = test.operands[1 if predicate.value == _AT_MOST else 0]
    unordered = {"predicate": ir.IntegerAttr.get(predicate.type, _UNORDERED)}
    is_nan = builder.create("arith.cmpf", truth, [larger, larger], unordered).result
    end.operands[0] = builder.create("arith.ori", truth, [test.result, is_nan]).result
    return node.results
