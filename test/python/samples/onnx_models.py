"""Small ONNX models from text, and their comparison with onnxruntime."""

import numpy as np
import onnx

import torch_mlir_static as tms
from torch_mlir_static import frontends
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import TensorType


def model(graph, opset=17, domains=""):
    """`graph` is `(inputs) => (outputs) <initializers> { nodes }`, and any functions after it."""
    header = f'<ir_version: 9, opset_import: ["" : {opset}{domains and ", " + domains}]>'
    return onnx.parser.parse_model(f"{header} g {graph}")


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def converted(source, **request):
    """The program as the ONNX passes leave it."""
    program = frontends.load(source, Request(**request))
    for step in frontends.ONNX_PASSES:
        step.run(program)
    return program


def result_shapes(compiled):
    results = ops.entry_function(compiled.module).attributes["function_type"].value.results
    return [TensorType.of(type).shape for type in results]


def op_names(compiled):
    return [ops.name_of(op) for op in ops.walk(compiled.module)]


def check(source, *inputs, **options):
    """Compile `source` for `inputs`, and compare its shapes and values with onnxruntime's."""
    compiled = tms.compile(source, inputs, output_type="linalg-on-tensors", **options)
    verification = compiled.verify(inputs)
    assert verification.ok and verification.compared, verification
    return compiled
