"""The indices of `stablehlo.scatter`."""

from collections.abc import Sequence

from torch_mlir import ir

from torch_mlir_static.rewrite import Node, rule


@rule("scatter", "stablehlo")
def narrow_indices(node: Node[ir.Value], x: ir.Value, *_: ir.Value) -> Sequence[ir.Value]:
    """scatter(x, i: i64) -> scatter(x, i: i32), as IREE fails where it narrows some itself"""
    place = len(node.results)
    type = node.op.operands[place].type
    if str(type.element_type) != "i64" or not all(0 <= size < 2**31 for size in x.type.shape):
        node.decline("its indices are narrow, or may need to be wide")
    narrow = str(type).replace("i64", "i32")
    converted = node.builder.create("stablehlo.convert", [narrow], [node.op.operands[place]])
    node.op.operands[place] = converted.result
    return node.results
