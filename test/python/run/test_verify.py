"""`verify`: its inputs, its comparison, and that it fails when it should."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

import torch_mlir_static as tms
from torch_mlir_static.run.comparison import compare, compare_quantized


def onnx_model(signature, body):
    header = '<ir_version: 10, opset_import: ["": 18]>'
    return onnx.parser.parse_model(f"{header} model {signature} {{ {body} }}")


def binary(op):
    return onnx_model("(float[2,3] a, float[3] b) => (float[2,3] y)", f"y = {op}(a, b)")


@pytest.fixture(scope="module")
def subtraction():
    return tms.compile(binary("Sub"), output_type="tosa")


A, B = np.ones((2, 3), np.float32), np.arange(3, dtype=np.float32)


def test_example_inputs_and_several_outputs():
    x = torch.randn(2, 3, dtype=torch.bfloat16)
    result = tms.compile(lambda x: (x.tanh(), x.argmax(1)), x).verify()
    assert result and result.compared
    assert result.shapes == ((2, 3), (2,))
    assert "matches the reference on the example inputs" in str(result)


def test_a_wrong_module_is_caught(subtraction):
    addition = tms.compile(binary("Add"), output_type="tosa")
    result = replace(subtraction, module=addition.module).verify([A, B])
    assert not result
    assert result.distance == 4
    assert "4 of 6 values differ; the worst, at [0, 2], is 3.0 instead of -1.0" in str(result)


def test_inputs_from_a_file_by_name_or_position(subtraction, tmp_path):
    np.savez(tmp_path / "named.npz", b=B, a=A)
    np.savez(tmp_path / "placed.npz", A, B)
    for name in ("named.npz", "placed.npz"):
        result = subtraction.verify(tmp_path / name, expected=A - B)
        assert result.ok and name in str(result)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"a": A}, "no value is given for the input 'b'"),
        ({"a": A, "b": B, "c": B}, "no input 'c'; the inputs are 'a', 'b'"),
        ([A, A], r"input 'b' must be float32\[3\], but is float32\[2,3\]"),
        ("missing.npz", "cannot read missing.npz"),
        (__file__, "is not a .npz file"),
    ],
)
def test_bad_inputs(subtraction, inputs, message):
    with pytest.raises(tms.InputError, match=message):
        subtraction.verify(inputs)


def test_a_file_of_pickles_is_refused(subtraction, tmp_path):
    np.savez(tmp_path / "objects.npz", a=np.array([{}]), b=B)
    with pytest.raises(tms.InputError, match=r"cannot read .*objects\.npz"):
        subtraction.verify(tmp_path / "objects.npz")


def test_seeded_inputs_suit_the_model():
    """Ids must be below 10, token types 0, and the floats positive."""
    compiled = tms.compile(
        onnx_model(
            "(int64[n] ids, int64[n] token_type_ids, int64[n] mask, float[n] x) => (float[n] y)",
            """words = Constant<value_floats = [0.,1.,2.,3.,4.,5.,6.,7.,8.,9.]>()
            types = Constant<value_floats = [0.5]>()
            a = Gather(words, ids)  b = Gather(types, token_type_ids)
            c = Cast<to = 1>(mask)  d = Log(x)  y = Sum(a, b, c, d)""",
        ),
        static=False,
    )
    seen = []

    def reference(inputs):
        seen.append(inputs)
        return compiled.source.reference(inputs)

    entries = [replace(compiled.source.main, reference=reference)]
    result = replace(compiled, source=replace(compiled.source, entries=entries)).verify()
    assert result.ok, result
    ids, types, mask, x = seen[-1]
    assert len(set(ids)) > 2 and ids.max() < 10 and not types.any() and (x > 0).all()
    assert mask.tolist() == [1] * 6 + [0] * 2


IR = """
func.func @main(%x: !torch.vtensor<[3],f32>, %on: !torch.bool) -> !torch.vtensor<[3],f32> {
  torch.runtime.assert %on, "it must be on"
  %y = torch.aten.neg %x : !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
  return %y : !torch.vtensor<[3],f32>
}"""


def test_ir_has_no_reference(tmp_path):
    (tmp_path / "model.mlir").write_text(IR)
    compiled = tms.compile(tmp_path / "model.mlir", runtime_asserts=True)
    result = compiled.verify([B, True])
    assert (result.ok, result.compared, result.distance) == (True, False, None)
    assert "values were not compared" in str(result)
    assert not compiled.verify([B, True], expected=B)
    failed = compiled.verify([B, False])
    assert not failed and "it must be on" in str(failed)


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    ("actual", "expected", "ok"),
    [
        (floats(1000.01, 0.001), floats(1000, 0), True),
        (floats(1.01, 2), floats(1, 2), False),
        (floats(1e-4, 3e-4), floats(1e-4, 2e-4), False),
        (floats(-3e38, 0.5), floats(-3e38, 0.4), False),
        (floats(np.nan, np.inf, 1), floats(np.nan, np.inf, 1), True),
        (floats(np.nan, 1), floats(0, 1), False),
        (floats(0, 1), floats(np.nan, 1), False),
        (floats(np.inf), floats(-np.inf), False),
        (floats(1, 1), floats(1), False),
        (np.array([1.0]), floats(1), False),
        (np.float16([1.004]), np.float16([1]), True),
        (np.array([2**60 + 1]), np.array([2**60]), False),
        (np.array([True]), np.array([False]), False),
        (np.int8([-56]), np.uint8([200]), True),
    ],
)
def test_comparison(actual, expected, ok):
    assert compare(actual, expected).ok is ok


def test_a_match_that_says_little_says_so():
    assert "too near zero" in str(compare(floats(2e-7), floats(-1e-7)))
    assert "only NaN" in str(compare(floats(np.nan), floats(np.nan)))
    assert not compare(floats(2e-7), floats(-1e-7), atol=0).ok


def test_a_loose_match_says_so_and_a_fault_still_fails():
    def quantizing(factor):
        body = f"""q, s, z = DynamicQuantizeLinear(x)  d = DequantizeLinear(q, s, z)
                   k = Constant<value_float = {factor}>()  y = Mul(d, k)"""
        return tms.compile(onnx_model("(float[64] x) => (float[64] y)", body))

    right = quantizing(1.0)
    near = replace(right, module=quantizing(1.005).module).verify()
    assert near and str(near).startswith("verified loosely")
    assert not replace(right, module=quantizing(1.05).module).verify()


def test_quantized_comparison_allows_flips_and_no_more():
    expected = np.linspace(-1, 1, 200, dtype=np.float32)
    flipped = expected + np.float32(0.01) * (np.arange(200) % 50 == 0)
    assert not compare(flipped, expected).ok
    assert compare_quantized(flipped, expected, 1).ok
    assert not compare_quantized(expected + np.float32(0.01), expected, 1).ok
    assert not compare_quantized(expected[::-1], expected, 1000).ok
