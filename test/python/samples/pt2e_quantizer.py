"""A quantizer for torchao's PT2E flow that leaves no op in float."""

import torch
from torchao.quantization.pt2e import MinMaxObserver, PerChannelMinMaxObserver
from torchao.quantization.pt2e.quantizer import QuantizationAnnotation, QuantizationSpec, Quantizer

_WITH_WEIGHTS = ("conv", "linear")
_FUSED = ("relu", "relu_", "relu6", "hardtanh", "hardtanh_")


def _name(node):
    return getattr(node.target, "__name__", "").partition(".")[0]


def _is_activation(node):
    value = node.meta.get("val") if isinstance(node, torch.fx.Node) else None
    return isinstance(value, torch.Tensor) and value.is_floating_point() and node.op != "get_attr"


class EveryOp(Quantizer):
    """`skip` names ops that get no quantize, unless a neighbour asks for one."""

    def __init__(self, dtype=torch.int8, per_channel=True, symmetric=True, skip=()):
        limits = torch.iinfo(dtype)
        affine = torch.per_tensor_affine
        self._codes = QuantizationSpec(dtype, MinMaxObserver, limits.min, limits.max, affine)
        self._per_channel, self._symmetric, self._skip = per_channel, symmetric, skip

    def _weight(self, axis):
        scheme = f"per_{'channel' if self._per_channel else 'tensor'}_"
        scheme = getattr(torch, scheme + ("symmetric" if self._symmetric else "affine"))
        observer = PerChannelMinMaxObserver if self._per_channel else MinMaxObserver
        axis = axis if self._per_channel else None
        return QuantizationSpec(torch.int8, observer, -128 + self._symmetric, 127, scheme, axis)

    def annotate(self, model):
        fused = set()
        for node in model.graph.nodes:
            if node.op != "call_function" or not _is_activation(node) or _name(node) in self._skip:
                continue
            inputs = {x: self._codes for x in node.all_input_nodes if _is_activation(x)}
            inputs = {} if node in fused else inputs
            output = self._codes
            if _name(node).startswith(_WITH_WEIGHTS):
                inputs[node.args[1]] = self._weight(int("transpose" in _name(node)))
                if len(node.users) == 1 and _name(user := next(iter(node.users))) in _FUSED:
                    fused.add(user)
                    output = None
            node.meta["quantization_annotation"] = QuantizationAnnotation(
                inputs, output, _annotated=True
            )
        return model

    def validate(self, model):
        pass
