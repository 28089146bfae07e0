"""The report on PyTorch and ONNX models: places in the user's terms, and hints that work."""

import inspect
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from torch import nn

import torch_mlir_static as tms
from torch_mlir_static import cli

PAGE = Path(__file__).parents[3] / "docs" / "diagnosis.md"


def causes_of(model, *args, **options):
    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(model, args, **options)
    return caught.value.report.causes


def explain(capsys, *arguments):
    status = cli.main(["explain", *map(str, arguments), "--json"])
    return status, json.loads(capsys.readouterr().out)


class Positives(nn.Module):
    def forward(self, x):
        return torch.nonzero(x > 0)


class Outer(nn.Module):
    def __init__(self):
        super().__init__()
        self.heads = nn.ModuleList([Positives(), Positives()])

    def forward(self, x):
        return self.heads[0](x + 1) * 2, self.heads[1](x - 1)


def test_nonzero_names_its_line_and_module():
    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(Outer(), torch.randn(4, 3))
    line = inspect.getsourcelines(Positives.forward)[1] + 1
    assert f"{Path(__file__).name}:{line}" in str(caught.value)
    assert "return torch.nonzero(x > 0)" in str(caught.value)
    (cause,) = caught.value.report.causes
    assert (cause.kind, cause.op, cause.dim) == ("data-dependent", "aten.nonzero", 0)
    assert "depends on data" in cause.reason
    assert cause.origin.scope == "heads.0" and "heads.1" in cause.also_at[0]
    assert [step.op for step in cause.chain if step.is_cause] == ["aten.nonzero"]


class Head(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.body = body
        self.register_buffer("counts", torch.tensor([1, 0, 2, 1]))

    def forward(self, x, n):
        return self.body(self, x, n)


FOLLOWED = {
    "torch.where(mask, x, 0)": (
        lambda m, x, n: x[x > 0],
        lambda m, x, n: torch.where(x > 0, x, 0),
    ),
    "torch.where": (
        lambda m, x, n: x.masked_select(x > 0),
        lambda m, x, n: torch.where(x > 0, x, 0),
    ),
    "a buffer": (
        lambda m, x, n: torch.ones(n[0].item()),
        lambda m, x, n: torch.ones(m.counts[2].item()),
    ),
    "repeats in a buffer": (
        lambda m, x, n: x.repeat_interleave(n),
        lambda m, x, n: x.repeat_interleave(m.counts),
    ),
}


@pytest.mark.parametrize("advice", FOLLOWED)
def test_a_hint_for_data_works_when_followed(advice):
    before, after = map(Head, FOLLOWED[advice])
    args = torch.randn(4), torch.tensor([1, 0, 2, 1])
    (cause,) = causes_of(before, *args)
    assert cause.kind == "data-dependent" and advice in cause.hint
    assert "static=False" in cause.hint
    assert tms.compile(before, args, static=False).report.causes == (cause,)
    assert not tms.compile(after, args).report.causes


def follow(hints):
    """The flags and the Python arguments that `hints` name, with 4 for each size."""
    flags, options = [], {}
    for hint in hints:
        flag, argument = re.findall("`(.*?)`", re.sub(r"\bN\d*\b", "4", hint))
        flags += shlex.split(flag)
        for name, pins in eval(f"dict({argument})").items():
            options.setdefault(name, {}).update(pins)
    return flags, options


def onnx_file(tmp_path, text):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}')
    for index, node in enumerate(model.graph.node):
        node.name = f"n{index}"
    onnx.save(model, tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_hints_for_inputs_work_when_followed(tmp_path, capsys):
    path = onnx_file(
        tmp_path,
        """g (float[?, 3, ?] "it's x:0", float["rows in", 2] y, float["rows in", 2] z)
        => (float[?, 3, ?] a, float[?, 2] b) { a = Relu("it's x:0") b = Add(y, z) }""",
    )
    causes = causes_of(path)
    assert [cause.dim_name for cause in causes] == ["rows in", None, None]
    flags, options = follow(cause.hint for cause in causes)
    assert explain(capsys, path, *flags)[0] == 0
    assert not tms.compile(path, **options).report.causes


def test_hints_for_an_exported_program_work_when_followed():
    rows = torch.export.Dim("rows", min=2)
    program = torch.export.export(
        Head(lambda m, x, n: torch.cat([x, n])),
        (torch.ones(3), torch.ones(7)),
        dynamic_shapes=({0: rows}, {0: 2 * rows + 1}),
    )
    (cause,) = causes_of(program)
    assert "[13]" in str(tms.compile(program, **follow([cause.hint])[1]).module)


def test_an_onnx_shape_input_is_data_until_it_is_an_initializer(tmp_path):
    path = onnx_file(
        tmp_path, "g (float[6] x, int64[2] to) => (float[?, ?] y) { r = Reshape(x, to) y = Neg(r) }"
    )
    (cause,) = causes_of(path)
    assert (cause.kind, cause.op, cause.location) == ("data-dependent", "onnx.Reshape", "node 'n0'")
    assert "make input 'to' an initializer" in cause.hint
    model = onnx.load(path)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([2, 3]), "to"))
    assert not tms.compile(model).report.causes


