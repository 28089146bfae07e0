"""Normalization layers, in the forms that PyTorch or torch-mlir lacks."""

from torch_mlir_static.frontends.onnx.infer.value import Value, again, only_if_padded
from torch_mlir_static.rewrite import Node, rule


@rule("BatchNormalization", "onnx")
def batch_normalization(node: Node[Value], x: Value, *parameters: Value) -> list[Value]:
    """BatchNormalization of a vector, by element, or by the batch's statistics -> its formula"""
    trains = len(node.results) > 1
    if not trains and x.rank > 1 and parameters[0].rank == 1:
        if "spatial" not in node.attributes:
            node.decline("torch-mlir converts this form")
        return again(node, x, *parameters, spatial=None)
    trailing = list(range(1 + parameters[0].rank, x.rank))
    scale, bias, mean, variance = (item.to(x.dtype) for item in parameters)

    def spread(item: Value) -> Value:
        return item.op("Unsqueeze", [axis - 1 for axis in trailing]) if trailing else item

    results = []
    if trains:
        olds, kept = (mean, variance), node.attributes.get("momentum", 0.9)
        mean = x.op("ReduceMean", [0, *trailing], keepdims=0)
        centred = x.op("Sub", spread(mean))
        variance = centred.op("Mul", centred).op("ReduceMean", [0, *trailing], keepdims=0)
        for old, new, given in zip(olds, (mean, variance), parameters[2:], strict=True):
            running = old.op("Mul", x.like(kept)).op("Add", new.op("Mul", x.like(1 - kept)))
            results.append(running.to(given.dtype))
    inverse = variance.op("Add", x.like(node.attributes.get("epsilon", 1e-5))).op("Sqrt")
    inverse = inverse.op("Reciprocal")
    y = x.op("Sub", spread(mean)).op("Mul", spread(inverse.op("Mul", scale)))
    return [y.op("Add", spread(bias)), *results, mean, inverse]


@rule("LayerNormalization", "onnx")
def layer_normalization(
    node: Node[Value], x: Value, scale: Value, bias: Value | None = None
) -> list[Value]:
    """LayerNormalization over a size that varies -> its formula"""
    axes = list(range(x.axis(node.attributes.get("axis", -1)), x.rank))
    only_if_padded(node, x.shape[axes[0] :])
    wide = x if x.dtype == "f64" else x.to("f32")
    mean = wide.op("ReduceMean", axes)
    centred = wide.op("Sub", mean)
    variance = centred.op("Mul", centred).op("ReduceMean", axes)
    inverse = variance.op("Add", wide.like(node.attributes.get("epsilon", 1e-5))).op("Sqrt")
    inverse = inverse.op("Reciprocal")
    y = centred.op("Mul", inverse).to(x.dtype).op("Mul", scale)
    return [y.op("Add", bias) if bias else y, mean.to("f32"), inverse.to("f32")]
