"""State outside the inputs: a change of it fails a guard, and an update of it is never silent."""

import functools
import sys
import warnings
from collections import deque
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn

import torch_mlir_static as tms

X = torch.arange(6.0).view(2, 3)
IN_METHOD = IN_PROPERTY = IN_GENERATOR = IN_MODULE = 2
THIS = sys.modules[__name__]


class Settings:
    scale = 2


@dataclass(slots=True)
class Slotted:
    scale: int = 2


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.table = np.ones(3, np.float32)
        self.slotted = Slotted()
        self.recent = deque([2])
        self.heads = nn.ModuleDict({"a": nn.ReLU(), "b": nn.Tanh()})
        self.parts = nn.Module()
        self.parts.first = nn.ReLU()

    def scaled(self, x):
        return x * IN_METHOD * Settings.scale * THIS.IN_MODULE

    @property
    def shift(self):
        return IN_PROPERTY

    def forward(self, x):
        x = self.scaled(x) * torch.from_numpy(self.table) + self.shift
        x = sum(part(x) * IN_GENERATOR for part in self.parts.children())
        x = x * self.slotted.scale * self.recent[0]
        return torch.cat([head(x) for head in self.heads.values()])


def failed(guards, *args):
    result = guards.check(*args)
    assert result.ok == guards.holds(*args)
    assert len(str(result).splitlines()) == 1 + len(result.failures)
    return {failure.path for failure in result.failures}


CHANGES = {
    "IN_METHOD": lambda _, patch: patch.setattr(THIS, "IN_METHOD", 3),
    "IN_PROPERTY": lambda _, patch: patch.setattr(THIS, "IN_PROPERTY", 3),
    "IN_GENERATOR": lambda _, patch: patch.setattr(THIS, "IN_GENERATOR", 3),
    "THIS.IN_MODULE": lambda _, patch: patch.setattr(THIS, "IN_MODULE", 3),
    "Settings.scale": lambda _, patch: patch.setattr(Settings, "scale", 3),
    "model.table": lambda model, _: model.table.fill(2),
    "model.slotted.scale": lambda model, _: setattr(model.slotted, "scale", 3),
    "model.recent": lambda model, _: model.recent.appendleft(3),
    "model.heads": lambda model, _: model.heads.update({"a": model.heads.pop("a")}),
    "model.parts": lambda model, _: model.parts.add_module("second", nn.Tanh()),
}


@pytest.mark.parametrize("path", CHANGES)
def test_whatever_forward_reads_is_guarded(path, monkeypatch):
    model = Reader()
    guards, before = tms.compile(model, (X,)).guards, model(X)
    assert not failed(guards, X)
    CHANGES[path](model, monkeypatch)
    assert not torch.equal(model(X), before)
    assert failed(guards, X) == {path}


def test_a_module_as_an_argument_and_a_tensor_as_a_default():
    offset, model = torch.ones(3), nn.Linear(3, 3)

    def shifted(x, by=offset):
        return x + by

    guards = tms.compile(lambda x, model: shifted(model(x)), (X, model)).guards
    assert not failed(guards, X, model)
    model.bias.detach().add_(1)
    offset.add_(1)
    assert failed(guards, X, model) == {"model.bias", "by"}


def observe_a_batch(model):
    model.train()(X)
    model.eval()


UNCOUNTED_WRITES = {
    "model.0.weight": lambda model: setattr(model[0].weight, "data", torch.ones(3, 3)),
    "model.0.bias": lambda model: model[0].bias.data.add_(1),
    "model.1.running_var": lambda model: model[1].running_var.data[-1:].fill_(9),
    "model.1.running_mean": observe_a_batch,
    "model.1.weight": lambda model: model[1].weight.untyped_storage().resize_(0),
}


@pytest.mark.parametrize("path", UNCOUNTED_WRITES)
def test_a_write_that_the_version_misses(path):
    model = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3)).eval()
    guards = tms.compile(model, (X,)).guards
    assert not failed(guards, X)
    UNCOUNTED_WRITES[path](model)
    assert path in failed(guards, X)


