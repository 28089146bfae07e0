"""The causes that the report finds in IR."""

import json
import pickle
import re
from html.parser import HTMLParser

import pytest

import torch_mlir_static as tms
from torch_mlir_static import cli
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.report import Cause, Kind, Report, Step, text

CONSTANTS = (
    "%none = torch.constant.none "
    "%true = torch.constant.bool true "
    "%c0 = torch.constant.int 0 %c1 = torch.constant.int 1 %c2 = torch.constant.int 2"
)


def ones(size):
    """Two lines that make `%ones`, a vector of length `size`."""
    return f"""%sizes = torch.prim.ListConstruct {size} : (int) -> !torch.list<int>
    %ones = torch.aten.ones %sizes, %none, %none, %none, %none : !torch.list<int>, none, none, \
none, none -> <?,f32>"""


@pytest.fixture
def write(tmp_path):
    """Writes `@main`, whose body starts on line 2. `<2,?,f32>` is short for a tensor type."""

    def write(arguments, body, result="%ones : <?,f32>"):
        type = result.partition(" : ")[2]
        source = f"func.func @main({arguments}) -> ({type}) {{ {CONSTANTS}\n{body}\n"
        source += f"return {result}\n}}"
        source = re.sub(r"(?<!\w)<(?:([\d?,]*),)?(\w+)>", r"!torch.vtensor<[\1],\2>", source)
        source = re.sub(r"(?<=[ (])(int|bool|none)(?=[,)\n]| ->)", r"!torch.\1", source)
        path = tmp_path / "m.mlir"
        path.write_text(source)
        return path

    return write


def causes(path, **options):
    found = tms.compile(path, static=False, **options).report.causes
    return [(cause.kind, cause.op, cause.origin.line, cause.affected) for cause in found]


def test_a_size_is_followed_through_scalars_tensors_and_lists(write):
    path = write(
        "%x: <?,?,f32>",
        f"""%n = torch.aten.size.int %x, %c1 : <?,?,f32>, int -> int
        %t = torch.prim.NumToTensor.Scalar %n : int -> <si64>
        %u = torch.aten.floor_divide.Scalar %t, %c2 : <si64>, int -> <si64>
        %m = torch.aten.Int.Tensor %u : <si64> -> int
        {ones("%m")}
        %y = torch.aten.add.Tensor %ones, %ones, %c1 : <?,f32>, <?,f32>, int -> <?,f32>""",
        "%y : <?,f32>",
    )
    most, least = tms.compile(path, static=False).report.causes
    assert (most.kind, most.dim, least.dim, least.affected) == ("unpinned-input", 1, 0, 1)
    assert most.affected > 2
    assert [step.op for step in most.chain[:2]] == ["x", "aten.size.int"]


def test_an_input_that_is_only_returned_is_a_cause(write):
    path = write("%x: <?,f32>", "", "%x : <?,f32>")
    assert causes(path) == [("unpinned-input", "input", 1, 1)]


def test_a_size_read_from_data(write):
    path = write("%n: <si64>", f"%m = torch.aten.item %n : <si64> -> int\n{ones('%m')}")
    (cause,) = tms.compile(path, static=False).report.causes
    assert (cause.kind, cause.op, cause.location) == ("data-dependent", "aten.item", f"{path}:2")
    assert "contents of input 'n'" in cause.reason
    assert cause.source_line.startswith("%m = torch.aten.item")


def test_data_that_sizes_nothing_is_no_cause(write):
    body = """%m = torch.aten.item %n : <si64> -> int
    %y = torch.aten.mul.Scalar %x, %m : <?,f32>, int -> <?,f32>"""
    path = write("%x: <?,f32>, %n: <si64>", body, "%y : <?,f32>")
    assert causes(path) == [("unpinned-input", "input", 1, 2)]


def test_a_size_with_two_roots_has_both(write):
    body = f"""%m = torch.aten.item %n : <si64> -> int
    %k = torch.aten.size.int %x, %c0 : <?,f32>, int -> int
    %s = torch.aten.add.int %m, %k : int, int -> int
    {ones("%s")}"""
    found = causes(write("%x: <?,f32>, %n: <si64>", body))
    assert [cause[:3] for cause in found] == [
        ("unpinned-input", "input", 1),
        ("data-dependent", "aten.item", 2),
    ]


