"""`tosa-1.0` on Arm's reference model, which fails on any op outside its domain or level."""

import re

import consumers
import numpy as np
import pytest
import torch
from op_programs import PROGRAMS, Program, expressions

import torch_mlir_static as tms

EDGES = {
    "powers": """
        special**2; special**3; special**-2; special**0.5; special**-0.5; special**1.5
        special**-1.5
        special**0; special**101; special[:, None] ** special; f[:, None] ** g.round().clamp(-3, 3)
        2**special; 0**special; 1**special; (-2) ** special; special.sqrt(); special.rsqrt()
        special.log(); special.exp2(); special.reciprocal(); (-special).rsqrt(); (-special) ** -3
        torch.where(m > 0, m**0.3, m); F.gelu(m * 3, approximate="tanh"); m.norm(3); (m * 0).norm()
        (torch.arange(3000) + one).square().float().sqrt().floor(); 1 / special.sqrt()
        torch.where(special > 0, special.log2(), 0); F.mse_loss(m, m2); h**2; h.abs() ** 0.5
    """,
    "integers": """
        torch.where(j.abs() < 8, i << j.abs(), 0); i >> (j.abs() * 9); i32 << j.int()
        i32 >> j.int()
        i8 << j.to(torch.int8); u8 >> j.to(torch.uint8); i32 * 1103515245 + 2000000000
        i32 * 1103515245 - i32 * 77777777; (i32 << 31).abs(); (i32 << 31) // j.int().abs()
        torch.where(special.abs() < 9, special.long(), 0); i8 + i8; i16 - i16.flip(0); i8.abs()
        p * q
        p + q; i.view(3, 4).argmax(1); (i * 100).argmin(); j[:7].prod(); i.view(3, 4) @ j.view(4, 3)
        p[rows]; torch.cat([i16, i16]); f.bool(); p.half(); p.view(3, 4).amax(1); m.clamp(1, -1)
        i.masked_fill(p, torch.iinfo(torch.int64).min).amax(); i.clamp(max=2**40); i < 2**40
    """,
    "moments": """
        F.layer_norm((x4 * 8).round() / 8 + 1e4, (7, 6)); (m + 1e4).var(1); (m + 1e3).std()
        torch.var_mean(m + 1e4, 0, correction=0)[1]; m.var(1, keepdim=True); m[:1].var(0); h.var(1)
        F.group_norm(x4, 2, v[:4], v[3:]); F.instance_norm(x3, weight=v[:4], bias=v[3:])
        F.batch_norm(x4, None, None, training=True); (W(3, 50001) + s * 100).var(1)
    """,
    "sorts": """
        (W(3, 37) * s).round().sort(stable=True)[1]; special.repeat(3).sort(stable=True)[1]
        special.repeat(3).sort(descending=True, stable=True)[1]; (W(2100) * s).topk(3)[1]
        (W(2, 1500) * s * 9).long().sort(descending=True, stable=True)[1]
        special.repeat(300).sort(stable=True)[1]
        special.repeat(300).sort(descending=True, stable=True)[1]
        W(3000, 2).index_put(((W(1500) * s * 99).long(),), s)
        W(3000, 2).index_add(0, (W(1500) * s * 99).long().abs(), W(1500, 2))
    """,
    "ranks": """
        x5.view(2, 2, 5, 2, 2, 2, 3).permute(6, 4, 2, 0, 5, 3, 1).reshape(-1)
        x5.view(2, 2, 5, 2, 2, 2, 3).permute(0, 1, 4, 5, 2, 3, 6).reshape(20, -1)
        (x5.view(2, 2, 5, 2, 2, 2, 3) * W(2, 1, 5, 1, 2, 1, 3)).sum((2, 5)).exp()
        (x5.view(2, 2, 5, 2, 2, 2, 3, 1) + W(3, 4)).relu()[:, 1:, 1:4].flip(2).flatten()
        F.pad(x5.view(2, 2, 5, 2, 2, 2, 3), (1, 2, 0, 1)).tile(2).argmax(2).flatten()
        torch.stack([x5.view(4, 5, 2, 2, 2, 3), x5.view(4, 5, 2, 2, 2, 3).sin()], 3).flatten(2)
        torch.cat(list(map(m.add, range(130)))); F.pixel_shuffle(x5.view(1, 1, 5, 4, 4, 6), 2)
    """,
    "windows": """
        F.avg_pool1d(W(1, 2, 18000) + s, 9000); F.max_pool1d(W(1, 2, 18000) + s, 9000, 4000)
        F.adaptive_avg_pool1d(W(1, 2, 16000) + s, 1); F.max_pool1d(W(1, 2, 18000) + s, 2, 8500)
        F.conv1d(W(1, 2, 9005) * s, W(3, 2, 9000) / 90, v[:3])
        F.conv1d(W(1, 2, 18005) * s, W(3, 2, 3), stride=9000)
        F.conv1d(W(1, 2, 10005) * s, W(2, 1, 3), dilation=5000, groups=2)
        F.conv1d(x3, W(1, 4, 3), padding=9000)
        F.conv_transpose1d(x3[..., :2], W(4, 1, 2), stride=9000)
        F.conv2d(x4.double(), W(2, 4, 3, 3).double())
        F.interpolate(x4[:1, :1, :2, :2], scale_factor=300, mode="bilinear")
    """,
}
TOLERANCES = {"float16": 3e-3, "float32": 2e-5, "float64": 2e-5}


