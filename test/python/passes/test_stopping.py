"""A pass of torch-mlir that never ends: the time limit, and Ctrl-C."""

import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import torch_mlir_static as tms
from torch_mlir_static.debug import debugging
from torch_mlir_static.ir.stock import TIME_LIMIT_VARIABLE

ENDLESS = Path(__file__).parents[2] / "Pipeline" / "tril-indices.mlir"
WORKAROUND = "decomposable.makeIndicesAsInt64"


def compile_unaided():
    with debugging(disable=WORKAROUND):
        return tms.compile(ENDLESS, output_type="tosa")


@pytest.mark.parametrize("on_thread", [False, True])
def test_a_hang_ends_in_an_error_that_names_the_pass(monkeypatch, tmp_path, on_thread):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv(TIME_LIMIT_VARIABLE, "0.3")
    handler = signal.getsignal(signal.SIGINT)
    words = r"torch-decompose-complex-ops.* did not end within 0\.3 s"
    with pytest.raises(tms.Error, match=words) as caught, ThreadPoolExecutor() as pool:
        pool.submit(compile_unaided).result() if on_thread else compile_unaided()
    reproducer = shlex.split(str(caught.value).partition("To reproduce it: ")[2])[-1]
    assert "tril_indices" in Path(reproducer).read_text()
    assert signal.getsignal(signal.SIGINT) is handler
    monkeypatch.delenv(TIME_LIMIT_VARIABLE)
    assert tms.compile(ENDLESS).outputs[0].shape == (2, 3)


@pytest.mark.parametrize("text", ["soon", "-1", "nan"])
def test_a_bad_limit_is_named(monkeypatch, text):
    monkeypatch.setenv(TIME_LIMIT_VARIABLE, text)
    with pytest.raises(tms.InputError, match=f"{TIME_LIMIT_VARIABLE} is '{text}'"):
        tms.compile(ENDLESS)


def test_ctrl_c_ends_a_pass(monkeypatch):
    monkeypatch.setenv(TIME_LIMIT_VARIABLE, "0")
    flags = f"--disable-rewrites={WORKAROUND}", "--print-ir-after-all"
    with subprocess.Popen(
        [sys.executable, "-m", "torch_mlir_static.cli", "compile", ENDLESS, *flags],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        try:
            assert any("After torch-static-simplify" in line for line in child.stderr)
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=30)[1].endswith("interrupted\n")
        finally:
            child.kill()
    assert child.returncode == 128 + signal.SIGINT