def test_nonzero_is_named_though_it_decomposes(write):
    body = "%y = torch.aten.nonzero %x : <8,f32> -> <?,1,si64>"
    found = causes(write("%x: <8,f32>", body, "%y : <?,1,si64>"))
    assert [cause[:3] for cause in found] == [("data-dependent", "aten.nonzero", 2)]


def test_a_scalar_input_as_a_size(write):
    assert [cause[:2] for cause in causes(write("%n: int", ones("%n")))] == [
        ("data-dependent", "input")
    ]


@pytest.mark.parametrize(
    ("type", "expected"), [("<?,f32>", [("unsupported-op", "my.op", 2, 2)]), ("<4,f32>", [])]
)
def test_an_op_without_a_rule_is_a_cause_until_it_has_a_static_type(write, type, expected):
    body = f"""%y = torch.operator "my.op"(%x) : (<4,f32>) -> {type}
    %z = torch.aten.relu %y : {type} -> <?,f32>"""
    assert causes(write("%x: <4,f32>", body, "%z : <?,f32>")) == expected


def test_a_constant_too_large_to_evaluate_is_no_data(write):
    body = f"""%count = torch.constant.int 100000
    %all = torch.aten.arange %count, %none, %none, %none, %none : int, none, none, none, none \
-> <100000,si64>
    %last = torch.aten.max %all : <100000,si64> -> <si64>
    %m = torch.aten.item %last : <si64> -> int
    {ones("%m")}"""
    (cause,) = tms.compile(write("", body), static=False).report.causes
    assert (cause.kind, cause.origin.line) == ("unsupported-op", 3)
    assert "constants alone" in cause.reason


BRANCHES = """%b = torch.aten.Bool.Tensor %flag : <i1> -> bool
%y = torch.prim.If %b -> (<?,f32>) {
  %a = torch.tensor_static_info_cast %p : <2,f32> to <?,f32>
  torch.prim.If.yield %a : <?,f32>
} else {
  %a = torch.tensor_static_info_cast %q : <3,f32> to <?,f32>
  torch.prim.If.yield %a : <?,f32>
}"""


def test_branches_of_different_shapes_blame_the_condition(write):
    path = write("%flag: <i1>, %p: <2,f32>, %q: <3,f32>", BRANCHES, "%y : <?,f32>")
    (cause,) = tms.compile(path, static=False).report.causes
    assert (cause.kind, cause.origin.line) == ("data-dependent", 2)
    assert "branches" in cause.reason
    assert cause.affected == tms.compile(path, static=False).report.dynamic_after


def loop(step):
    return f"""%start = torch.tensor_static_info_cast %x : <4,f32> to <?,f32>
    %count = torch.constant.int 1000000 %y = torch.prim.Loop %count, %true, init(%start) {{
    ^bb0(%i: int, %v: <?,f32>):
      {step}
      torch.prim.Loop.condition %true, iter(%next : <?,f32>)
    }} : (int, bool, <?,f32>) -> <?,f32>"""


def test_a_loop_that_grows_a_tensor_and_is_too_long_to_unroll(write):
    step = """%l = torch.prim.ListConstruct %v, %v : (<?,f32>, <?,f32>) -> !torch.list<vtensor>
      %next = torch.aten.cat %l, %c0 : !torch.list<vtensor>, int -> <?,f32>"""
    found = causes(write("%x: <4,f32>", loop(step), "%y : <?,f32>"))
    assert [cause[:3] for cause in found] == [("unsupported-op", "prim.Loop", 3)]


def test_a_cause_inside_a_loop_explains_what_the_loop_carries(write):
    step = """%m = torch.aten.item %n : <si64> -> int
      %next = torch.aten.slice.Tensor %v, %c0, %c0, %m, %c1 : <?,f32>, int, int, int, int -> <?,f32>
    """
    found = causes(write("%x: <4,f32>, %n: <si64>", loop(step), "%y : <?,f32>"))
    assert [cause[:3] for cause in found] == [("data-dependent", "aten.item", 5)]