def wrong_ones(texts, folder, tolerance=None):
    program = Program(*texts)
    compiled = tms.compile(program, program.inputs, output_type="tosa-1.0")
    compiled.save(path := folder / "model.tosa")
    inputs = consumers.as_ports(program.inputs, compiled.inputs)
    outputs = consumers.reference_model(path, inputs, compiled.outputs)
    wrong = []
    for text, actual, expected in zip(texts, outputs, program(*program.inputs), strict=True):
        allowed = tolerance or TOLERANCES.get(expected.numpy().dtype.name, 0)
        wanted = expected.numpy().astype(actual.dtype)
        if actual.shape != wanted.shape or not np.allclose(actual, wanted, allowed, allowed, True):
            wrong.append(text)
    return wrong


@pytest.mark.parametrize("family", EDGES)
def test_the_edges_of_domains_and_of_the_level(family, tmp_path):
    texts = [text.strip() for text in re.split("[;\n]", EDGES[family]) if text.strip()]
    assert not wrong_ones(texts, tmp_path, 2e-3 if family == "moments" else None)


@pytest.mark.parametrize(
    "family",
    [pytest.param(f, marks=[pytest.mark.long] * (n % 3 > 0)) for n, f in enumerate(PROGRAMS)],
)
def test_each_family_of_ops(family, tmp_path):
    needs_more = r"\bbig\b|2\*\*(3[1-9]|[4-6]\d)|bfloat16"
    texts = [text for text in expressions(family, "tosa") if not re.search(needs_more, text)]
    assert not wrong_ones(texts, tmp_path)


def test_a_large_mean_costs_a_norm_no_accuracy(tmp_path):
    """Eager's own f32 result is less accurate here, so the expected one is eager's in f64."""
    x = torch.randn(4, 768, generator=torch.Generator().manual_seed(0)) + 1e5
    compiled = tms.compile(torch.nn.LayerNorm(768), (x,), output_type="tosa-1.0")
    expected = torch.nn.functional.layer_norm(x.double(), (768,))
    np.testing.assert_allclose(compiled(x).detach(), expected, atol=1e-4)


def compile_1_0(function, *args, suffixes=""):
    return tms.compile(function, args, output_type=f"tosa-1.0{suffixes}")


