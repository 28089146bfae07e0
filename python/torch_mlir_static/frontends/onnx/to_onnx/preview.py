"""The operators of the domain `ai.onnx.preview`."""

from typing import Any

from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.frontends.onnx.to_onnx.control_flow import body_of
from torch_mlir_static.rewrite import Node, rule


@rule("ai.onnx.preview.FlexAttention", "onnx")
def flex_attention(node: Node[Value], *operands: Any) -> Value:
    """FlexAttention -> prob_mod(Softmax(score_mod(query @ key * scale))) @ value"""
    if len(operands) != 3 or not all(x and x.rank == 4 for x in operands):
        node.reject("it needs queries, keys and values of rank 4")
    query, key, value = operands
    heads, shared, size = query.shape[1], key.shape[1], query.shape[3]
    if not all(isinstance(number, int) for number in (heads, shared, size)):
        node.refuse("the number or the size of its heads is not known")
    if not shared or heads % shared:
        node.reject(f"{shared} heads of keys cannot serve {heads} heads of queries")
    if heads != shared:
        owners = [head // (heads // shared) for head in range(heads)]
        key, value = (x.op("Gather", owners, axis=1) for x in (key, value))
    wide = protos.element_of(node.attributes.get("softmax_precision", 0))
    wide = wide or ("f64" if query.dtype == "f64" else "f32")

    def modified(name: str, x: Value) -> Value:
        names = node.attributes.get("subgraphs", [])
        if name not in names:
            return x
        return x.site.inline(body_of(node, names.index(name)), [x], x.site.opset)[0]

    scores = query.to(wide).op("MatMul", key.to(wide).op("Transpose", perm=[0, 1, 3, 2]))
    scores = scores.op("Mul", scores.like(node.attributes.get("scale", size**-0.5)))
    shares = modified("prob_mod", modified("score_mod", scores).op("Softmax", axis=-1))
    return shares.op("MatMul", value.to(wide)).to(query.dtype)
