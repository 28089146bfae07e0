"""Each elementwise op and reduction of OpInfo at tiny, huge and infinite values."""

import math
from contextlib import closing

import pytest
import torch
from outcomes import TARGETS
from standing_engine import StandingEngine

import torch_mlir_static as tms

SIZES = [0.0, 1e-30, 1e-12, 1e-5, 0.3, 0.999, 1, 2.5, 17.25, 87, 200.5, 1e10, 1e30, math.inf]
X = torch.tensor([*SIZES, *(-size for size in SIZES), math.nan])

OVER_A_DIM = ("softmax", "log_softmax", "logsumexp", "logcumsumexp", "cumsum", "cumprod")
REMAINDERS = ("fmod", "remainder", "__rmod__")
LEFT_OUT = {
    "test_pytorch_special.py has them": "polygamma i0 erfinv nextafter frexp",
    "they are refused": "igamma igammac hash_tensor",
    "a cast out of range is undefined": "byte char short int long",
    "they are complex": "chalf cfloat cdouble complex polar",
    "it is random": "nn.functional.rrelu",
    "its weight has one dtype": "nn.functional.prelu",
}
SPECIAL = ("special.entr", "special.ndtr", "special.xlog1py")


def _functions():
    from opinfo_samples import OPS, database

    left_out = " ".join(LEFT_OUT.values()).split()
    for name, info in OPS.items():
        is_elsewhere = name.startswith(("special.", "masked.", "polygamma")) and name not in SPECIAL
        if is_elsewhere or name in left_out or torch.float32 not in info.supported_dtypes("cpu"):
            continue
        if isinstance(info, database.ReductionOpInfo) or name in OVER_A_DIM:
            yield name, lambda x, op=info.op: op(torch.cartesian_prod(x, x), dim=1)
        elif isinstance(info, database.UnaryUfuncInfo | database.BinaryUfuncInfo):
            yield name, _elementwise(info, isinstance(info, database.BinaryUfuncInfo))


def _elementwise(info, is_binary):
    options = info.sample_kwargs("cpu", torch.float32, X)[0]
    return lambda x: info.op(*([x[:, None]] * is_binary), x.clone(), **options)


def _agrees(ours, single, double):
    """With eager in either precision, as it may be the one that has lost digits."""
    if not ours.is_floating_point():
        return ours == single
    near = (
        torch.isclose(ours.double(), each.double(), 3e-5, 1e-37, True) for each in (single, double)
    )
    return torch.logical_or(*near)


@pytest.mark.long
@pytest.mark.parametrize("target", TARGETS)
def test_extremes(target):
    functions, wrong = dict(_functions()), {}
    assert len(functions) > 140

    def model(x):
        return [function(x) for function in functions.values()]

    with closing(StandingEngine()) as engine:
        found = engine.call(tms.compile(model, (X,), output_type=target), x=X)
    for name, *results in zip(functions, found, model(X), model(X.double()), strict=True):
        is_right = _agrees(*results)
        if target == "tosa" and name in REMAINDERS:  # The limit that the manual states.
            ratio = (X.double()[:, None] / X.double()).abs()
            is_right |= results[0].isnan() & ((ratio.T if name == "__rmod__" else ratio) > 1e34)
        if not is_right.all():
            wrong[name] = [each[~is_right][:4].tolist() for each in results[:2]]
    assert not wrong
