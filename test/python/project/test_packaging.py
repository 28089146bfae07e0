"""The package as users get it: from a wheel and from a git URL, outside the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
import torch_mlir

ROOT = Path(__file__).resolve().parents[3]
TORCH_MLIR = Path(next(iter(torch_mlir.__path__)))
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]

MODEL = """\
func.func @main(%x: !torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32> {
  %0 = torch.aten.tanh %x : !torch.vtensor<[?],f32> -> !torch.vtensor<[?],f32>
  return %0 : !torch.vtensor<[?],f32>
}
"""


def run(*command, cwd=None, path=(), check=True, **variables):
    """Run `command` without the settings that would lead it back to the checkout."""
    hidden = ("PYTHONPATH", "TORCH_MLIR_STATIC_PLUGIN")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    folders = [*path, sysconfig.get_path("scripts"), os.environ["PATH"]]
    environment |= {"PATH": os.pathsep.join(map(str, folders)), **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def install(source, folder):
    """A new environment with `source` in it. It borrows this one's packages, which are big."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(f"{TORCH_MLIR.parent}\n")
    run(folder / "bin" / "python", *PIP, "install", *OFFLINE, "--ignore-installed", source)
    return folder / "bin"


def use_both_commands(scripts, folder):
    (folder / "model.mlir").write_text(MODEL)
    where = (
        "import torch_mlir_static as a, torch_mlir_static_opt as b; print(a.__file__, b.__file__)"
    )
    for file in run(scripts / "python", "-c", where, cwd=folder).stdout.split():
        assert Path(file).is_relative_to(scripts.parent)

    command = scripts / "torch-mlir-static"
    (metadata,) = scripts.parent.glob("lib/*/site-packages/torch_mlir_static-*.dist-info")
    assert metadata.stem.replace("_", "-") == "-".join(run(command, "--version").stdout.split()[:2])
    flags = "--input-shape", "0:5", "--output-type", "tosa"
    assert "-> tensor<5xf32>" in run(command, "compile", "model.mlir", *flags, cwd=folder).stdout

    bindir = run(command, "--bindir", XDG_CACHE_HOME=str(folder)).stdout.strip()
    flags = "--torch-static-pin-arguments=input-shape=0:5", "--canonicalize"
    for driver in (scripts / "torch-mlir-static-opt", "torch-mlir-opt"):
        output = run(driver, "model.mlir", *flags, cwd=folder, path=[bindir]).stdout
        assert "tanh %arg0 : !torch.vtensor<[5],f32> -> !torch.vtensor<[5],f32>" in output


def test_a_wheel_works_outside_the_checkout(tmp_path):
    # scripts/setup builds there too, so the C++ is usually compiled already.
    build = f"--config-settings=build-dir={ROOT / 'build' / 'plugin'}"
    run(sys.executable, *PIP, "wheel", *OFFLINE, build, "-w", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        tops = {name.split("/")[0] for name in archive.namelist() if ".dist-info" not in name}
    assert tops == {"torch_mlir_static", "torch_mlir_static_opt"}
    use_both_commands(install(wheel, tmp_path / "venv"), tmp_path)


@pytest.mark.long
def test_a_git_url_works_outside_the_checkout(tmp_path):
    use_both_commands(install(f"git+{ROOT.as_uri()}", tmp_path / "venv"), tmp_path)


def test_importing_and_compiling_ir_loads_no_framework(tmp_path):
    (tmp_path / "model.mlir").write_text(MODEL)
    code = (
        "import sys, torch_mlir_static as tms\n"
        "tms.compile('model.mlir', input_shapes={0: (5,)}, output_type='tosa')\n"
        "print(sorted({'torch', 'onnx', 'onnxruntime', 'iree'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "[]\n", done.stderr
