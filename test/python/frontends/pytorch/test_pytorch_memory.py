"""Strides and shared memory of inputs, changes of a model's code, and what a compile keeps."""

import copy
import gc
import weakref

import pytest
import torch
from eager import checked
from torch import nn

import torch_mlir_static as tms


def residual(x):
    return x + x.contiguous().relu_()


def bump_first(a, b):
    a.add_(1)
    return b * 2


PLAIN = -torch.ones(1, 2, 2, 2)
CHANNELS_LAST = PLAIN.to(memory_format=torch.channels_last)


@pytest.mark.filterwarnings("ignore:the model updates its input")
@pytest.mark.parametrize(("given", "other"), [(PLAIN, CHANNELS_LAST), (CHANNELS_LAST, PLAIN)])
def test_strides_that_matter_are_traced_and_guarded(given, other):
    compiled = checked(residual, given)
    assert compiled.verify()
    assert compiled.guards.check(given)
    assert not compiled.verify((other,))
    with pytest.raises(tms.GuardError, match="depends on the strides"):
        compiled(other)


def test_strides_that_do_not_matter_are_free():
    assert tms.compile(lambda x: x.flatten() * 2, (CHANNELS_LAST,)).guards.check(PLAIN)


@pytest.mark.filterwarnings("ignore:the model updates its input")
@pytest.mark.parametrize("is_shared", [False, True])
def test_one_tensor_passed_twice(is_shared):
    x = torch.ones(2)
    given, other = ((x, x), (x, x.clone()))[:: 1 if is_shared else -1]
    compiled = checked(bump_first, *given)
    assert compiled.verify()
    assert not compiled.verify(other)
    assert "a is b" in str(compiled.guards.check(*other))
    assert x.tolist() == [1, 1]


def test_a_write_to_overlapping_inputs_is_refused():
    x = torch.ones(3)
    with pytest.raises(tms.InputError, match="updates its input a in place, and uses its input b"):
        tms.compile(bump_first, (x[1:], x[:2]))


def test_guards_see_hooks_and_replaced_methods(monkeypatch):
    model, x = nn.Sequential(nn.Linear(2, 2), nn.ReLU()), torch.ones(2)
    guards = tms.compile(model, (x,)).guards
    with model[0].register_forward_hook(lambda *_: x):
        assert "the hooks of model.0.forward" in str(guards.check(x))
    with nn.modules.module.register_module_forward_pre_hook(lambda *_: x):
        assert not guards.check(x)
    for owner in model[1], nn.ReLU:
        with monkeypatch.context() as patch:
            patch.setattr(owner, "forward", torch.tanh)
            assert "a change of model.1.forward" in str(guards.check(x))
        vars(model[1]).pop("forward", None)
    assert guards.check(x)


def test_a_hook_is_traced_and_its_variables_are_guarded():
    model, x, options = nn.ReLU(), torch.ones(2), {"scale": 3}
    model.register_forward_hook(lambda module, args, y: y * options["scale"])
    guards = checked(model, x).guards
    options["scale"] = 4
    assert "options" in str(guards.check(x))


@pytest.mark.parametrize("kind", ["module", "program", "bounded", "failing"])
def test_the_weights_are_freed_with_the_result(kind):
    model, args = nn.Linear(16, 16), (torch.ones(2, 16),)
    weight = weakref.ref(model.weight)
    if kind == "failing":
        with pytest.raises(tms.InputError):
            tms.compile(model, (torch.ones(3),))
    elif kind == "bounded":
        tms.compile(model, args, input_shapes={0: ("n", 16)}, max_dims={"n": 4})
    else:
        tms.compile(torch.export.export(model, args) if kind == "program" else model, args)
    del model
    gc.collect()
    assert weight() is None


def test_a_deep_copy_is_apart_from_its_source():
    def model(x):
        kept = {"a": x + 1, "b": x * 2}
        copied = copy.deepcopy(kept)
        copied["a"].mul_(3)
        return kept["a"], copied["a"] + copied["b"]

    checked(model, torch.arange(3.0))
    with pytest.raises(tms.InputError, match="deepcopy of tensors that share memory"):
        tms.compile(lambda x: copy.deepcopy([x, x[1:]]), (torch.ones(3),))
