"""The order of `stablehlo.sort`."""

from collections.abc import Sequence

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite import Node, rule


@rule("sort", "stablehlo")
def stable_with_nan_last(node: Node[ir.Value], *_: ir.Value) -> Sequence[ir.Value]:
    """Ties keep their order, as ONNX's TopK asks, and NaN is the largest number, as in PyTorch."""
    node.op.attributes["is_stable"] = ir.BoolAttr.get(True, node.op.context)
    test, end = node.op.regions[0].blocks[0].operations
    if not isinstance(test.operands[0].type.element_type, ir.FloatType):
        return node.results
    builder, truth = Builder(end), [test.result.type]

    def with_itself(value: ir.Value, relation: str) -> ir.Value:
        direction = ir.Attribute.parse(
            f"#stablehlo<comparison_direction {relation}>", node.op.context
        )
        attributes = {"comparison_direction": direction}
        return builder.create("stablehlo.compare", truth, [value, value], attributes).result

    is_ascending = "LT" in str(test.attributes["comparison_direction"])
    smaller, larger = list(test.operands)[:: 1 if is_ascending else -1]
    by_nan = [with_itself(smaller, "EQ"), with_itself(larger, "NE")]
    either = [test.result, builder.create("stablehlo.and", truth, by_nan).result]
    end.operands[0] = builder.create("stablehlo.or", truth, either).result
    return node.results


@rule("slice", "stablehlo")
def keep_sort(node: Node[ir.Value], x: ir.Value) -> Sequence[ir.Value]:
    """slice(sort(x)) -> slice(barrier(sort(x))), as IREE fails on the top-k that it makes of it"""
    source = ops.producer(x)
    if source is None or source.name != "stablehlo.sort":
        node.decline("its operand is not sorted")
    node.op.operands[0] = node.builder.create(
        "stablehlo.optimization_barrier", [x.type], [x]
    ).result
    return node.results
