"""The frontend for ONNX: `.onnx` files, `ModelProto`, and IR that holds `onnx.*` operators.

`reader` and `importer` turn a model into IR. From there on all three take the path of `conversion`:
`sweep` resolves shapes and small constants, `emission` writes them, and stock converts the rest.
"""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path

import onnx

from torch_mlir_static import passes
from torch_mlir_static.frontends import examples, signature
from torch_mlir_static.frontends.onnx import graphs, importer, nodes, opsets, reader, runtime
from torch_mlir_static.frontends.onnx.conversion import convert, resolve_onnx
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.guards import Guards
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.program import Entry, Program

__all__ = ["convert_ir", "load", "resolve_onnx"]


def load(model: Path | onnx.ModelProto, request: Request) -> Program:
    started = time.perf_counter()
    light, weights = reader.read(model)
    graphs.check_expansion(light, weights.owner)
    declared = [importer.input_spec(info) for info in importer.real_inputs(light.graph)]
    inputs, arrays = examples.pin(declared, request)

    builder = importer.Importer(ops.new_context(), _opset(light), weights, light.functions)
    module = builder.module(_with_types(light).graph)
    reference = runtime.Reference(model, [spec.name for spec in inputs])
    entry = Entry("main", inputs, arrays, reference, Guards.for_inputs(inputs))
    entry.bounds = request.pins.bounds(inputs)
    entry.output_names = tuple(info.name for info in light.graph.output)
    source = Program(module, [entry], request, passes.count_dynamic(module))
    source.weights = builder.initializers
    signature.specialize(ops.entry_function(module), inputs)
    convert(source, request, started, builder.arrays)
    return source


def convert_ir(source: Program, request: Request, started: float) -> None:
    """Replace the ONNX operators in IR that was read from a file or given as a module."""
    for op in nodes.operators(source.module):
        origin = replace(Origin.of(op.location), op=ops.name_of(op))
        op.location = origin.to_location(op.context)
    convert(source, request, started, {})


def _opset(model: onnx.ModelProto) -> int:
    versions = (
        item.version for item in model.opset_import if item.domain in importer.STANDARD_DOMAINS
    )
    return max(versions, default=opsets.CURRENT)


def _with_types(model: onnx.ModelProto) -> onnx.ModelProto:
    """The types that ONNX finds without pins. They count what was dynamic, and are not trusted."""
    try:
        return onnx.shape_inference.infer_shapes(model)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError):
        return model
