"""NaN, infinity, signed zeros and the limits of a type, where a back end's own ops depart."""

import math

import pytest
import torch
import torch.nn.functional as F
from eager import checked
from torch_mlir import ir
from traced_ir import Trace

import torch_mlir_static as tms
from torch_mlir_static.ir import ops

NAN, INF = math.nan, math.inf
LINALG_FIRST = [
    "linalg-on-tensors",
    *(pytest.param(target, marks=pytest.mark.long) for target in ("tosa", "stablehlo")),
]
STABLEHLO_FIRST = [
    "stablehlo",
    *(pytest.param(target, marks=pytest.mark.long) for target in ("tosa", "linalg-on-tensors")),
]


def test_a_python_float_that_is_nan():
    def model(x):
        value = x.item()
        found = 0.0 / value, value == value, value >= value, value > 0.5, value < 1
        return [torch.full((), each) for each in found]

    compiled = checked(model, torch.tensor(NAN), output_type="linalg-on-tensors")
    torch.testing.assert_close(compiled(torch.tensor(0.75)), model(torch.tensor(0.75)))


@pytest.mark.parametrize("target", ["linalg-on-tensors", "stablehlo"])
def test_the_sign_of_a_nan(target):
    def model(x):
        return (
            x.signbit(),
            x.double().signbit(),
            x[0].signbit(),
            x.abs().clamp(max=1).nan_to_num(2).copysign(x),
        )

    checked(model, torch.tensor([-NAN, NAN, -0.0, 0.0, -INF]), output_type=target)


def test_tosa_takes_no_nan_whose_sign_it_would_read():
    def model(x, y):
        return x.copysign(y * 2)

    x = torch.tensor([-NAN, 1, 2])
    compiled = checked(model, x, torch.tensor([1, NAN, -0.0]))
    with pytest.raises(tms.GuardError, match="y holds no negative NaN"):
        compiled(x, x)


@pytest.mark.long
def test_the_sign_of_a_nan_in_a_dynamic_shape():
    options = {"input_shapes": {0: (None,)}, "static": False, "output_type": "linalg-on-tensors"}
    checked(lambda x: x.signbit(), torch.tensor([-NAN, NAN, -0.0]), **options)


def test_extremes_of_nothing_but_infinity():
    def model(x):
        pooled = F.max_pool2d(x[None, None], (1, 3), 1, (0, 1))
        return x.amax(1), (-x).amin(1), *x.max(1), x.half().amax(1), pooled, (x[2] * 0).digamma()

    least = torch.finfo(torch.float32).min
    checked(model, torch.tensor([[-INF, -INF, -INF], [-INF, least, -INF], [-1, 2, INF]]))


@pytest.mark.parametrize("target", LINALG_FIRST)
def test_poles_mixed_dtypes_and_repeated_indices(target):
    def model(x, index):
        steps = torch.arange(1, 2.5, 0.5, out=torch.empty(0))
        reduced = [x.index_reduce(0, index, steps, how) for how in ("amax", "amin", "prod")]
        gradient = torch.ops.aten.threshold_backward(index, x, 0.5)
        return (
            F.dropout(x, 1.0),
            x[2].as_strided((1, 1), (1, 1)),
            x.digamma(),
            x.shape,
            gradient,
            *reduced,
        )

    checked(model, torch.tensor([-0.0, 0.0, 1.75]), torch.tensor([2, 0, 2]), output_type=target)


