"""The signature of a padded function, as a runtime without our Python sees it."""

import numpy as np
import pytest
import torch
from bounded import Body

import torch_mlir_static as tms
from torch_mlir_static import run

LINALG = "linalg-on-tensors"


def signature(compiled):
    return [
        [(port.name, port.shape, port.dtype) for port in side]
        for side in (compiled.inputs, compiled.outputs)
    ]


@pytest.fixture(scope="module")
def pair():
    model = Body(lambda a, b: (torch.cat([a, b]).softmax(0), a.sum(), b[2:, :1]))
    return model, tms.compile(
        model,
        (torch.randn(3, 2), torch.randn(4, 2)),
        input_shapes={0: ("rows", 2), 1: ("more+1", 2)},
        max_dims={"rows": 4, "more": 5},
        output_type=LINALG,
    )


def test_sizes_follow_the_inputs_and_fits_and_shapes_the_outputs(pair):
    inputs, outputs = signature(pair[1])
    assert [shape for _, shape, _ in inputs] == [(4, 2), (6, 2), (2,)]
    assert [shape for _, shape, _ in outputs] == [(10, 2), (), (4, 1), (), (4,)]
    assert inputs[-1] == ("sizes", (2,), "int32")
    assert outputs[-2:] == [("fits", (), "bool"), ("shapes", (4,), "int32")]


def test_raw_calls_ignore_the_padding_and_tell_when_sizes_do_not_fit(pair):
    model, compiled = pair
    a, b = torch.randn(2, 2), torch.randn(4, 2)
    first, second = np.full((4, 2), np.nan, np.float32), np.full((6, 2), np.inf, np.float32)
    first[:2], second[:4] = a, b
    with run.Program(compiled.module, LINALG) as program:
        *outputs, fits, shapes = program([first, second, np.int32([3, 2])])  # more, then rows
        assert fits and shapes.tolist() == [6, 2, 2, 1]
        for output, true in zip(outputs, model(a, b), strict=True):
            wanted = np.zeros_like(output)
            wanted[(*map(slice, true.shape), ...)] = true
            np.testing.assert_allclose(output, wanted, rtol=1e-5)
        for sizes in [6, 2], [3, 5], [3, 0], [-1, 2], [2**31 - 1, -(2**31)]:
            assert not program([first, second, np.int32(sizes)])[-2]


def test_the_bounds_are_guards(pair):
    guards = pair[1].guards
    assert guards.check(torch.zeros(4, 2), torch.zeros(6, 2))
    assert not guards.check(torch.zeros(5, 2), torch.zeros(6, 2))
    with pytest.raises(tms.Error, match="rows <= 4"):
        pair[1](torch.zeros(5, 2), torch.zeros(6, 2))


def test_sizes_and_shapes_are_absent_when_they_would_be_empty():
    compiled = tms.compile(Body(lambda x: x[x > 0].sum()), torch.randn(6), pad=True)
    inputs, outputs = signature(compiled)
    assert len(inputs) == 1
    assert [(shape, dtype) for _, shape, dtype in outputs] == [((), "float32"), ((), "bool")]


def test_a_bound_below_the_natural_one_is_checked_on_each_call():
    compiled = tms.compile(
        Body(torch.nonzero), torch.ones(8), max_dims={"nonzero": 3}, output_type=LINALG
    )
    assert compiled.outputs[0].shape == (3, 1)
    assert "nonzero <= 3" in str(compiled.guards)
    for count in 0, 3:
        x = (torch.arange(8) >= 8 - count).float()
        assert torch.equal(compiled(x), x.nonzero())
    with pytest.raises(tms.Error, match="nonzero <= 3"):
        compiled(torch.arange(8.0) % 2)


def test_a_true_index_out_of_range_does_not_fit():
    compiled = tms.compile(
        Body(lambda x, i: x[i]),
        (torch.randn(4), torch.tensor([0, 0])),
        input_shapes={0: ("n",)},
        max_dims={"n": 6},
        output_type="tosa",
    )
    x = torch.arange(3.0)
    assert compiled(x, torch.tensor([-3, 2])).tolist() == [0, 2]
    for wild in 3, -4, 2**32:
        with pytest.raises(tms.GuardError):
            compiled(x, torch.tensor([wild, 0]))


def test_a_negative_token_does_not_fit():
    table, ids = torch.nn.Embedding(4, 2), torch.tensor([3, 0])
    compiled = tms.compile(table, ids, input_shapes={0: ("n",)}, max_dims={"n": 3})
    torch.testing.assert_close(compiled(ids), table(ids))
    with pytest.raises(tms.GuardError):
        compiled(torch.tensor([-1]))


def update_rows(x, mask):
    out = x.clone()
    out[mask] = x[mask].softmax(0)
    return out


@pytest.mark.parametrize("output_type", ["tosa", "stablehlo"])
def test_padding_is_invisible_between_static_inputs_and_outputs(output_type):
    x = torch.randn(5, 3)
    compiled = tms.compile(Body(update_rows), (x, x[:, 0] > 0), output_type=output_type)
    assert (len(compiled.inputs), len(compiled.outputs)) == (2, 1)
    for flags in [0, 0, 0, 0, 0], [0, 1, 0, 0, 0], [1, 0, 1, 1, 0], [1, 1, 1, 1, 1]:
        mask = torch.tensor(flags).bool()
        torch.testing.assert_close(compiled(x, mask), update_rows(x, mask))


def test_nothing_is_padded_without_static():
    x = torch.randn(5, 3)
    assert tms.compile(Body(update_rows), (x, x[:, 0] > 0), static=False).report.dynamic_after


def test_a_while_loop_compiles_for_one_shape_after_another():
    def halve(x):
        step = lambda n, y: (n + 1, y / 2)  # noqa: E731
        return torch.while_loop(lambda n, y: n < 3, step, (torch.tensor(0), x))[1]

    for size in range(2, 12):
        compiled = tms.compile(Body(halve), torch.ones(size), output_type="tosa")
    torch.testing.assert_close(compiled(torch.ones(size)), torch.ones(size) / 8)


def test_a_while_loop_runs_to_the_bound_that_it_is_given():
    def halve(x):
        return torch.while_loop(lambda y: y.sum() > 1, lambda y: (y / 2,), (x,))[0]

    with pytest.raises(tms.DynamicShapeError) as error:
        tms.compile(Body(halve), torch.ones(2), pad=True, output_type="tosa")
    (cause,) = error.value.report.causes
    compiled = tms.compile(Body(halve), torch.ones(2), max_dims={cause.name: 3}, output_type="tosa")
    for start, end in (0.25, 0.25), (1.5, 0.375), (4.0, 0.5):
        assert compiled(torch.full((2,), start)).tolist() == [end, end]
    with pytest.raises(tms.Error, match=f"{cause.name} <= 3"):
        compiled(torch.full((2,), 5.0))
