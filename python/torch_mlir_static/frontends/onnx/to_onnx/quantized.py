"""The operators of a QOperator file, as the float ones between dequantize and quantize.

Most are of onnxruntime's own domain, where torch-mlir reads uint8 codes as signed.
"""

from typing import Any

import numpy as np

from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.carriers import CARRIERS
from torch_mlir_static.frontends.onnx.infer.value import Value, again
from torch_mlir_static.frontends.onnx.to_onnx.contrib import allow_only, plus
from torch_mlir_static.ir.types import SMALL_FLOATS
from torch_mlir_static.rewrite import Node, Stage, rule

_BYTES = ("si8", "ui8")
Operand = Value | None


def _operands(node: Node[Value], count: int, *optional: int) -> list[Any]:
    """`count` of them, with None for those that may be and are left out."""
    operands = [*node.operands, *[None] * (count - len(node.operands))]
    if len(operands) > count:
        node.reject(f"it has {len(operands)} inputs, and takes at most {count}")
    for place, operand in enumerate(operands):
        if operand is None and place not in optional:
            node.reject(f"it lacks its input {place}")
    return operands


def _real(codes: Value, scale: Value, zero: Operand, axis: int = 0) -> Value:
    return codes.op("DequantizeLinear", scale, *filter(None, [zero]), axis=axis)


def _codes(real: Value, scale: Value, zero: Operand, like: Value) -> Value:
    return real.op("QuantizeLinear", scale, zero or like.like(0))


def _without(node: Node[Value], *names: str) -> dict[str, Any]:
    return {name: value for name, value in node.attributes.items() if name not in names}


@rule("QLinearAdd QLinearMul", "onnx")
def binary(node: Node[Value], *_: Operand) -> Value:
    """QLinearAdd(a, b) -> quantize(Add(dequantize(a), dequantize(b)))"""
    given = _operands(node, 8, 2, 5, 7)
    real = _real(*given[:3]).op(node.name.removeprefix("QLinear"), _real(*given[3:6]))
    return _codes(real, given[6], given[7], given[0])


@rule(
    "QLinearAveragePool QLinearGlobalAveragePool QLinearLeakyRelu QLinearReduceMean "
    "QLinearSigmoid QLinearSoftmax",
    "onnx",
)
def unary(node: Node[Value], *_: Operand) -> Value:
    """QLinearSigmoid(x) -> quantize(Sigmoid(dequantize(x)))"""
    x, x_scale, x_zero, scale, zero = _operands(node, 5, 2, 4)
    kind, real = node.name.removeprefix("QLinear"), _real(x, x_scale, x_zero)
    attributes = _without(node, "channels_last", "opset")
    if node.attributes.get("channels_last"):
        first = real.op("Transpose", perm=[0, x.rank - 1, *range(1, x.rank - 1)])
        real = first.op(kind, **attributes).op("Transpose", perm=[0, *range(2, x.rank), 1])
    elif node.attributes.get("opset", 13) < 13:  # That Softmax takes all dims from its axis on.
        rows = real.op("Flatten", axis=attributes.get("axis", 1))
        real = rows.op(kind, axis=1).op("Reshape", real.op("Shape"))
    else:
        axes = [attributes.pop("axes")] if "axes" in attributes else []
        real = real.op(kind, *axes, **attributes)
    return _codes(real, scale, zero, x)


