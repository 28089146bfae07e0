"""StableHLO reads a model's weights where they lie, and its result is still its own."""

import pytest
import torch
from torch import nn

import torch_mlir_static as tms
from torch_mlir_static.frontends.pytorch import arrays


def _model():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(80, 80), nn.Linear(80, 80))
    model[1].weight.data = model[1].weight.data.t()
    return model, torch.randn(2, 80)


@pytest.mark.parametrize("options", [{}, {"external_weights": True}], ids=str)
def test_later_changes_to_the_model_do_not_reach_the_result(options):
    model, x = _model()
    wanted = model(x).detach()
    compiled = tms.compile(model, (x,), output_type="stablehlo", **options)
    for weight in model.parameters():
        assert weight.untyped_storage().resizable()
        weight.data.zero_()
    torch.testing.assert_close(compiled(x), wanted)


def test_only_a_weight_in_another_layout_is_copied_on_the_way(monkeypatch):
    model, x = _model()
    copied, to_bytes = [], arrays.to_bytes
    monkeypatch.setattr(arrays, "to_bytes", lambda t: copied.append(t.data_ptr()) or to_bytes(t))
    tms.compile(model, (x,), output_type="stablehlo")
    assert [layer.weight.data_ptr() in copied for layer in model] == [False, True]
