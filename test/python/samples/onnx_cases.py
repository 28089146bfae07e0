"""Many small ONNX nodes in one model, since compiling and running cost most by the model."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import torch_mlir_static as tms

BACK_ENDS = ["linalg-on-tensors", "tosa", "stablehlo"]
LONG = [pytest.param(name, marks=pytest.mark.long) for name in BACK_ENDS]
ONE_IN_CI = [pytest.param(name, marks=[pytest.mark.long] * (name != "tosa")) for name in BACK_ENDS]


class Fixed:
    """An operand that is an initializer. A bare array is an input."""

    def __init__(self, data, dtype=None):
        self.array = np.asarray(data, dtype)


class Cases:
    def __init__(self, opset=22):
        self.rng = np.random.default_rng(0)
        self.opset, self.nodes, self.feeds, self.initializers, self.outputs = opset, [], {}, [], []
        self.dynamic = {}

    def normal(self, *shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def codes(self, dtype, *shape):
        limits = np.iinfo(dtype)
        return self.rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)

    def node(self, kind, *operands, count=1, **attributes):
        """Add a node, and give the names of its results, which may be operands of others."""
        names = [f"{kind}{len(self.nodes)}_{n}" for n in range(count)]
        inputs = list(map(self.name, operands))
        self.nodes.append(helper.make_node(kind, inputs, names, names[0], **attributes))
        return names

    def add(self, kind, *operands, **attributes):
        """Add a node whose results are outputs of the model."""
        self.outputs += self.node(kind, *operands, **attributes)

    def name(self, operand):
        if operand is None or isinstance(operand, str):
            return operand or ""
        name = f"v{len(self.feeds) + len(self.initializers)}"
        if isinstance(operand, Fixed):
            self.initializers.append(numpy_helper.from_array(operand.array, name))
        else:
            self.feeds[name] = np.asarray(operand)
        return name

    def model(self):
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), self.dynamic.get(name, x.shape)
            )
            for name, x in self.feeds.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "cases", inputs, outputs, self.initializers)
        domains = {node.domain: 1 for node in self.nodes} | {"": self.opset}
        opsets = [helper.make_opsetid(*pair) for pair in domains.items()]
        return onnx.shape_inference.infer_shapes(helper.make_model(graph, opset_imports=opsets))

    def check(self, output_type, **options):
        """Compare each output with onnxruntime's."""
        compiled = tms.compile(self.model(), output_type=output_type, static=not self.dynamic)
        result = compiled.verify(self.feeds, **options)
        assert result.compared, result.error
        pairs = zip(self.outputs, result.outputs, strict=True)
        wrong = [f"{name}: {output}" for name, output in pairs if not output.ok]
        assert not wrong, "\n".join(wrong)