@rule("QLinearConcat", "onnx")
def concat(node: Node[Value], *_: Operand) -> Value:
    """QLinearConcat(parts) -> quantize(Concat(dequantize(each part)))"""
    scale, zero, *given = _operands(node, 2 + 3 * max(len(node.operands) // 3, 1))
    first, *others = (_real(*given[place : place + 3]) for place in range(0, len(given), 3))
    return _codes(first.op("Concat", *others, axis=node.attributes["axis"]), scale, zero, given[0])


@rule("QLinearWhere", "onnx")
def where(node: Node[Value], *_: Operand) -> Value:
    """QLinearWhere(c, a, b) -> quantize(Where(c, dequantize(a), dequantize(b)))"""
    condition, *given = _operands(node, 9)
    real = condition.op("Where", _real(*given[:3]), _real(*given[3:6]))
    return _codes(real, given[6], given[7], given[0])


@rule("QGemm", "onnx")
def gemm(node: Node[Value], *_: Operand) -> Value:
    """QGemm(a, b, c) -> quantize(Gemm(dequantize(a), dequantize(b), dequantize(c)))"""
    a, a_scale, a_zero, b, b_scale, b_zero, c, scale, zero = _operands(node, 9, 6, 7, 8)
    factors = [_real(b, b_scale, b_zero, 0 if node.attributes.get("transB") else 1)]
    if c:
        factors.append(c.to("f32").op("Mul", a_scale.op("Mul", b_scale)))
    beta = node.attributes.get("alpha", 1.0)
    real = _real(a, a_scale, a_zero).op("Gemm", *factors, beta=beta, **node.attributes)
    return _codes(real, scale, zero, a) if scale else real


@rule("DynamicQuantizeMatMul", "onnx")
def quantize_and_multiply(node: Node[Value], *_: Operand) -> Value:
    """DynamicQuantizeMatMul(a, b) -> MatMulIntegerToFloat(DynamicQuantizeLinear(a), b)"""
    a, b, b_scale, *rest = _operands(node, 5, 3, 4)
    codes, scale, zero = a.site.emit("DynamicQuantizeLinear", [a], {}, 3)
    y: Value = codes.op("MatMulIntegerToFloat", b, scale, b_scale, zero, *rest)
    return y


@rule("MatMulIntegerToFloat", "onnx")
def scaled_sums(node: Node[Value], *_: Operand) -> Value:
    """MatMulIntegerToFloat(a, b) -> MatMulInteger(a, b) * a_scale * b_scale + bias"""
    a, b, a_scale, b_scale, a_zero, b_zero, bias = _operands(node, 7, 4, 5, 6)
    sums = a.op("MatMulInteger", b, a_zero or a.like(0), b_zero or b.like(0)).to("f32")
    y = sums.op("Mul", a_scale.to("f32").op("Mul", b_scale.to("f32")))
    return plus(y.to(a_scale.dtype), bias)


@rule("MatMulNBits", "onnx")
def packed_product(node: Node[Value], *_: Operand) -> Value:
    """MatMulNBits(a, b) -> MatMul(a, (the codes packed in b - zero) * scale), block by block"""
    a, b, scales, zeros, groups, bias = _operands(node, 6, 3, 4, 5)
    allow_only(node, ("K", "N", "accuracy_level", "bits", "block_size"))
    depth, width, block = (node.attributes[name] for name in ("K", "N", "block_size"))
    bits = node.attributes.get("bits", 4)
    if groups or bits not in (2, 4, 8):
        node.refuse("it must have 2, 4 or 8 bits, and blocks that follow one another")

    def unpacked(packed: Value) -> Value:
        shifts = np.arange(0, 8, bits, dtype=np.uint8)
        codes = packed.op("Reshape", [width, -1, 1]).op("BitShift", shifts, direction="RIGHT")
        return codes.op("BitwiseAnd", packed.like(2**bits - 1)).to(a.dtype)

    codes = unpacked(b).op("Reshape", [width, -1, block])
    zero = a.like(2 ** (bits - 1))
    if zeros:
        zero = (unpacked(zeros) if zeros.dtype == "ui8" else zeros).op("Reshape", [width, -1, 1])
        zero = zero.op("Slice", [0], codes.op("Shape", start=1, end=2), [1])
    weights = codes.op("Sub", zero).op("Mul", scales.op("Reshape", [width, -1, 1]))
    weights = weights.op("Reshape", [width, -1]).op("Slice", [0], [depth], [1])
    return plus(a.op("MatMul", weights.op("Transpose")), bias)


@rule("QLinearConv QLinearMatMul", "onnx")
def product(node: Node[Value], *operands: Value) -> Value:
    """QLinearConv(x, w) -> quantize(Conv(dequantize(x), dequantize(w)))"""
    if not node.target.rescales:
        node.decline("the target would add in floats, and integers are exact")
    x, x_scale, x_zero, w, w_scale, w_zero, scale, zero, *bias = operands
    sizes = [item.array.size for item in (x_scale, x_zero, scale, zero, w_scale, w_zero)]
    if max(sizes[:4]) > 1 or w_scale.rank > 1 or scale.dtype != "f32":
        node.decline("its scales are not one for each tensor or output")
    if sizes[4] != sizes[5]:
        w_scale, w_zero = (item.op("Expand", [max(sizes)]) for item in (w_scale, w_zero))
    factors = [_real(w, w_scale, w_zero, 0 if node.name == "QLinearConv" else -1)]
    factors += [b.to("f32").op("Mul", x_scale.op("Mul", w_scale)) for b in bias if b]
    real = _real(x, x_scale, x_zero).op(
        node.name.removeprefix("QLinear"), *factors, **node.attributes
    )
    return _codes(real, scale, zero, x)


@rule("QLinearMatMul", "onnx", stage=Stage.TYPES)
def float_product(node: Node[Value], *given: Value) -> Value:
    """QLinearMatMul of 8-bit floats -> quantize(MatMul(dequantize(a), dequantize(b)))"""
    if all(codes.dtype not in SMALL_FLOATS for codes in (given[0], given[3], given[7])):
        node.decline("its codes are integers")
    real = _real(given[0], given[1], given[2], -2).op(
        "MatMul", _real(given[3], given[4], given[5], -1)
    )
    return real.op("QuantizeLinear", given[6], given[7], axis=-2)


@rule("QuantizeLinear", "onnx", stage=Stage.TYPES)
def name_codes(node: Node[Value], x: Value, scale: Value, zero: Operand = None) -> list[Value]:
    """A zero point of a carried type -> `output_dtype`, as its type will not show in IR"""
    if not zero or zero.dtype not in CARRIERS or node.attributes.get("output_dtype"):
        node.decline("the type of its codes is plain to see")
    return again(node, x, scale, zero, output_dtype=protos.code_of(zero.dtype))


@rule("DequantizeLinear", "onnx", stage=Stage.SIGNS)
def signed_codes(node: Node[Value], x: Value, scale: Value, zero: Operand = None) -> list[Value]:
    """Codes of uint16 -> of int32"""
    if x.dtype != "ui16":
        node.decline("its codes are not of uint16")
    return again(node, x.to("si32"), scale, *(item.to("si32") for item in [zero] if item))


@rule("MaxPool", "onnx", stage=Stage.TYPES)
def pool_codes(node: Node[Value], x: Value) -> Value:
    """MaxPool(x: int8) -> Cast(MaxPool(Cast(x, float)), int8), which stays one pool"""
    if x.dtype not in _BYTES or len(node.results) > 1:
        node.decline("it pools no codes, or gives indices")
    return x.to("f32").op("MaxPool", **node.attributes).to(x.dtype)
