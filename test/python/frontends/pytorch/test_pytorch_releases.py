"""A release of torch that lacks something of those that we test."""

import pytest
import torch

import torch_mlir_static as tms
from torch_mlir_static.frontends.pytorch import decompositions, internals

X = torch.tensor([-1.0, 2.0])


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (torch._higher_order_ops.utils, "setup_compilation_env"),
        (torch._higher_order_ops.effects, "has_effects"),
        (torch._subclasses.functional_tensor, "dispatch_functionalize"),
    ],
)
def test_a_missing_private_name_is_not_blamed_on_the_model(monkeypatch, owner, name):
    monkeypatch.delattr(owner, name)
    with pytest.raises(tms.Error, match=f"^PyTorch .* lacks a private name .*{name}"):
        tms.compile(torch.nn.ReLU(), (X,))


def test_a_name_that_the_model_misses_is_the_models_fault():
    with pytest.raises(tms.InputError, match=r"cannot be traced.*_no_such_name"):
        tms.compile(lambda x: torch._no_such_name(x), (X,))


def test_the_rule_of_a_dropped_op_is_left_out(monkeypatch, request):
    dropped = type(internals.aten)().dropped
    monkeypatch.setitem(decompositions._RULES, dropped.default, torch.neg)
    decompositions._table_for.cache_clear()
    request.addfinalizer(decompositions._table_for.cache_clear)
    assert "torch.aten.relu" in str(tms.compile(torch.nn.ReLU(), (X,)).module)
    with pytest.raises(tms.Error, match=r"lacks .*aten\.dropped"):
        dropped.default(X)


@pytest.mark.skipif(not torch.__version__.startswith("2.13."), reason="later ones drop some ops")
def test_no_op_of_a_table_is_misspelt():
    assert not [op for op in vars(internals.aten).values() if isinstance(op, internals.AbsentOp)]
