"""The opt driver against the stock binary, on IR that both canonicalize alike."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from torch_mlir_static.support.pipelines import PipelineSyntaxError, Step, parse_options, parse_step
from torch_mlir_static_opt import bindir, stock_binary

DRIVER = [sys.executable, "-m", "torch_mlir_static_opt"]

PLAIN = """\
func.func @first(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %unused = torch.constant.int 3
  %w = torch.vtensor.literal(dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>) : !torch.vtensor<[4],f32>
  %0 = torch.aten.mul.Tensor %x, %w
      : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32> -> !torch.vtensor<[4],f32> loc("product")
  return %0 : !torch.vtensor<[4],f32>
}
func.func @second(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
  %0 = torch.aten.tanh %x : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>
  return %0 : !torch.vtensor<[2],f32>
}
"""
INVALID = "func.func @invalid(%x: f32) -> i32 {\n\treturn %x : f32\n}\n"
UNLOWERABLE = """\
func.func @unlowerable(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
  ABOVE
  %0 = torch.operator "mine"(%x) : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> LOCATION
  return %0 : !torch.vtensor<[2],f32>
}
"""
OTHER_DIALECTS = [
    "%0 = stablehlo.abs %x : tensor<2xf32>",
    "%0 = chlo.erf %x : tensor<2xf32> -> tensor<2xf32>",
    "%0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>",
    "%0 = linalg.copy ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>",
    """%t = torch_c.from_builtin_tensor %x : tensor<2xf32> -> !torch.vtensor<[2],f32>
    %u = torch.aten.tanh %t : !torch.vtensor<[2],f32> -> !torch.vtensor<[2],f32>
    %0 = torch_c.to_builtin_tensor %u : !torch.vtensor<[2],f32> -> tensor<2xf32>""",
    """%0 = tm_tensor.sort dimension(0) outs(%x : tensor<2xf32>) {
    ^bb0(%a: f32, %b: f32):
      %less = arith.cmpf olt, %a, %b : f32
      tm_tensor.yield %less : i1
    } -> tensor<2xf32>""",
]
TO_TOSA = "--torch-backend-to-tosa-backend-pipeline"


def unlowerable(above="", location=""):
    return UNLOWERABLE.replace("ABOVE", above).replace("LOCATION", location)


def chunks(*parts, marker="// -----"):
    return f"\n{marker}\n".join(parts)


def around(body):
    return (
        f"func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {{\n{body}\nreturn %0 : tensor<2xf32>}}"
    )


def call(tool, *arguments, stdin=b"", **options):
    done = subprocess.run(
        [*tool, *arguments], input=stdin, capture_output=True, timeout=120, **options
    )
    return done.returncode, done.stdout.decode("latin-1"), done.stderr.decode()


@pytest.fixture
def same(tmp_path):
    """Asserts that both tools give the same status, stdout and stderr, and gives these."""

    def check(text, *arguments, by_stdin=False):
        data = text if isinstance(text, bytes) else text.encode()
        (tmp_path / "in.mlir").write_bytes(data)
        arguments = (
            [*arguments, "--mlir-disable-threading"] if "-all" in str(arguments) else arguments
        )
        stock, ours = (
            call(tool, *arguments, *([] if by_stdin else ["in.mlir"]), stdin=data, cwd=tmp_path)
            for tool in ([stock_binary()], DRIVER)
        )
        assert ours == stock
        return ours

    return check


@pytest.mark.parametrize(
    "arguments",
    [
        "--cse",
        "--version --canonicalize",
        "--inline=default-pipeline=canonicalize",
        "-canonicalize",
        "--cse --canonicalize --symbol-dce --canonicalize=top-down=false",
        "--convert-torch-to-linalg --canonicalize --mlir-print-local-scope",
        "--convert-torch-to-stablehlo --canonicalize --cse",
        f"--canonicalize {TO_TOSA}",
        "-p builtin.module(func.func(cse,canonicalize{max-iterations=3}),symbol-dce)",
        "--pass-pipeline=any(any(canonicalize))",
        "--pass-pipeline builtin.module(builtin.module(canonicalize))",
        "--canonicalize --mlir-print-debuginfo",
        "--canonicalize --mlir-print-debuginfo --mlir-pretty-debuginfo --mlir-print-local-scope",
        "--canonicalize --mlir-print-op-generic --mlir-elide-elementsattrs-if-larger 2",
        "--canonicalize --mlir-print-op-generic=false --mlir-use-nameloc-as-prefix",
        "--canonicalize --mlir-print-value-users --mlir-print-unique-ssa-ids",
        "--canonicalize --mlir-pass-statistics",
        "--canonicalize --emit-bytecode",
        "--canonicalize --emit-bytecode --emit-bytecode-version=5",
        "--canonicalize --cse --mlir-print-ir-after-all --mlir-print-ir-before-all",
        "--canonicalize --canonicalize --mlir-print-ir-after-all --mlir-print-ir-after-change",
        "--canonicalize --cse --symbol-dce --mlir-print-ir-after=cse",
        "-p builtin.module(func.func(canonicalize,cse)) --mlir-print-ir-after-all",
        "-p any(func.func(canonicalize)) --mlir-print-ir-after-all --mlir-print-ir-module-scope",
        "--canonicalize --convert-torch-to-tosa --dump-pass-pipeline",
    ],
)
def test_a_good_command_is_as_in_stock(same, arguments):
    status, output, _ = same(PLAIN, *arguments.split())
    assert status == 0
    assert output


@pytest.mark.parametrize(
    "arguments",
    [
        "--canonicalize --no-such-flag",
        "--canonicalize --tosa-to-linalg",
        "--canonicalize=no-such-option=1",
        "--canonicalize --cse=no-such-option=1",
        "--canonicalize --mlir-elide-elementsattrs-if-larger=many",
        "--canonicalize --verify-diagnostics=some",
        "--canonicalize second-input.mlir",
        "--canonicalize -p builtin.module(cse)",
        "-p builtin.module(canonicalize",
        "-p builtin.module(canonicalize,no-such-pass)",
        "-p builtin.module(canonicalize,convert-torch-to-tosa)",
        "-p canonicalize",
        "-p func.func(canonicalize)",
    ],
)
def test_a_bad_command_is_refused_in_stocks_words(same, arguments):
    status, _, errors = same(PLAIN, *arguments.split())
    assert status == 1
    assert errors


def test_a_missing_input_is_refused_in_stocks_words(same):
    assert same("", "--canonicalize", "absent.mlir", by_stdin=True)[0] == 1


def test_empty_input(same):
    assert same("", "--canonicalize")[0] == 0
    assert same("", "--canonicalize", "--split-input-file") == (0, "", "")
    assert same(chunks(PLAIN, ""), "--canonicalize", "--split-input-file")[0] == 0


@pytest.mark.parametrize("by_stdin", [False, True])
def test_chunks_fail_alone_and_report_in_order(same, by_stdin):
    text = chunks(PLAIN, unlowerable(), INVALID, "", unlowerable(), PLAIN)
    status, output, errors = same(
        text, "--split-input-file", "--canonicalize", TO_TOSA, by_stdin=by_stdin
    )
    assert (status, output.count("tosa.mul"), errors.count("error:")) == (1, 2, 3)


def test_split_markers(same):
    text = chunks(PLAIN, PLAIN, marker="// cut")
    flags = "--split-input-file=// cut", "--output-split-marker=// joint", "--canonicalize"
    assert "// joint" in same(text, *flags)[1]


@pytest.mark.parametrize(
    "location",
    [
        "loc(unknown)",
        'loc("a name")',
        'loc("elsewhere.py":3:4)',
        'loc("scope"("in.mlir":1:11))',
        'loc(callsite("in.mlir":1:1 at callsite("in.mlir":4:3 at "top")))',
    ],
)
def test_locations_in_diagnostics(same, location):
    assert same(unlowerable(location=location), "--canonicalize", TO_TOSA)[0] == 1


def test_diagnostics_without_the_op(same):
    flag = "--mlir-print-op-on-diagnostic=false"
    assert "note:" not in same(unlowerable(), "--canonicalize", TO_TOSA, flag)[2]


@pytest.mark.parametrize(
    ("comment", "status"),
    [
        ("// expected-error @+1 {{failed to legalize}}", 0),
        ("// expected-error@below {{'torch.operator'}}", 0),
        ("// expected-error-re @below {{failed {{t.}} legalize}}", 0),
        ("// expected-error @+1 {{some other words}}", 1),
        ("// expected-error @above {{failed to legalize}}", 1),
        ("// expected-warning @+1 {{failed to legalize}}", 1),
        ("", 1),
    ],
)
def test_verify_diagnostics(same, comment, status):
    parse_error = INVALID.replace("f32\n}", "f32 // expected-error {{doesn't match}}\n}")
    text = chunks(parse_error, unlowerable(comment), PLAIN)
    flags = "--split-input-file", "--verify-diagnostics", "--canonicalize", TO_TOSA
    assert same(text, *flags)[0] == status


def test_verify_only_expected_diagnostics(same):
    flags = "--verify-diagnostics=only-expected", "--canonicalize", TO_TOSA
    assert same(unlowerable(), *flags)[0] == 0


def test_other_dialects(same):
    vhlo = 'func.func private @f(!vhlo.f32_v1) attributes {name = #vhlo.string_v1<"f">}'
    text = chunks(*map(around, OTHER_DIALECTS), vhlo)
    assert same(text, "--split-input-file", "--canonicalize")[0] == 0


def test_unregistered_dialects(same):
    text = around('%0 = "mine.op"(%x) : (tensor<2xf32>) -> tensor<2xf32>')
    assert same(text, "--canonicalize")[0] == 1
    assert same(text, "--canonicalize", "--allow-unregistered-dialect")[0] == 0


def test_no_implicit_module(same):
    flags = "--no-implicit-module", "-p", "func.func(canonicalize)"
    assert same(around(OTHER_DIALECTS[2]), *flags)[1].startswith("func.func")


def test_bytecode_input(same):
    bytecode = call([stock_binary()], "--emit-bytecode", stdin=PLAIN.encode())[1].encode("latin-1")
    assert "@second" in same(bytecode, "--canonicalize")[1]
    assert same(bytecode[:-20], "--canonicalize")[0] == 1


def test_response_file(tmp_path):
    (tmp_path / "inner").write_text("-p 'builtin.module(cse, torch-static-check)'")
    (tmp_path / "outer").write_text("--mlir-print-op-generic\n@inner")
    status, output, _ = call(DRIVER, "@outer", stdin=PLAIN.encode(), cwd=tmp_path)
    assert (status, output[:16]) == (0, '"builtin.module"')


def test_output_file_is_replaced_only_on_success(tmp_path):
    target = tmp_path / "out.mlir"
    target.write_text("precious")
    assert call(DRIVER, "--canonicalize", "-o", target, stdin=INVALID.encode())[0] == 1
    assert target.read_text() == "precious"
    assert call(DRIVER, "--canonicalize", f"-o={target}", stdin=PLAIN.encode()) == (0, "", "")
    assert "@second" in target.read_text()
    assert list(tmp_path.iterdir()) == [target]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--torch-static-resolv"], "unknown pass 'torch-static-resolv'"),
        (["--torch-static-resolve=most=1"], "no such option most"),
        (["--torch-static-resolve=max-elements=-1"], "max-elements is a whole number"),
        (["--torch-static-legalize=target=gpu"], "unknown output type 'gpu'"),
        (["--torch-static-pin-arguments=input-shape=7:1x2"], "no input '7'"),
        (["-p", "builtin.module(torch-static-check"], "--pass-pipeline: cannot read"),
        (["-p", "any(func.func(torch-static-decompose))"], "runs on the top-level module"),
        (["--canonicalize", "-o"], "for the -o option: requires a value"),
        (["--canonicalize", "-o", "no/such/folder/out.mlir"], "cannot write"),
    ],
)
def test_mistakes_with_our_passes_are_named(arguments, words):
    status, output, errors = call(DRIVER, *arguments, stdin=PLAIN.encode())
    assert (status, output) == (1, "")
    assert words in errors
    assert "Traceback" not in errors


def test_timing_names_each_pass():
    errors = call(DRIVER, "--canonicalize", "--cse", "--mlir-timing", stdin=PLAIN.encode())[2]
    names = [line.split()[-1] for line in errors.splitlines() if "%)" in line]
    assert names == ["Parser", "canonicalize", "cse", "Output", "Total"]


@pytest.mark.parametrize("flag", ["--help", "--list-passes"])
def test_help_is_stocks_with_our_passes(flag):
    ours, stock = (call(tool, flag)[1].splitlines() for tool in (DRIVER, [stock_binary()]))
    assert [line for line in ours if line in stock] == stock
    assert any("--torch-static-resolve " in line for line in ours)


def test_canonicalize_starts_without_the_heavy_modules():
    tool = [sys.executable, "-X", "importtime", *DRIVER[1:]]
    status, _, errors = call(tool, "--canonicalize", stdin=PLAIN.encode())
    imported = {line.split("|")[-1].strip() for line in errors.splitlines()}
    assert status == 0
    assert "torch_mlir._mlir_libs" in imported
    assert not imported & {"numpy._core", "torch", "onnx", "torch_mlir.dialects.torch"}


def test_bindir_runs_our_python_whatever_is_on_path(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    folder = bindir()
    assert folder.is_relative_to(tmp_path)
    (tmp_path / "torch_mlir_static_opt.py").write_text("raise SystemExit('shadowed')")
    environment = {**os.environ, "PATH": str(folder)}
    status, output, _ = call(
        ["torch-mlir-opt"], "--torch-static-check", env=environment, cwd=tmp_path
    )
    assert (status, output) == (0, "module {\n}\n\n")


def test_bindir_does_without_a_cache_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    script = Path(bindir(), "torch-mlir-opt")
    assert script.is_relative_to(tmp_path)
    assert os.access(script, os.X_OK)


def test_pipeline_syntax():
    text = " any( a{x={1,2} y=')'} , func.func( b ,c{} ), d() )"
    inner = Step("func.func", nested=(Step("b"), Step("c")))
    steps = (Step("a", "x={1,2} y=')'"), inner, Step("d", nested=()))
    assert parse_step(text) == Step("any", nested=steps)
    assert parse_options("x={1 2}  y='a b' z") == [("x", "1 2"), ("y", "a b"), ("z", "")]
    with pytest.raises(PipelineSyntaxError):
        parse_step("any(a{x=1)")