def test_an_exporter_stack_trace_gives_the_python_line(tmp_path):
    torch.onnx.export(Outer().eval(), (torch.randn(4, 3),), tmp_path / "m.onnx", verbose=False)
    (cause,) = causes_of(tmp_path / "m.onnx")
    assert (cause.op, cause.source_line) == ("onnx.NonZero", "return torch.nonzero(x > 0)")
    assert cause.location.startswith("node ") and Path(__file__).name in cause.location


def test_onnx_causes_are_ranked(tmp_path):
    path = onnx_file(
        tmp_path,
        """g (float[6] x, float[6] y) => (int64[1, ?] a, int64[1, ?] d) {
        a = NonZero(x) b = NonZero(y) c = Neg(b) d = Abs(c) }""",
    )
    found = [(cause.op, cause.origin.scope) for cause in causes_of(path)]
    assert found == [("onnx.NonZero", "n1"), ("onnx.NonZero", "n0")]


@pytest.mark.parametrize(
    ("op", "result", "body"),
    [
        ("TopK", "float[?]", "y, i = TopK(x, k)"),
        ("Unique", "float[?]", "y = Unique(x)"),
        (
            "If",
            "float[?]",
            """y = If(c) <then_branch = t () => (float[6] a) { a = Neg(x) },
            else_branch = e () => (float[12] b) { b = Concat<axis=0>(x, x) }>""",
        ),
        (
            "Loop",
            "float[?, 6]",
            """z, y = Loop(n, c, x) <body = b (int64 i, bool d, float[6] v)
            => (bool e, float[6] w, float[6] s) { e = Identity(d) w = Neg(v) s = Abs(v) }>""",
        ),
    ],
    ids=["TopK", "Unique", "If", "Loop"],
)
def test_onnx_ops_whose_size_is_data(tmp_path, op, result, body):
    graph = f"g (float[6] x, int64[1] k, int64 n, bool c) => ({result} y) {{ {body} }}"
    found = [(c.kind, c.op, c.location) for c in causes_of(onnx_file(tmp_path, graph))]
    assert found == [("data-dependent", f"onnx.{op}", "node 'n0'")]


def test_bert_with_only_its_batch_pinned(zoo_onnx, capsys):
    status, report = explain(capsys, zoo_onnx("bert"), "--dim", "batch=1")
    (cause,) = report["causes"]
    assert (status, cause["kind"], cause["dim_name"]) == (1, "unpinned-input", "seq")
    assert cause["affected"] == report["dynamic_after"]
    assert (
        explain(capsys, zoo_onnx("bert"), "--dim", "batch=1", *follow([cause["hint"]])[0])[0] == 0
    )


@pytest.mark.hub
def test_piper_fits_on_a_screen_and_names_what_the_graph_holds():
    from huggingface_hub import hf_hub_download

    path = hf_hub_download(
        "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    )
    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(path, dims={"batch_size": 1, "phonemes": 50})
    assert len(str(caught.value).splitlines()) <= 40
    causes = caught.value.report.causes
    assert {cause.kind for cause in causes} == {"data-dependent"}
    # The audio is as long as the predicted durations add up to; each flow masks its spline.
    named = {place for cause in causes for place in (cause.location, *cause.also_at)}
    masks = [node.name for node in onnx.load(path).graph.node if node.op_type == "NonZero"]
    assert named == {f"node {name!r}" for name in ["/Range", *masks]}
    assert len(causes) == 4


def test_the_walk_through_prints_what_the_page_shows(tmp_path, monkeypatch, capsys):
    blocks = re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert [kind for kind, _ in blocks] == ["python", "console", "console", "diff", "console"]
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "model.py"
    for kind, text in blocks:
        if kind == "console":
            command, _, shown = text.partition("\n")
            cli.main(shlex.split(command)[2:])
            assert capsys.readouterr().out.replace(f"{tmp_path}/", "") == shown
            continue
        if kind == "diff":
            text = script.read_text().replace(*(line[1:] for line in text.splitlines()))
        script.write_text(text)
        subprocess.run([sys.executable, script], check=True)
