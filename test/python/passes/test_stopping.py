"""Work in C++ that takes long or never ends: the time limit, and Ctrl-C."""

import io
import shlex
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from torch_mlir import ir

import torch_mlir_static as tms
from torch_mlir_static import passes
from torch_mlir_static.debug import debugging
from torch_mlir_static.ir import analysis, native, ops, printing
from torch_mlir_static.ir.pass_runner import TIME_LIMIT_VARIABLE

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


def test_the_driver_limits_a_pass_that_it_is_given(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv(TIME_LIMIT_VARIABLE, "0.1")
    flags = "--torch-decompose-complex-ops", "--torch-static-check"
    command = [sys.executable, "-m", "torch_mlir_static_opt", ENDLESS, *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "torch-decompose-complex-ops did not end" in done.stderr


def sums(count):
    add = "%x{} = torch.aten.add.int %x{}, %x0 : !torch.int, !torch.int -> !torch.int\n"
    body = "".join(add.format(n + 1, n) for n in range(count))
    return f"""func.func @main() -> !torch.int {{
      %x0 = torch.constant.int 1
      {body} return %x{count} : !torch.int
    }}"""


@pytest.fixture
def ctrl_c(monkeypatch):
    """It is pressed as each call of the plugin starts."""
    watch = native.plugin.tmsWatchForInterrupt

    def watch_and_press():
        watch()
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(native.plugin, "tmsWatchForInterrupt", watch_and_press)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.parametrize("work", [passes.resolve, analysis.analyze])
def test_ctrl_c_ends_our_own_work(ctrl_c, monkeypatch, work):
    module = ir.Module.parse(sums(3), ops.new_context())
    with pytest.raises(KeyboardInterrupt):
        work(module)
    assert len(ops.find(module, "torch.aten.add.int")) == 3
    monkeypatch.undo()
    assert passes.resolve(module) and "torch.constant.int 4" in str(module)
    with pytest.raises(KeyboardInterrupt):  # Python has its handler back.
        signal.raise_signal(signal.SIGINT)


def test_ctrl_c_ends_the_parser(ctrl_c, monkeypatch, tmp_path):
    parse, statuses = native.plugin.tmsParseGuarded, []

    def spy(*arguments):
        statuses.append(parse(*arguments))
        return statuses[-1]

    monkeypatch.setattr(native.plugin, "tmsParseGuarded", spy)
    (path := tmp_path / "long.mlir").write_text(sums(100_000))
    with pytest.raises(KeyboardInterrupt):
        tms.compile(path)
    assert statuses == [signal.SIGINT]


def test_a_signal_while_a_module_is_printed_is_not_lost():
    """The piece of the file that was being handed over would be lost with it."""
    module = ir.Module.parse(sums(5000), ops.new_context())
    previous = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, 0.002)
            for _ in range(100):
                printing.print_module(module, io.BytesIO())
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