def test_ports_are_narrowed_and_the_guards_say_so():
    ids, scale = torch.tensor([1, 2]), torch.ones(2, dtype=torch.float64)
    compiled = compile_1_0(lambda ids, scale: (ids + 1, scale * 2), ids, scale)
    assert [port.dtype for port in (*compiled.inputs, *compiled.outputs)] == [
        "int32",
        "float32",
    ] * 2
    assert compiled.guards.check(ids, scale).ok
    assert "int32" in str(compiled.guards.check(ids + 2**31, scale))
    assert [guard.kind for guard in compiled.guards.unchecked] == ["narrowing"] * 2
    assert compiled.verify(engine="tosa-reference")


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda x: x + 2**40, torch.tensor([1])),
        (lambda x: x * 6364136223846793005, torch.tensor([1])),
        (lambda x: x.clamp(min=2**40), torch.tensor([1])),
        (lambda x: torch.where(x > 0, x, 2**40), torch.tensor([1])),
        (lambda x: x * 1e60, torch.ones(1, dtype=torch.float64)),
    ],
)
def test_a_constant_that_does_not_fit_is_refused_with_its_line(function, x):
    place = f"{__file__}:{function.__code__.co_firstlineno}"
    with pytest.raises(tms.LoweringError, match=rf"{re.escape(place)}.*does not fit"):
        compile_1_0(function, x)


@pytest.mark.parametrize(
    ("suffixes", "x", "words"),
    [
        ("", torch.ones(2, dtype=torch.bfloat16), r"aten\.tanh at .*:\d+.*\+bf16"),
        ("+int", torch.ones(2), r"aten\.tanh at .*:\d+"),
        ("", torch.ones([1] * 7), "MAX_RANK"),
    ],
)
def test_what_cannot_conform_names_the_op_the_line_and_the_rule(suffixes, x, words):
    with pytest.raises(tms.LoweringError, match=words):
        compile_1_0(lambda x: x.tanh(), x, suffixes=suffixes)


@pytest.mark.parametrize(
    ("spelled", "name"),
    [
        ("TOSA-1.0+FP+BF16", "tosa-1.0+fp+bf16"),
        ("tosa-1.0.0+bf16+int+fp", "tosa-1.0+bf16"),
        (" Tosa-1.0+bf16+8K ", "tosa-1.0+bf16"),
    ],
)
def test_spellings(spelled, name):
    x = torch.ones(2, dtype=torch.bfloat16)
    assert tms.compile(torch.tanh, (x,), output_type=spelled).output_type == name


@pytest.mark.parametrize(
    ("spelled", "words"),
    [
        ("tosa-0.80", "tosa-1.0"),
        ("tosa+fp", r"tosa-1\.0\+fp"),
        ("tosa-1.0+u55", r"unknown suffix \+u55"),
        ("tosa-1.0+fp+int16", r"\+int16 needs \+int"),
    ],
)
def test_a_wrong_spelling_is_named(spelled, words):
    with pytest.raises(tms.InputError, match=words):
        tms.compile(torch.tanh, (torch.ones(2),), output_type=spelled)


def test_an_input_or_a_constant_or_one_value_twice_as_outputs():
    compiled = compile_1_0(lambda x, unused: (x, (y := x + 1), y, torch.ones(2)), *torch.ones(2, 3))
    assert compiled.verify(engine="tosa-reference")


def test_unversioned_tosa_keeps_64_bits_in_iree(tmp_path):
    texts = ["big.float()", "i.float()", "(f * 2**33).long()", "f.long()", "big.to(torch.int8)"]
    texts += ["big.argmax()", "big.view(3, 4) @ j.view(4, 3)", "big >> j.abs() * 2", "i8.long()"]
    program = Program(*texts)
    tms.compile(program, program.inputs, output_type="tosa").save(path := tmp_path / "model.mlir")
    outputs = consumers.iree(path, [x.numpy() for x in program.inputs])
    for actual, expected in zip(outputs, program(*program.inputs), strict=True):
        np.testing.assert_array_equal(actual, expected.numpy(), strict=True)
