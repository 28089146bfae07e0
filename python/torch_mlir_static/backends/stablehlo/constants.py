"""Constants as StableHLO's consumers need them."""

from torch_mlir import ir

from torch_mlir_static.rewrite import Node, rule


@rule("constant", "arith")
def own_constant(node: Node[ir.Value]) -> ir.Value:
    """arith.constant -> stablehlo.constant, which torch-mlir omits for scalar operands"""
    if not isinstance(node.result.type, ir.RankedTensorType):
        node.decline("it is no tensor")
    value = {"value": node.op.attributes["value"]}
    return node.builder.create("stablehlo.constant", [node.result.type], (), value).result
