"""The frontend for ONNX: `.onnx` files, `ModelProto`, and IR that holds `onnx.*` operators.

`load` turns a model into such IR. From there on all three take the same passes: `resolve`, `expand`
and `convert`. The rules of the first two are in `to_onnx/` and `to_aten/`.
"""

from __future__ import annotations

from pathlib import Path

import onnx

from torch_mlir_static import passes
from torch_mlir_static.frontends import examples, ports
from torch_mlir_static.frontends.onnx import convert, expand, operators, resolve, runtime, scope
from torch_mlir_static.frontends.onnx.read import files, graphs, importer
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.guards import Guards
from torch_mlir_static.ir import ops
from torch_mlir_static.program import Entry, Program

__all__ = ["convert", "expand", "load", "resolve"]


def load(model: Path | onnx.ModelProto, request: Request) -> Program:
    light, weights = files.read(model)
    graphs.check_expansion(light, weights.owner)
    scope.settle_ports(light.graph, only_tensors=request.target.converts)
    declared = [importer.input_spec(info) for info in importer.real_inputs(light.graph)]
    inputs, arrays = examples.pin(declared, request)
    entry = Entry(
        "main",
        inputs,
        arrays,
        runtime.Reference(model, [spec.name for spec in inputs]),
        Guards.for_inputs(inputs),
        output_names=tuple(info.name for info in light.graph.output),
        bounds=request.pins.bounds(inputs),
    )
    builder = importer.Importer(ops.new_context(), _opset(light), weights, light.functions)
    module = builder.module(_with_types(light).graph)
    program = Program(module, [entry], request, passes.count_dynamic(module))
    program.weights, program.arrays = builder.initializers, builder.arrays
    ports.specialize(program.function(entry), inputs)
    return program


def _opset(model: onnx.ModelProto) -> int:
    versions = (
        item.version for item in model.opset_import if item.domain in importer.STANDARD_DOMAINS
    )
    return max(versions, default=operators.CURRENT_OPSET)


def _with_types(model: onnx.ModelProto) -> onnx.ModelProto:
    """The types that ONNX finds without pins. They count what was dynamic, and are not trusted."""
    try:
        return onnx.shape_inference.infer_shapes(model)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError):
        return model
