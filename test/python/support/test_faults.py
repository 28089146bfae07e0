"""No exception but the package's own leaves `compile`."""

import warnings

import pytest

import torch_mlir_static as tms
from torch_mlir_static.backends.rules import promotion

MODEL = b"""
func.func @main(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
  %0 = torch.aten.mul.Tensor %x, %x : !torch.vtensor<[2],f32>, !torch.vtensor<[2],f32>
      -> !torch.vtensor<[2],f32> loc("model.py":14:0)
  return %0 : !torch.vtensor<[2],f32>
}"""


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (
            KeyError("k"),
            tms.InternalError,
            "tosa, on aten.mul.Tensor at model.py:14 in the rule",
        ),
        (MemoryError(), tms.Error, "out of memory while lowering to tosa"),
        (OSError(28, "No space left"), tms.InputError, "^No space left"),
    ],
)
def test_an_unforeseen_exception_becomes_an_error(monkeypatch, fault, error, words):
    def fail(*_):
        raise fault

    monkeypatch.setattr(promotion, "_is_plain", fail)
    with pytest.raises(error, match=words) as raised:
        tms.compile(MODEL, output_type="tosa")
    assert raised.value.__cause__ is fault


@pytest.mark.filterwarnings("error")
def test_a_warning_that_the_caller_wants_raised_stays_one(monkeypatch):
    monkeypatch.setattr(promotion, "_is_plain", lambda *_: warnings.warn("mind", stacklevel=1))
    with pytest.raises(UserWarning, match="mind"):
        tms.compile(MODEL, output_type="tosa")
