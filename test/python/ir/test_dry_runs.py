"""A pass of torch-mlir that crashes does so in another process, or nothing more is computed."""

import io
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from crashing import CRASH, VARIANCE, WORKAROUND, crash
from torch_mlir import ir

import torch_mlir_static as tms
from torch_mlir_static.debug import debugging
from torch_mlir_static.ir import (
    bytecode,
    dry_run,
    literals,
    ops,
    pass_runner,
    single_passes,
    writing,
)
from torch_mlir_static.run.program import Program

ENDLESS = Path(__file__).parents[2] / "Pipeline" / "tril-indices.mlir"


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (path := tmp_path / "variance.mlir").write_text(VARIANCE)
    return path


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def test_threads_compile_while_a_pass_crashes_for_another(model):
    with ThreadPoolExecutor(2) as pool:
        crashing = pool.submit(crash, model)
        assert pool.submit(tms.compile, ENDLESS).result().outputs[0].shape == (2, 3)
        crashing.result()
    assert tms.compile(model).outputs[0].shape == ()


@pytest.mark.parametrize("output_type", ["tosa-1.0", "stablehlo", "linalg-on-tensors"])
def test_the_worker_gets_through_every_pass(model, monkeypatch, output_type):
    """It keeps quiet about IR that it cannot read, and would then protect nothing."""
    wanted, answers, run = [], [], dry_run.run
    worker = dry_run._take()

    class Overheard:
        def readline(self, real=worker.answers):
            answers.append(real.readline())
            return answers[-1]

    def spy(op, pipeline, seconds):
        wanted.append(b"." * len(single_passes.of(pipeline)) + b"\n")
        return run(op, pipeline, seconds)

    monkeypatch.setattr(worker, "answers", Overheard())
    monkeypatch.setattr(dry_run, "run", spy)
    dry_run._idle.append(worker)
    tms.compile(model, output_type=output_type)
    assert wanted and answers == wanted


def test_weights_are_not_copied_and_all_else_is(tmp_path):
    context = ops.new_context()
    module = ir.Module.create(ir.Location.unknown(context))
    numbers = np.arange(1 << 20, dtype=np.float32)
    attributes = module.operation.attributes
    attributes["test.weight"] = literals.to_attribute(numbers + 1, context)
    attributes["test.dense"] = literals.to_dense(numbers, numbers.shape, "f32", context)
    writing.write_bytecode(module, whole := io.BytesIO())
    with (tmp_path / "copy").open("w+b") as file:
        dry_run._write_without_weights(module.operation, file)
    expected = whole.getvalue().replace((numbers + 1).tobytes(), bytes(numbers.nbytes))
    assert expected != whole.getvalue() and (tmp_path / "copy").read_bytes() == expected


def test_the_padding_of_bytecode_is_ignored():
    module = ir.Module.parse(VARIANCE, ops.new_context())
    writing.write_bytecode(module, stream := io.BytesIO())
    assert str(ir.Module.parse(stream.getvalue() + bytecode.PADDING, module.context)) == str(module)


def test_a_fork_gets_a_worker_of_its_own(model):
    program = f"""
import os, torch_mlir_static as tms
from torch_mlir_static.ir import dry_run
def worker():
    tms.compile({str(model)!r})
    return dry_run._idle[-1]._process.pid
first = worker()
if not os.fork():
    raise SystemExit(worker() == first)
print(os.wait()[1], worker() == first)
"""
    assert python("-c", program).stdout == "0 True\n"


def _compile_after_a_crash(model, results):
    crash(model)
    results.send(tms.compile(model).outputs[0].shape)


def test_a_daemonic_process_goes_on_after_a_crash(model):
    ours, theirs = multiprocessing.Pipe()
    forks = multiprocessing.get_context("fork")
    process = forks.Process(target=_compile_after_a_crash, args=(model, theirs), daemon=True)
    process.start()
    theirs.close()
    assert ours.recv() == ()
    process.join()


@pytest.mark.parametrize("at_work", [False, True])
def test_a_worker_that_was_killed_is_replaced(model, monkeypatch, at_work):
    worker = dry_run._take()
    dry_run._idle.append(worker)

    def die_in_a_pass():
        worker._process.kill()
        return b"."

    if at_work:
        monkeypatch.setattr(worker, "answers", SimpleNamespace(readline=die_in_a_pass))
    else:
        worker._process.kill()
    assert tms.compile(model).outputs[0].shape == ()
    assert not worker.alive


def test_an_engine_starts_no_worker(model):
    with Program(tms.compile(model, output_type="tosa").module, "tosa") as program:
        program([np.float32(1)])
        tasks = Path(f"/proc/{program._child._process.pid}/task").iterdir()
        assert not any((task / "children").read_text() for task in tasks)


def test_only_an_error_that_is_read_leaves_a_file(model):
    with pytest.raises(pass_runner.PassCrashError) as caught, debugging(disable=WORKAROUND):
        tms.compile(model)
    assert list(model.parent.iterdir()) == [model]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert len(list(model.parent.iterdir())) == 2


def test_the_arguments_of_a_crash_are_text(model):
    with pytest.raises(tms.LoweringError) as caught, debugging(disable=WORKAROUND):
        tms.compile(model)
    assert CRASH in caught.value.args[0]


SURROUNDINGS = {
    "closed streams": "os.close(0); os.close(2)",
    "no exit status": "signal.signal(signal.SIGCHLD, signal.SIG_IGN)",
    "a noisy start": "Path('sitecustomize.py').write_text('print(1)'); sys.path += [os.getcwd()]",
    "a hidden module": "Path('signal.py').touch(); sys.path.insert(0, os.getcwd())",
}


