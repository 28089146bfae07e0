"""What ONNX has and a module of tensors cannot hold. No shape would help such a model."""

import onnx
from torch_mlir import ir

from torch_mlir_static.errors import LoweringError
from torch_mlir_static.frontends.onnx import operators
from torch_mlir_static.frontends.onnx.read.importer import real_inputs
from torch_mlir_static.ir import ops

_OPERATORS = {
    "onnx.ai.onnx.ml.": "classical machine learning, the domain ai.onnx.ml, is not supported",
    "onnx.ai.onnx.preview.training.": "training operators are not supported",
    "onnx.ai.onnx.training.": "training operators are not supported",
    "onnx.ImageDecoder": "decode images before the model",
    "onnx.DequantizePacked": "the block formats of GGUF are not supported",
    **dict.fromkeys(("onnx.String", "onnx.RegexFullMatch"), "strings are not supported"),
}


def reason_against(op: ir.Operation) -> str | None:
    """Why an operator is never converted, if it is out of scope."""
    name = ops.name_of(op)
    if name == "onnx.Cast" and operators.attributes_of(op).get("to") == onnx.TensorProto.STRING:
        name = "onnx.String"
    return next((why for prefix, why in _OPERATORS.items() if name.startswith(prefix)), None)


def settle_ports(graph: onnx.GraphProto, only_tensors: bool) -> None:
    """Refuse ports of strings. With `only_tensors`, refuse an input that is a sequence or a map,
    and make an optional one required."""
    for info in real_inputs(graph) if only_tensors else ():
        if info.type.HasField("optional_type"):
            info.type.CopyFrom(
                onnx.TypeProto.FromString(info.type.optional_type.elem_type.SerializeToString())
            )
        if (kind := info.type.WhichOneof("value")) not in (None, "tensor_type"):
            raise LoweringError(
                f"input {info.name!r} is a {kind.removesuffix('_type').replace('_', ' ')}, which "
                "is not supported; give the model one input for each tensor"
            )
    for side, ports in ("input", graph.input), ("output", graph.output):
        for info in ports:
            if info.type.tensor_type.elem_type == onnx.TensorProto.STRING:
                raise LoweringError(
                    f"{side} {info.name!r} holds strings, which are not supported; "
                    "turn text into numbers outside the model"
                )