def test_remainders_and_deviations_over_many_magnitudes():
    def model(x, y):
        rests = x % y, x.fmod(y), x % 2, x % 0.3
        return rests, (x // y, x // (y - y), x.view(-1, 2).std(1), F.selu(-y / 1e9))

    torch.manual_seed(0)
    x, y = torch.randn(2000) * 10 ** (torch.rand(2000) * 30), torch.rand(2000) * 3 + 0.01
    (rests, others), expected = tms.compile(model, (x, y), output_type="tosa")(x, y), model(x, y)
    torch.testing.assert_close(rests, expected[0], rtol=0, atol=0)
    torch.testing.assert_close(others, expected[1], rtol=1e-5, atol=0)


def test_a_comparison_with_a_constant_beyond_int32():
    def model(x):
        filled = x.masked_fill(x == 0, 2**63 - 1)
        limits = torch.tensor([2**40, -(2**40), 3])
        return x < 2**40, x == 2**31, x > -(2**40), x >= limits, filled == 2**63 - 1

    x = torch.tensor([2**31 - 1, -(2**31), 0])
    found = tms.compile(model, (x,), output_type="tosa-1.0")(x)
    torch.testing.assert_close(found[:4], model(x)[:4])
    assert found[4][2] and not found[4][1]


@pytest.mark.parametrize("target", ["linalg-on-tensors", "stablehlo"])
def test_an_empty_result_needs_no_op(target):
    checked(lambda x: (x[:0].igamma(x[:0]), x + 1), torch.ones(2), output_type=target)


@pytest.mark.parametrize("target", LINALG_FIRST)
def test_forms_that_only_ir_holds(target):
    trace, inputs = Trace(), [torch.arange(24.0).view(2, 3, 4).sin() * 3, torch.arange(4)]
    x, steps = map(trace.argument, inputs)
    ones, *running = (trace.literal(torch.ones(3)) for _ in range(3))
    slopes = trace.literal(torch.tensor([0.1, 2, -3]))
    results = [
        trace.call("aten.batch_norm", x, ones, ones, None, None, True, 0.1, 1e-5, False),
        trace.call("aten.batch_norm", x, None, None, *running, True, 0.1, 1e-5, False),
        *trace.call("aten.native_batch_norm", x, ones, None, None, None, True, 0.1, 1e-5),
        trace.call("aten.prelu", trace.call("aten.slice.Tensor", x, 2, 0, 3, 1), slopes),
        trace.call("aten.logsumexp", trace.call("aten.mul.Scalar", x, 100), [0, -1], False),
        trace.call("aten.threshold_backward", x, steps, 1.5),
        trace.call("aten.threshold_backward", steps, x, 0.5),
    ]
    module = ir.Module.parse(trace.text(results), ops.new_context())
    found = tms.compile(module, output_type=target).verify(
        inputs, expected=[r.eager for r in results]
    )
    assert found.ok, found


def test_a_storage_offset_is_that_of_the_whole_storage():
    def model(x):
        return x.as_strided((2,), (2,), 1)

    whole = torch.arange(8.0)
    with pytest.raises(tms.InputError, match="does not start its storage"):
        tms.compile(model, (whole[4:],))
    with pytest.raises(tms.Error, match="starts its storage"):
        checked(model, whole[:4])(whole[4:])


def test_running_statistics_in_ir_are_not_read_stale():
    text = """
    !x = !torch.vtensor<[2,3],f32>
    !value = !torch.vtensor<[3],f32>
    !mutable = !torch.tensor<[3],f32>
    func.func @main(%x: !x, %start: !value) -> (!x, !value) {
      %none = torch.constant.none
      %training = torch.constant.bool TRAINING
      %small = torch.constant.float 0.1
      %mean = torch.copy.to_tensor %start : !mutable
      %var = torch.copy.to_tensor %start : !mutable
      %y = torch.aten.batch_norm %x, %none, %none, %mean, %var, %training, %small, %small, %training
        : !x, !torch.none, !torch.none, !mutable, !mutable, !torch.bool, !torch.float, !torch.float,
          !torch.bool -> !x
      %after = torch.copy.to_vtensor %mean : !value
      return %y, %after : !x, !value
    }"""
    tms.compile(ir.Module.parse(text.replace("TRAINING", "false"), ops.new_context()))
    with pytest.raises(tms.LoweringError, match="updates running statistics"):
        tms.compile(ir.Module.parse(text.replace("TRAINING", "true"), ops.new_context()))


@pytest.mark.parametrize("target", STABLEHLO_FIRST)
def test_extremes_with_indices_keep_nan(target):
    def model(x):
        pooled = F.max_pool2d(x[None], (2, 3), 1, 1, return_indices=True)
        return *x.max(1), *x.min(1), *pooled

    checked(model, torch.tensor([[1, NAN, 3], [NAN, 3, NAN], [0, 2, 2]]), output_type=target)


@pytest.mark.parametrize("target", LINALG_FIRST)
def test_an_infinity_stays_in_its_own_windows(target):
    def model(x):
        return (
            F.adaptive_avg_pool2d(x, 3),
            F.avg_pool2d(x, 2, 2, 1, count_include_pad=False, divisor_override=3),
            F.interpolate(x, (3, 3), mode="bilinear", antialias=True),
        )

    x = torch.arange(49.0).view(1, 1, 7, 7)
    x[..., 0, 0], x[..., 6, 5] = INF, -INF
    checked(model, x, output_type=target)


@pytest.mark.parametrize("target", LINALG_FIRST)
@pytest.mark.parametrize(
    "dtype", [torch.half, pytest.param(torch.bfloat16, marks=pytest.mark.long)]
)
def test_whole_quotients_of_16_bit_floats(target, dtype):
    def model(x, y):
        found = [x.div(by, rounding_mode=mode) for by in (0.1, y) for mode in ("floor", "trunc")]
        return [*found, x // 0.1, x[0] // 0.1]

    x = torch.cat([torch.tensor([-3, 1000]), torch.linspace(-900, 900, 200)]).to(dtype)
    y = torch.cat([torch.tensor([0.1, 7]), torch.linspace(3, -2, 200)]).to(dtype)
    compiled = tms.compile(model, (x, y), output_type=target)
    torch.testing.assert_close(list(compiled(x, y)), model(x, y), rtol=0, atol=0)


@pytest.mark.long
@pytest.mark.parametrize("target", ["linalg-on-tensors", "tosa", "stablehlo"])
def test_the_divisors_of_the_least_integer(target):
    least = -(2**31)
    a, b = torch.tensor([[6, least, least, 0, least], [least, 2**30, 7, least, least]]).int()
    assert tms.compile(torch.gcd, (a, b), output_type=target)(a, b).abs().equal(a.gcd(b).abs())
