"""A branch on data that only raises an exception is an assert."""

import pytest
import torch
from eager import checked

import torch_mlir_static as tms

X = torch.tensor([1.0, 2.0, 4.0])


def validating(x):
    if (x <= 0).any() or x.isnan().any():
        raise ValueError(f"not positive: {x.min()}")
    assert x.max().item() < 100
    return x.log()


def test_each_check_is_left_to_the_guards():
    guards = checked(validating, X).guards.unchecked
    first = validating.__code__.co_firstlineno
    assert [int(guard.source.rpartition(":")[2]) - first for guard in guards] == [1, 3]


@pytest.mark.long
def test_the_module_can_make_the_checks():
    compiled = checked(validating, X, output_type="linalg-on-tensors", runtime_asserts=True)
    for broken in -X, X * 50:
        with pytest.raises(tms.Error, match=r"test_pytorch_checks\.py"):
            compiled(broken)


def test_a_check_may_raise_in_a_helper():
    def fail(what):
        raise ValueError(f"{what} is negative")

    def model(x):
        if x.min().item() < 0:
            fail("x")
        return x.sqrt()

    assert len(checked(model, X).guards.unchecked) == 1


def recovering(x):
    try:
        if x.sum() > 0:
            raise ValueError
    except ValueError:
        return -x
    return x


def failing_in_a_trace_only(x):
    if x.sum() > 0:
        try:
            return torch.from_numpy(x.numpy())
        except Exception as error:
            raise ValueError from error
    return x


def catching_everything(x):
    try:
        return x * 2 if x.sum() > 0 else x * 3
    except Exception:
        return x


def raising_in_a_trace_only(x):
    if x.sum() > 0:
        top = x.max().item()
        if not isinstance(top, float):
            raise TypeError
        return x / top
    return x


def raising_for_some_sizes(x):
    if x.sum() > 0:
        if x.shape[0] > 2:
            raise ValueError
        return -x
    return x


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (recovering, {}),
        (catching_everything, {}),
        (raising_in_a_trace_only, {}),
        (failing_in_a_trace_only, {}),
        (raising_for_some_sizes, {"input_shapes": {0: ("n",)}, "max_dims": {"n": 4}}),
    ],
)
def test_a_way_that_eager_may_take_is_no_check(model, options):
    with pytest.raises(tms.DynamicShapeError, match=r"x\.sum\(\) > 0"):
        tms.compile(model, (X,), **options)


def test_an_error_in_a_loop_has_the_models_line():
    def model(x):
        start = torch.tensor(0), x
        return torch.while_loop(lambda n, y: n < 3, lambda n, y: (n + 1, y + x), start)

    with pytest.raises(tms.InputError, match=r"^\S*test_pytorch_checks\.py"):
        tms.compile(model, (X,))


class Lenient(torch.nn.Module):
    def __init__(self, strict):
        super().__init__()
        self.strict = strict

    def forward(self, x):
        if x.isnan().any():
            if self.strict:
                raise ValueError
            return x.nan_to_num()
        return x


def test_what_makes_the_other_way_raise_is_guarded():
    model = Lenient(True)
    guards = tms.compile(model, (X,)).guards
    model.strict = False
    assert [failure.path for failure in guards.check(X).failures] == ["model.strict"]
    with pytest.raises(tms.DynamicShapeError):
        tms.compile(Lenient(torch.tensor(True)), (X,))