def test_a_fused_optimizer_step_on_the_last_of_many_layers():
    model = nn.Sequential(*(nn.Linear(3, 3) for _ in range(20))).requires_grad_(False)
    trained = list(model[-1].requires_grad_().parameters())
    guards = tms.compile(model, (X,)).guards
    model(X).sum().backward()
    torch.optim.SGD(trained, lr=0.1, fused=True).step()
    assert failed(guards, X) == {"model.19.weight", "model.19.bias"}


def test_weights_that_only_move_still_hold():
    model = nn.Linear(3, 3)
    guards = tms.compile(model, (X,)).guards
    model.weight.data = model.weight.data.clone()
    assert not failed(guards, X)
    model.weight.data = model.weight.data.t()
    assert failed(guards, X) == {"model.weight"}


class Accumulator(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.ones(2, 3))

    def forward(self, x):
        before = self.total.data
        self.total.data = before + x
        doubled = x * 2
        doubled.data = doubled.data.clamp(max=3)
        return before, self.total, doubled


def test_assigning_data_in_forward_counts_and_leaves_the_model_alone():
    model = Accumulator()
    with pytest.warns(UserWarning, match=r"updates model\.total in place"):
        compiled = tms.compile(model, (X,))
    expected = [tensor.numpy() for tensor in Accumulator()(X)]
    assert (result := compiled.verify(expected=expected)), result
    assert (result := compiled.verify()), result
    assert torch.equal(model.total, torch.ones(2, 3))


STEPS = None


@functools.lru_cache
def steps(count):
    return torch.arange(count)


class Caching(nn.Module):
    shared = None

    def __init__(self):
        super().__init__()
        self.calls = np.zeros(1)
        self.slotted = Slotted()

    def forward(self, x):
        global STEPS
        if STEPS is None:
            STEPS = torch.arange(3)
        if Caching.shared is None:
            Caching.shared = torch.ones(3)
        self.calls += 1
        self.slotted.scale = x * float(self.calls[0])
        return self.slotted.scale + STEPS + Caching.shared + steps(3)


def test_caches_keep_nothing_of_the_trace():
    model = Caching()
    compiled = tms.compile(model, (X,))
    assert (STEPS, Caching.shared, model.calls[0], model.slotted.scale) == (None, None, 0, 2)
    assert steps(3).tolist() == [0, 1, 2]
    assert not failed(compiled.guards, X)
    assert (result := compiled.verify()), result


def test_an_update_of_shared_memory_is_refused():
    cache = torch.zeros(2, 3)
    first, second = cache
    with pytest.raises(tms.InputError, match="updates cache in place, and uses first"):
        tms.compile(lambda x: cache.add_(x) + first, (X,))
    with pytest.warns(UserWarning, match="updates first in place"):
        tms.compile(lambda x: first.add_(x[0]) + second, (X,))


def test_dropout_in_training_mode_gets_a_warning():
    model = nn.Sequential(nn.Linear(3, 3), nn.Dropout(0.5))
    with pytest.warns(UserWarning, match=r"training mode.*model\.eval\(\)"):
        tms.compile(model, (X,))
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        tms.compile(model.eval(), (X,))
        tms.compile(nn.Linear(3, 3), (X,))


def test_the_sign_of_a_zero_is_guarded():
    model = nn.Threshold(9, 0.0)
    guards = tms.compile(model, (X,)).guards
    model.value = -0.0
    assert failed(guards, X) == {"model.value"}


def test_one_hot_counts_the_classes_of_a_constant():
    labels = torch.tensor([2, 0])
    compiled = tms.compile(lambda x: x * nn.functional.one_hot(labels), (X,))
    assert compiled.verify().ok
    labels.data[0] = 3
    assert failed(compiled.guards, X) == {"labels"}


@pytest.mark.parametrize("setting", [torch.no_grad, torch.autograd.graph.save_on_cpu])
@pytest.mark.parametrize("swaps", [False, True])
def test_one_weight_of_many_is_written_or_swapped(setting, swaps):
    model = nn.Sequential(*(nn.Linear(3, 3) for _ in range(20)))
    with setting():
        guards = tms.compile(model, (X,)).guards
    assert not failed(guards, X)
    if swaps:
        torch.utils.swap_tensors(model[7].weight, nn.Parameter(torch.ones(3, 3)))
    else:
        model[7].weight.detach().add_(1)
    assert not guards.holds(X)
    assert failed(guards, X) == {"model.7.weight"}