@pytest.mark.parametrize("setting", SURROUNDINGS.values(), ids=SURROUNDINGS)
def test_a_crash_stays_apart_in_odd_surroundings(model, setting):
    program = f"""
import os, signal, sys, torch_mlir_static as tms
from pathlib import Path
from torch_mlir_static.debug import debugging
{setting}
try:
    with debugging(disable={WORKAROUND!r}):
        tms.compile({str(model)!r})
except tms.LoweringError as error:
    print({CRASH!r} in str(error), tms.compile({str(model)!r}).outputs[0].shape)
"""
    assert python("-c", program, cwd=model.parent).stdout == "True ()\n"


def test_without_a_helper_there_is_a_warning_and_a_result(model, monkeypatch):
    monkeypatch.setattr(dry_run, "_idle", [])
    monkeypatch.setattr(dry_run, "_is_possible", True)
    monkeypatch.setattr(sys, "executable", "/bin/false")
    with pytest.warns(UserWarning, match="helper process .it exits with 1") as caught:
        assert tms.compile(model).outputs[0].shape == ()
    assert len(caught) == 1


def test_a_daemon_keeps_the_files_that_it_opens(model):
    program = f"""
import os, torch_mlir_static as tms
tms.compile({str(model)!r})
if not os.fork():
    os.closerange(3, 256)
    files = [open({str(model)!r}) for _ in range(16)]
    tms.compile({str(model)!r})
    print(all(file.read().startswith("func") for file in files), flush=True)
    os._exit(0)
os.wait()
"""
    assert python("-c", program).stdout == "True\n"


def test_damaged_bytecode_leaves_the_process_whole(model):
    """Some of these bytes crash MLIR's parser."""
    tms.compile(model).save(damaged := model.with_suffix(".mlirbc"))
    whole, crashes = damaged.read_bytes(), 0
    for place in range(20, len(whole)):
        data = whole[:place] + bytes(1) + whole[place + 1 :]
        if crashes := dry_run.parse(data, 10):
            damaged.write_bytes(data)
            break
    assert crashes
    with pytest.raises(tms.InputError, match=r"is damaged: MLIR's parser crashes on it$"):
        tms.compile(damaged)
    assert tms.compile(model).outputs[0].shape == ()


def test_a_bad_switch_is_named(model, monkeypatch):
    monkeypatch.setenv(pass_runner.DRY_RUN_VARIABLE, "maybe")
    with pytest.raises(tms.InputError, match=f"{pass_runner.DRY_RUN_VARIABLE} is 'maybe'"):
        tms.compile(model)


def test_a_process_that_has_crashed_compiles_no_more(model, monkeypatch):
    monkeypatch.setenv(pass_runner.DRY_RUN_VARIABLE, "0")
    program = f"""
import torch_mlir_static as tms
from torch_mlir_static.debug import debugging
for disabled in ({WORKAROUND!r}, ()):
    try:
        with debugging(disable=disabled):
            tms.compile({str(model)!r})
    except tms.Error as error:
        print(error)
"""
    assert python("-c", program).stdout.count("must be restarted") == 2


@pytest.mark.parametrize("piped", [False, True])
def test_the_command_reports_a_crash_from_a_fresh_process(model, piped):
    arguments = "compile", "-" if piped else model, f"--disable-rewrites={WORKAROUND}"
    done = python("-m", "torch_mlir_static.cli", *arguments, input=VARIANCE)
    assert (done.returncode, done.stdout) == (1, "")
    assert CRASH in done.stderr and ("starting again" in done.stderr) != piped
    assert len(list(model.parent.glob("*crash*"))) == 1


def test_the_driver_runs_no_chunk_after_a_crash(model):
    flags = "--split-input-file", "--torch-static-decompose", f"--disable-rewrites={WORKAROUND}"
    text = f"{VARIANCE}\n// -----\nfunc.func @main() {{ return }}"
    done = python("-m", "torch_mlir_static_opt", *flags, input=text)
    assert (done.returncode, done.stdout) == (1, "") and CRASH in done.stderr


def _is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_hanging_worker_ends_with_ctrl_c_and_with_its_parent(monkeypatch, number):
    monkeypatch.setenv(pass_runner.TIME_LIMIT_VARIABLE, "0")
    program = f"""
import signal, torch_mlir_static as tms
from torch_mlir_static.debug import debugging
from torch_mlir_static.ir import dry_run
signal.signal(signal.SIGINT, signal.default_int_handler)
tms.compile({str(ENDLESS)!r})
print(dry_run._idle[0]._process.pid, flush=True)
try:
    with debugging(disable="decomposable.makeIndicesAsInt64"):
        tms.compile({str(ENDLESS)!r}, output_type="tosa")
except KeyboardInterrupt:
    print(tms.compile({str(ENDLESS)!r}).outputs[0].shape)
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        try:
            worker = int(parent.stdout.readline())
            with pytest.raises(subprocess.TimeoutExpired):
                parent.wait(0.5)
            parent.send_signal(number)
            rest = parent.communicate(timeout=60)[0]
        finally:
            parent.kill()
    assert rest == (b"(2, 3)\n" if number == signal.SIGINT else b"")
    deadline = time.monotonic() + 30
    while _is_running(worker):
        if time.monotonic() > deadline:
            os.kill(worker, signal.SIGKILL)
            pytest.fail("the worker lives on")
        time.sleep(0.05)
