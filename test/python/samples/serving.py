"""Models and helpers for the tests of buckets, `merge` and external weights."""

import onnx
import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.run.engines.prepare import new_context


def long(*values):
    return [pytest.param(value, marks=pytest.mark.long) for value in values]


class Tied(nn.Module):
    """Its table is used as it is and transposed, and its layers are of all sizes."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(2000, 64)
        self.layers = nn.Sequential(nn.Linear(64, 64), nn.LayerNorm(64), nn.LayerNorm(64))

    def forward(self, ids):
        return self.layers(self.table(ids)) @ self.table.weight.T


def ids(*shape):
    return torch.randint(0, 2000, shape)


def weight_bytes(model):
    return sum(weight.nbytes for weight in model.parameters())


def public(module):
    functions = ops.functions(module)
    return [ops.symbol(f) for f in functions if "sym_visibility" not in f.attributes]


def scaling(signature="(float[b,n] x) => (float[b,n] y)"):
    weights = ",".join(f"{n}.0" for n in range(40))
    return onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["": 18]> model {signature}
        <float[40] w = {{{weights}}}> {{ s = ReduceMax(w)  y = Mul(x, s) }}"""
    )


def parsed(path):
    return ir.Module.parseFile(str(path), new_context())


def assert_near(found, wanted):
    assert_close(torch.as_tensor(found), wanted, atol=1e-4, rtol=1e-4)
