"""Files are written whole or not at all."""

import os
import resource
import stat
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from torch_mlir import ir

from torch_mlir_static import InputError, backends
from torch_mlir_static.ir import ops
from torch_mlir_static.support import files

WEIGHT = np.arange(1 << 21, dtype=np.float32)


@pytest.fixture(scope="module")
def module():
    type = f"!torch.vtensor<[{WEIGHT.size}],f32>"
    text = f"""func.func @main() -> {type} {{
      %0 = torch.vtensor.literal(dense<0.0> : tensor<{WEIGHT.size}xf32>) : {type} loc("m.py":7:1)
      return %0 : {type}
    }}"""
    module = ir.Module.parse(text, ops.new_context())
    attributes = ops.walk(module)[2].attributes
    attributes["value"] = ir.DenseResourceElementsAttr.get_from_buffer(
        WEIGHT, "weight", attributes["value"].type, context=module.context
    )
    return module


@pytest.mark.parametrize("name", ["m.mlir", "m.mlirbc", "M.MLIRBC"])
def test_a_saved_module_reads_back(module, tmp_path, name):
    path = tmp_path / name
    backends.named("torch").save(module, path)
    assert path.read_bytes().startswith(b"ML\xefR") == (name != "m.mlir")
    assert str(ir.Module.parseFile(str(path), ops.new_context())) == str(module)


def test_text_has_locations_only_on_request(module, tmp_path):
    path = tmp_path / "m.mlir"
    backends.named("torch").save(module, path)
    assert "m.py" not in path.read_text()
    backends.named("torch").save(module, path, locations=True)
    assert '"m.py":7:1' in path.read_text()


def test_bytecode_does_not_copy_a_weight(module, tmp_path):
    tracemalloc.start()
    backends.named("torch").save(module, tmp_path / "m.mlirbc")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < WEIGHT.nbytes / 4


@pytest.mark.parametrize("name", ["m.mlir", "m.mlirbc"])
def test_a_write_that_fails_keeps_the_old_file(module, tmp_path, name):
    path = tmp_path / name
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (WEIGHT.nbytes // 2, limits[1]))
    try:
        with pytest.raises(InputError, match=f"cannot write .*{name}: File too large"):
            backends.named("torch").save(module, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_interrupt_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), files.atomic(tmp_path / "m") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_link_stays_a_link_and_its_file_keeps_its_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    files.write_text(link, "new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "plain").write_text("")
    files.write_text(tmp_path / "ours", "")
    assert (tmp_path / "ours").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    files.write_text(pipe, "text")
    reader.join(10)
    assert received == ["text"]
    assert pipe.is_fifo()


def test_a_descriptor_is_written_where_its_owner_left_off(tmp_path):
    with (tmp_path / "log").open("a") as log:
        print("before", file=log, flush=True)
        files.write_text(f"/dev/fd/{log.fileno()}", "ours\n")
        print("after", file=log)
    assert (tmp_path / "log").read_text() == "before\nours\nafter\n"


@pytest.mark.parametrize(
    ("name", "reason"),
    [("no/m.mlir", "no folder"), (".", "is a folder"), ("loop", "loop"), ("x" * 300, "too long")],
    ids=["missing-folder", "folder", "loop", "long-name"],
)
def test_a_path_that_cannot_be_written(tmp_path, name, reason):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=f"cannot write .*: .*{reason}"):
        files.write_text(tmp_path / name, "")


def test_writing_text_needs_no_torch_mlir():
    code = "import sys, torch_mlir_static.support.files; sys.exit('torch_mlir' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
