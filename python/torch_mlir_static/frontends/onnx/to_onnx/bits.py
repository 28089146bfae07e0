"""Between the elements of a carried type and their bits."""

from torch_mlir_static.frontends.onnx import carriers, protos
from torch_mlir_static.frontends.onnx.infer import inference
from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.value import Value, known
from torch_mlir_static.ir import literals
from torch_mlir_static.ir.types import SMALL_FLOATS, SMALL_INTEGERS
from torch_mlir_static.rewrite import Node, Stage, rule
from torch_mlir_static.rewrite.tensor import is_float


@rule(f"{carriers.ENCODE} {carriers.DECODE}", "onnx", stage=Stage.SHAPE)
def recoded(node: Node[Value], x: Value) -> Value:
    """The shape of the operand. A small constant of integers is converted at once"""
    is_encoding = node.name == carriers.ENCODE
    dtype = carriers.stored(x.dtype) if is_encoding else protos.element_of(node.attributes["to"])
    array = x.tensor.constant
    is_of_floats = x.dtype in SMALL_FLOATS or dtype in SMALL_FLOATS
    if array is not None and not is_of_floats and array.size <= literals.MAX_DENSE_ELEMENTS:
        return x.constant(array.astype(literals.numpy_dtype(dtype)))
    return node.result.inferred(Known(dtype, x.tensor.shape))


@rule("BitCast", "onnx")
def bit_cast(node: Node[Value], x: Value) -> Value:
    """BitCast -> Cast between integers, which wraps around; a constant -> its bits"""
    inference.infer(node)
    dtype = known(protos.element_of(node.attributes["to"]), "a dtype")
    if x.tensor.constant is not None:
        return x.constant(x.array.view(literals.numpy_dtype(dtype)))
    if dtype == x.dtype:
        return x
    if any(is_float(each) and each not in SMALL_FLOATS for each in (x.dtype, dtype)):
        node.decline("it reads or writes the bits of a wide float")
    if "complex" in x.dtype + dtype:
        node.refuse("it is of complex numbers")
    bits = x.encoded()
    if dtype in SMALL_INTEGERS:
        return bits.to(dtype)
    return bits.to(carriers.stored(dtype)).decoded(dtype)