@pytest.mark.parametrize("output_type", ["torch", "tosa"])
def test_a_certain_division_by_zero_is_a_cause_without_any_dynamic_value(write, output_type):
    path = write("", "%q = torch.aten.floordiv.int %c2, %c0 : int, int -> int", "%q : int")
    with pytest.raises(tms.DynamicShapeError, match=r"(?i)zero") as caught:
        tms.compile(path, output_type=output_type)
    (cause,) = caught.value.report.causes
    assert (cause.kind, cause.op, cause.origin.line) == ("always-raises", "aten.floordiv.int", 2)


def test_what_follows_a_raising_op_is_no_further_cause(write):
    path = write("", f"%q = torch.aten.floordiv.int %c2, %c0 : int, int -> int\n{ones('%q')}")
    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(path)
    assert [cause.kind for cause in caught.value.report.causes] == ["always-raises"]


def test_the_error_survives_pickling(write):
    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(write("%x: <?,f32>", "", "%x : <?,f32>"))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert copy.report == caught.value.report
    assert str(copy) == str(caught.value.report)


def test_folded_shows_the_arithmetic(write, capsys):
    body = f"""%n = torch.aten.size.int %x, %c1 : <?,?,f32>, int -> int
    %t = torch.prim.NumToTensor.Scalar %n : int -> <si64>
    %past = torch.vtensor.literal(dense<0> : tensor<si64>) : <si64>
    %u = torch.aten.add.Tensor %t, %past, %c1 : <si64>, <si64>, int -> <si64>
    %m = torch.aten.Int.Tensor %u : <si64> -> int
    {ones("%m")}"""
    path = write("%x: <?,?,f32>", body)
    assert cli.main(["explain", str(path), "--input-shape", "x:1,128", "--folded", "--json"]) == 0
    (fold,) = json.loads(capsys.readouterr().out)["folded"]
    assert (fold["op"], fold["value"], fold["line"]) == ("aten.ones", "[128]", 8)
    assert fold["reason"] == "128 + 0 = 128"


def test_folded_shows_a_cast_that_changes_the_value(write, capsys):
    body = f"""%n = torch.aten.size.int %x, %c0 : <7,f32>, int -> int
    %half = torch.aten.div.int %n, %c2 : int, int -> !torch.float
    %m = torch.aten.Int.float %half : !torch.float -> int
    {ones("%m")}"""
    cli.main(["explain", str(write("%x: <7,f32>", body)), "--folded"])
    assert "aten.ones is [3] because cast(7 / 2) = 3" in capsys.readouterr().out


HOSTILE = '</title><script>alert("&amp;")</script>\x1b[2J'


def hostile_report():
    step = Step(HOSTILE, HOSTILE, HOSTILE)
    words = [HOSTILE] * 4
    origin = Origin(HOSTILE, HOSTILE, HOSTILE, 1)
    cause = Cause(
        Kind.DATA_DEPENDENT, *words, 1, 0, None, origin, HOSTILE, (step, step), (HOSTILE,)
    )
    return Report((cause,), 1, 1)


def test_names_stay_text_in_the_page():
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(hostile_report().to_html(HOSTILE))
    assert "script" not in dict(tags) and "svg" in dict(tags)
    assert not any({"src", "href"} & set(attributes) for _, attributes in tags)
    assert texts.count(HOSTILE.replace("\x1b", "\\x1b")) >= 8


def test_names_cannot_steer_a_terminal():
    assert "\x1b" not in str(hostile_report())
    assert "\x1b[2J" not in text.render(hostile_report(), colour=True)


def test_many_causes_fit_on_a_screen_and_all_shows_each():
    many = [
        Cause(Kind.UNSUPPORTED_OP, f"my.op{n}", f"m.py:{n}", "no rule", "avoid it", 100 - n)
        for n in range(60)
    ]
    report = Report(tuple(many), 100, 100)
    assert len(str(report).splitlines()) <= 45
    assert "60 root causes" in str(report)
    assert text.render(report, full=True).count("error[unsupported-op]") == 60
