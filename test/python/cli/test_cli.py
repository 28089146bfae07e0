"""The `torch-mlir-static` command."""

import io
import json
import os
import pty
import re
import shlex
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

from torch_mlir_static import cli, compiler
from torch_mlir_static.cli import console
from torch_mlir_static.cli.values import parse_pins

COMMAND = [sys.executable, "-m", "torch_mlir_static.cli"]
RELU = """func.func @main(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %0 = torch.aten.relu %x : !torch.vtensor<[?,?],f32> -> !torch.vtensor<[?,?],f32>
  return %0 : !torch.vtensor<[?,?],f32>
}
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds `m.mlir`; gives status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    Path("m.mlir").write_text(RELU)
    return lambda line: (cli.main(shlex.split(line)), *capsys.readouterr())


@pytest.mark.parametrize(
    ("text", "name", "shape"),
    [
        ("x:1,128", "x", (1, 128)),
        ("x:1x128", "x", (1, 128)),
        ("x:[1, 128]", "x", (1, 128)),
        ("x: (1 X 128)", "x", (1, 128)),
        ("x:(5,)", "x", (5,)),
        ("x:0x10", "x", (0, 10)),
        ("x:?,128", "x", (None, 128)),
        ("x:[None, 3]", "x", (None, 3)),
        ("x:[]", "x", ()),
        ("input:0:1,3", "input:0", (1, 3)),
        ("onnx::Add_0:2", "onnx::Add_0", (2,)),
    ],
)
def test_spellings_of_a_shape(text, name, shape):
    assert parse_pins([text], []).shapes == {name: shape}


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("1,n", (1, "n")),
        ("1xn", (1, "n")),
        ("1xmax_lenx3", (1, "max_len", 3)),
        ("max_len", ("max_len",)),
        ("(1, n + 1)", (1, "n + 1")),
        ("[1, 'n-1']", (1, "n - 1")),
        ("nxn+1", ("n", "n + 1")),
        ("1,N", (1, "N")),
    ],
)
def test_spellings_of_a_named_dim(text, shape):
    assert parse_pins([f"x:{text}"], [], ["n=8", "max_len=8", "N=2"]).shapes == {"x": shape}


def test_a_second_pin_fills_the_free_dims_of_the_first():
    assert parse_pins(["x:1,?", "x:?,8"], ["a=b=2", "a=b=2"]).shapes == {"x": (1, 8)}


def test_compile_prints_ir_and_one_summary_line(run):
    status, out, err = run("compile m.mlir --input-shape 0:2x3")
    assert status == 0
    assert "vtensor<[2,3],f32>" in out and "?" not in out and "loc(" not in out
    assert re.fullmatch(r"dynamic values: 2 -> 0; \d+ ops; \d+\.\d\d s\n", err)


def test_compile_writes_files(run):
    line = "compile m.mlir --input-shape x:2,3 --output-type tosa -o o.mlir --guards g.json"
    assert run(f"{line} -q --locations") == (0, "", "")
    assert "tensor<2x3xf32>" in Path("o.mlir").read_text()
    assert 'loc("m.mlir":2' in Path("o.mlir").read_text()
    assert json.loads(Path("g.json").read_text())["guards"]


def test_bytecode_goes_round(run):
    assert run("compile m.mlir --input-shape x:2,? --allow-dynamic -o o.mlirbc")[0] == 0
    assert "[2,7]" in run("compile o.mlirbc --input-shape 0:?,7")[1]


def test_a_dynamic_model_fails_and_leaves_the_output_alone(run):
    Path("o.mlir").write_text("old")
    status, out, err = run("compile m.mlir --input-shape x:2,? -o o.mlir --guards g.json")
    assert (status, out) == (1, "")
    assert err.startswith("error[unpinned-input]: dim 1 of input 'x' is not pinned")
    assert Path("o.mlir").read_text() == "old" and not Path("g.json").exists()


def test_ir_from_stdin(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(RELU.encode())))
    status, out, _ = run("compile - --input-shape x:4,5 -o -")
    assert status == 0 and "[4,5]" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "give a command"),
        ("compile", "MODEL"),
        ("compile m.mlir --frobnicate", "--frobnicate"),
        ("compile gone.onnx", "gone.onnx: no such file"),
        ("compile m.mlir --input-shape 1,2", "NAME:SHAPE"),
        ("compile m.mlir --input-shape x:1,,2", "whole numbers"),
        ("compile m.mlir --input-shape x:1.5,2", "whole numbers"),
        ("compile m.mlir --input-shape x:-1,2", "negative"),
        ("compile m.mlir --input-shape x:1", "rank"),
        ("compile m.mlir --input-shape y:1,2", "its inputs are 'x'"),
        ("compile m.mlir --input-shape x:1,2 --input-shape x:1,3", "pinned twice"),
        ("compile m.mlir --dim batch", "NAME=SIZE"),
        ("compile m.mlir --input-shape x:1,n", "--max-dim n=128"),
        ("compile m.mlir --input-shape x:1,2*n --max-dim n=4", "whole numbers or names"),
        ("explain m.mlir --input-shape x:1,n --max-dim n=0", "at least 1"),
        ("verify m.mlir --input-shape x:1,n --max-dim n=2.5", "--max-dim 'n=2.5'"),
        ("compile m.mlir --input-shape x:1,n --max-dim n=4 --dim n=2", "pinned and bounded"),
        ("compile m.mlir --input-shape x:1,n --max-dim n=4 --allow-dynamic", "--allow-dynamic"),
        ("compile m.mlir --input-shape x:1,2 --max-dim m=4", "max_dims bounds 'm'"),
        ("compile m.mlir --dim n=1 --dim n=2", "'n' is pinned twice"),
        ("compile m.mlir --output-type llvm", "unknown output type"),
        ("compile m.mlir -o ./m.mlir", "would overwrite the model"),
        ("compile m.mlir --guards link.mlir", "would overwrite the model"),
        ("compile m.mlir -o a --guards ./a", "would overwrite the output of -o"),
        ("explain m.mlir --html m.mlir", "would overwrite the model"),
        ("compile m.mlir -o no/o.mlir", "no folder"),
        ("verify m.mlir --input-shape x:1,2 --inputs gone.npz", "gone.npz"),
    ],
)
def test_bad_input_gives_one_message(run, line, message):
    Path("link.mlir").symlink_to("m.mlir")
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert err.startswith("error: ") and message in err and err.count("\n") == 1
    assert Path("m.mlir").read_text() == RELU


def test_explain_exits_by_what_it_finds(run):
    assert run("explain m.mlir --input-shape x:1,2") == (0, "every shape is static\n", "")
    status, out, _ = run("explain m.mlir --json --html r.html")
    assert status == 1
    assert [(c["kind"], c["dim"]) for c in json.loads(out)["causes"]] == [
        ("unpinned-input", 0),
        ("unpinned-input", 1),
    ]
    assert Path("r.html").read_text().count("<svg") == 2


def test_verify_passes_and_fails(run):
    x = np.array([[-1, 2]], np.float32)
    np.savez("in.npz", x=x)
    np.savez("right.npz", np.maximum(x, 0))
    np.savez("wrong.npz", x)
    line = "verify m.mlir --input-shape x:1,2 --inputs in.npz --expected"
    status, _, err = run(f"{line} right.npz")
    assert status == 0 and "verified" in err
    status, _, err = run(f"{line} wrong.npz -q")
    assert status == 1 and "mismatch" in err


@pytest.mark.parametrize("key", ["x", "arr_0"])
def test_the_inputs_of_verify_pin_the_model(run, key):
    np.savez("in.npz", **{key: np.ones((3, 2), np.float32)})
    status, _, err = run("verify m.mlir --inputs in.npz --output-type tosa")
    assert status == 0 and "float32[3,2]" in err


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [(KeyboardInterrupt, 130, "interrupted"), (KeyError("k"), 1, "internal error: KeyError")],
)
def test_no_traceback(run, monkeypatch, error, status, message):
    def fail(*_):
        raise error

    monkeypatch.setattr(compiler, "compile_request", fail)
    found = run("compile m.mlir")
    assert found[0] == status and message in found[2]


@pytest.mark.filterwarnings("always")
def test_a_warning_is_one_line_and_stray_prints_stay_out_of_the_ir(run, monkeypatch):
    real = compiler.compile_request

    def noisy(*arguments):
        warnings.warn("mind\n  the gap", stacklevel=1)
        print("chatter")
        return real(*arguments)

    monkeypatch.setattr(compiler, "compile_request", noisy)
    _, out, err = run("compile m.mlir --input-shape x:1,2")
    assert err.startswith("warning: mind the gap\nchatter\n") and out.startswith("module")


def on_a_terminal(run, monkeypatch, line):
    """What the command writes when stderr is a terminal."""
    leader, follower = pty.openpty()
    with os.fdopen(follower, "w") as terminal, monkeypatch.context() as patch:
        patch.setenv("TERM", "xterm")
        patch.setattr(sys, "stderr", terminal)
        run(line)
        terminal.write("END")
    seen = b""
    while not seen.endswith(b"END"):
        seen += os.read(leader, 4096)
    os.close(leader)
    return seen.decode().removesuffix("END")


def test_colour_only_on_a_terminal_and_not_with_no_color(run, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b" not in run("compile m.mlir")[2]
    assert "\x1b[1;31merror" in on_a_terminal(run, monkeypatch, "compile m.mlir")
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[1" not in on_a_terminal(run, monkeypatch, "compile m.mlir")


def test_progress_shows_each_stage_and_is_wiped(run, monkeypatch):
    monkeypatch.setattr(console, "PROGRESS_AFTER_SECONDS", 0)
    line = "compile m.mlir --input-shape x:1,2"
    *progress, last = on_a_terminal(run, monkeypatch, line).split("\r\x1b[K")
    assert {"importing", "resolving shapes"} <= {text.split(" (")[0] for text in progress}
    assert last.startswith("dynamic values")
    assert "importing" not in run(line)[2]


def test_a_closed_pipe_is_no_error(run):
    reader, writer = os.pipe()
    os.close(reader)
    line = [*COMMAND, "compile", "m.mlir", "--input-shape", "x:1,2"]
    done = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ir_needs_neither_torch_nor_onnx(run):
    code = (
        "import sys; from torch_mlir_static.cli import main; main(['explain', 'm.mlir']);"
        "print('loaded:', sorted({'torch', 'onnx'} & set(sys.modules)))"
    )
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "unpinned-input" in out and out.endswith("loaded: []\n")


def test_version_and_bindir(run, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert re.fullmatch(r"torch-mlir-static .+ \(torch-mlir \d+\)\n", run("--version")[1])
    assert os.access(Path(run("--bindir")[1].strip(), "torch-mlir-opt"), os.X_OK)
