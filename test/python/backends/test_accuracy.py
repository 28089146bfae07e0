"""Functions at tiny, huge and infinite operands; the distribution of noise; large images."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from test_legalize_ops import TARGETS

import torch_mlir_static as tms

SIZES = [
    0,
    1e-30,
    1e-8,
    1e-4,
    0.01,
    0.2,
    0.3,
    0.6,
    0.999,
    1,
    1.001,
    2,
    5,
    9,
    30,
    88,
    200,
    1e10,
    1e30,
]
X = torch.tensor([*SIZES, *(-size for size in SIZES[1:]), math.inf, -math.inf, math.nan])

FUNCTIONS = {
    **{
        name: getattr(torch, name)
        for name in [
            "log1p",
            "expm1",
            "sinh",
            "cosh",
            "asinh",
            "acosh",
            "atanh",
            "asin",
            "acos",
            "atan",
            "erfc",
        ]
    },
    **{
        name: lambda x, name=name: getattr(torch, name)(x, x[:, None])
        for name in ["atan2", "hypot", "logaddexp", "logaddexp2"]
    },
    "logsigmoid": F.logsigmoid,
    "softplus": F.softplus,
    "logcumsumexp": lambda x: x[:-1].flip(0)[:-1].roll(1).flip(0).logcumsumexp(0),
    "logsumexp": lambda x: torch.stack([x[:-1], x[:-1].flip(0)]).logsumexp(0),
}


@pytest.mark.parametrize("target", TARGETS)
def test_functions(target):
    def model(x):
        return [function(x) for function in FUNCTIONS.values()]

    outputs = tms.compile(model, (X,), output_type=target)(X)
    wrong = {}
    for name, actual, expected in zip(FUNCTIONS, outputs, model(X), strict=True):
        # A sum of logarithms near zero is only as accurate as its terms.
        floor = 1e-6 if name.startswith(("logaddexp", "logcumsum", "logsum")) else 1e-37
        is_right = torch.isclose(actual, expected, rtol=3e-5, atol=floor, equal_nan=True)
        if not is_right.all():
            wrong[name] = actual[~is_right][:4].tolist(), expected[~is_right][:4].tolist()
    assert not wrong


@pytest.mark.parametrize("target", [*TARGETS, "tosa-1.0"])
def test_noise_is_normal_and_each_op_draws_its_own(target):
    def model(x):
        return x + torch.randn(100, 200), torch.randn_like(x), torch.rand_like(x)

    x = torch.zeros(100, 200)
    first, second, uniform = (y.numpy() for y in tms.compile(model, (x,), output_type=target)(x))
    for normal in first, second:
        quantiles = np.quantile(normal, [0.0228, 0.1587, 0.5, 0.8413, 0.9772])
        np.testing.assert_allclose(quantiles, [-2, -1, 0, 1, 2], atol=0.1)
    np.testing.assert_allclose(
        np.quantile(uniform, [0, 0.25, 0.5, 1]), [0, 0.25, 0.5, 1], atol=0.03
    )
    rows = [first, second, uniform, np.roll(first, 1, 0), np.roll(first, 1, 1)]
    correlations = np.corrcoef([row.ravel() for row in rows]) - np.eye(len(rows))
    assert abs(correlations).max() < 0.05


@pytest.mark.parametrize("target", ["tosa", "stablehlo"])
def test_dropout_draws_without_float64(target):
    def model(x):
        return F.dropout(x, 0.25), x.clone().bernoulli_(0.25)

    compiled = tms.compile(model, (x := torch.ones(100, 200),), output_type=target)
    assert "f64" not in str(compiled.module)
    dropped, drawn = compiled(x)
    torch.testing.assert_close(dropped.unique(), torch.tensor([0, 4 / 3]))
    means = [dropped.mean(), drawn.mean(), (dropped * drawn).mean()]
    np.testing.assert_allclose(means, [1, 0.25, 0.25], atol=0.02)


@pytest.mark.parametrize("target", ["tosa", "stablehlo"])
def test_windows_of_a_large_image_need_no_table_as_large(target):
    def model(x):
        columns = F.unfold(x, 3, padding=1)
        return x.unfold(2, 8, 4).unfold(3, 8, 4), F.fold(columns, x.shape[2:], 3, padding=1)

    compiled = tms.compile(model, (torch.empty(1, 3, 1080, 1920),), output_type=target)
    assert len(str(compiled.module)) < 1_000_000
