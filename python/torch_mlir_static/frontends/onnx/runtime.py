"""onnxruntime: the reference for a whole model, and the evaluator of single operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import onnx
from onnx import helper

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.onnx import carriers, protos
from torch_mlir_static.frontends.onnx.infer.facts import Array
from torch_mlir_static.frontends.onnx.infer.value import Value
from torch_mlir_static.ir.types import NUMPY_NAMES
from torch_mlir_static.rewrite import Node

_IR_VERSION = 10
"""onnxruntime refuses IR versions newer than itself, though they only add element types."""
_FATAL_ONLY = 4


class Reference:
    """Runs a model as its file has it. Nothing is loaded before the first run."""

    def __init__(self, model: Path | onnx.ModelProto, input_names: Sequence[str]) -> None:
        self._model = model.absolute() if isinstance(model, Path) else model
        self._input_names = input_names

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        try:
            outputs = self._run(dict(zip(self._input_names, inputs, strict=True)))
        except Exception as error:  # Its errors share no other base.
            raise InputError(f"onnxruntime cannot run the model: {error}") from None
        return [
            item
            for output in outputs
            for item in (output if isinstance(output, list) else [output])
        ]

    @cached_property
    def _run(self) -> Callable[..., list[Any]]:
        model, folder = onnx.ModelProto(), None
        if isinstance(self._model, Path):
            model.ParseFromString(self._model.read_bytes())
            folder = self._model.parent
        else:
            model.CopyFrom(self._model)
        _forget_shapes(model.graph)
        model.ir_version = min(model.ir_version, _IR_VERSION)
        ports = (*model.graph.input, *model.graph.output)
        for dtype in (protos.element_of(port.type.tensor_type.elem_type) for port in ports):
            if dtype == "bf16" or dtype in carriers.SMALL:
                refusal = f"it cannot pass {NUMPY_NAMES[dtype or '']} to NumPy"
                return partial(_run_in_python, model, folder, refusal)
        try:
            return _runner(model, folder)
        except Exception as error:
            return partial(_run_in_python, model, folder, str(error))


def _run_in_python(
    model: onnx.ModelProto, folder: Path | None, refusal: str, feeds: dict[str, Array]
) -> list[Any]:
    """onnxruntime lacks some valid forms, such as many operators on float64."""
    from onnx.reference import ReferenceEvaluator

    try:
        if folder is not None:
            onnx.load_external_data_for_model(model, str(folder))
        return list(ReferenceEvaluator(model).run(None, feeds))
    except Exception as error:
        reason = str(error).partition(", schema.")[0]  # It goes on to list all its operators.
        raise RuntimeError(f"{refusal}; nor can onnx.reference: {reason}") from None


def run_node(node: Node[Value]) -> list[Array] | None:
    """The results of an operator of constants; None if onnxruntime cannot give them."""
    schema = protos.schema_of(node.name, node.result.site.sweep.current_opset)
    if schema is None or any(
        x.dtype in carriers.SMALL for x in (*node.operands, *node.results) if x
    ):
        return None
    proto = protos.node_proto(node, schema)
    feeds = {name: x.array.copy() for name, x in zip(proto.input, node.operands, strict=True) if x}
    inputs = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for name, array in feeds.items()
    ]
    outputs = [onnx.ValueInfoProto(name=name) for name in proto.output]
    model = helper.make_model(
        helper.make_graph([proto], node.name, inputs, outputs),
        opset_imports=[helper.make_opsetid("", schema.since_version)],
        ir_version=_IR_VERSION,
    )
    try:
        return list(_runner(model)(feeds))
    except Exception:  # It lacks the operator for these types. The operator then stays.
        return None


def _forget_shapes(graph: onnx.GraphProto) -> None:
    """onnxruntime plans its buffers by the declared shapes, also when they are stale."""
    del graph.value_info[:]
    for output in graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g"):
            _forget_shapes(attribute.g)


def _runner(model: onnx.ModelProto, folder: Path | None = None) -> Callable[..., list[Any]]:
    import onnxruntime

    options, run_options = onnxruntime.SessionOptions(), onnxruntime.RunOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = run_options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = 1
    if folder is not None:
        key = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(key, str(folder))
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return partial(session.run, None, run_options=run_options)
