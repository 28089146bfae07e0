"""LSTM, GRU and RNN against onnxruntime, and as PyTorch modules against eager."""

import numpy as np
import pytest
import torch
from onnx_cases import BACK_ENDS, Cases, Fixed

import torch_mlir_static as tms
from torch_mlir_static import run
from torch_mlir_static.frontends.onnx.to_aten import recurrent

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
BATCH, FEATURES, HIDDEN = 2, 3, 4
EACH_BACK_END = pytest.mark.parametrize("output_type", BACK_ENDS)


def add(cases, kind, full=False, steps=3, x=None, **attributes):
    """`full` gives the node each of its optional inputs."""
    sides, rows = 1 + (attributes.get("direction") == "bidirectional"), GATES[kind] * HIDDEN
    states = 1 + (kind == "LSTM")
    weights = [Fixed(cases.normal(sides, rows, size) / 2) for size in (FEATURES, HIDDEN)]
    operands = [x or cases.normal(steps, BATCH, FEATURES), *weights]
    if full:
        operands += [Fixed(cases.normal(sides, 2 * rows)), np.array([steps - 1, steps], np.int32)]
        operands += [cases.normal(sides, BATCH, HIDDEN) for _ in range(states)]
        operands += [Fixed(cases.normal(sides, 3 * HIDDEN))] * (kind == "LSTM")
    cases.add(kind, *operands, count=1 + states, hidden_size=HIDDEN, **attributes)


@EACH_BACK_END
def test_modes(output_type):
    cases = Cases()
    for kind in GATES:
        add(cases, kind)
        add(cases, kind, direction="reverse", clip=0.4)
        add(cases, kind, full=True, direction="bidirectional")
    add(cases, "GRU", full=True, linear_before_reset=1)
    add(cases, "LSTM", full=True, input_forget=1, clip=0.7)
    cases.check(output_type)


@EACH_BACK_END
def test_activations(output_type):
    cases = Cases()
    add(cases, "RNN", activations=["Relu"])
    add(cases, "GRU", activations=["Softsign", "Softplus"])
    add(
        cases,
        "LSTM",
        direction="bidirectional",
        activations=["HardSigmoid", "LeakyRelu", "ScaledTanh", "Elu", "Affine", "ThresholdedRelu"],
        activation_alpha=[0.3, 0.1, 0.9, 0.8, 0.5, 0.05],
        activation_beta=[0.4, 1.2, 0.1],
    )
    cases.check(output_type)


@pytest.mark.parametrize("kind", GATES)
def test_batch_first_layout(kind):
    """onnxruntime lacks it, so it runs the other layout on transposed inputs."""
    models = []
    for layout in (0, 1):
        models.append(Cases())
        add(models[-1], kind, full=True, direction="bidirectional", layout=layout)
    plain, first = models
    expected = tms.compile(plain.model()).source.reference(list(plain.feeds.values()))
    first.feeds = {name: x.swapaxes(0, 1) if x.ndim == 3 else x for name, x in plain.feeds.items()}
    expected = [y.transpose(2, 0, 1, 3) if y.ndim == 4 else y.swapaxes(0, 1) for y in expected]
    result = tms.compile(first.model(), output_type="tosa").verify(first.feeds, expected=expected)
    assert result.ok, result


def test_long_sequence_stays_a_loop_on_linalg():
    cases = Cases()
    add(cases, "LSTM", full=True, direction="bidirectional", steps=recurrent.MAX_STEPS + 1)
    cases.check("linalg-on-tensors")
    with pytest.raises(tms.LoweringError, match=r"onnx\.LSTM at node 'LSTM0_0': its 2049 steps"):
        tms.compile(cases.model(), output_type="tosa")


def test_free_batch_and_length():
    cases = Cases()
    x = cases.name(cases.normal(5, BATCH, FEATURES))
    cases.dynamic[x] = ("steps", "batch", FEATURES)
    for kind in GATES:
        add(cases, kind, x=x, direction="bidirectional")
    cases.check("linalg-on-tensors")


class Stacks(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList(
            [
                torch.nn.LSTM(FEATURES, HIDDEN, bidirectional=True, batch_first=True),
                torch.nn.GRU(FEATURES, HIDDEN, num_layers=2, bidirectional=True),
                torch.nn.RNN(FEATURES, HIDDEN, nonlinearity="relu", bias=False),
                torch.nn.RNN(FEATURES, HIDDEN, batch_first=True),
            ]
        )

    def forward(self, x):
        return [layer(x) for layer in self.layers]


@EACH_BACK_END
def test_modules(output_type):
    torch.manual_seed(0)
    compiled = tms.compile(Stacks().eval(), torch.randn(3, 2, FEATURES), output_type=output_type)
    result = run.verify(compiled)
    assert result.ok, result
