"""The wheel with each Python and each torch, where no compiler is in reach.

The environments stay in pytest's cache, so that a failure can be looked into.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not on PATH"),
]

ROOT = Path(__file__).resolve().parents[3]
UV = shutil.which("uv", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
HIDDEN = ("CC", "CXX", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "TORCH_MLIR_STATIC_PLUGIN")


class Part(NamedTuple):
    """Some of our tests, as `-k` selects them in some folders, and the packages that they need."""

    extras: str
    packages: str
    paths: str
    keywords: str = ""


LARGE = "bert or llama or mixtral or hugging_face or transformer or zoo or test_pytorch_memory"
CORE = (
    "test_cli or test_dynamo or test_guards or test_version or test_pytorch_state or "
    "test_pytorch_checks or test_pytorch_loops or test_pytorch_releases or right_from_size_one"
)
PARTS = {
    "core": Part(
        "torch,iree",
        "transformers",
        "cli dynamo guards support frontends/pytorch",
        f"({CORE}) and not ({LARGE})",
    ),
    "onnx": Part(
        "onnx",
        "onnxruntime",
        "frontends/onnx/test_onnx_files.py frontends/onnx/test_onnx_control_flow.py",
    ),
    "tracing": Part(
        "torch,onnx,iree",
        "transformers onnxruntime",
        "frontends/pytorch passes/pad/test_pad_convention.py",
        f"not ({CORE} or {LARGE})",
    ),
    "sweeps": Part(
        "all", "transformers expecttest", "sweeps", "test_a_slice and (opinfo or architectures)"
    ),
}

# Python 3.13.0 does not report every change of a dict, so guards take another path there.
CASES = [
    ("3.10", "2.14", "core onnx"),
    ("3.11", "2.13", "core onnx"),
    ("3.12", "2.15", "core onnx"),
    ("3.13.0", "2.16", "core onnx"),
    ("3.14", "2.16", "core onnx tracing sweeps"),
    ("3.15", "2.16", "core onnx"),
]


def run(*command, check=True, **options):
    options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, timeout=3600, **options)
    assert done.returncode == 0 or not check, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    run(ROOT / "scripts" / "wheel", folder := tmp_path_factory.mktemp("dist"))
    (built,) = folder.glob("*.whl")
    return built


def environment(home, python, torch):
    interpreter, folder = home / f"python-{python}", home / f"{python}-{torch}"
    if not interpreter.exists():
        flags = "--yes", "--channel", "conda-forge", "--prefix", interpreter
        run("micromamba", "create", *flags, f"python={python}")
    if not folder.exists():
        run(UV, "venv", "--python", interpreter / "bin" / "python", folder)
    return folder


def install(folder, ours, others):
    """Skips the test if one of `others` has no wheel for this Python. `ours` must install."""
    command = UV, "pip", "install", "--python", folder, "--only-binary", ":all:", *others
    if "No solution found" in (said := run(*command, "--dry-run", check=False)):
        pytest.skip(" ".join(said.split()))
    run(*command, "--reinstall-package", "torch-mlir-static", ours)


@pytest.mark.parametrize(
    ("python", "torch", "name"),
    [(python, torch, name) for python, torch, names in CASES for name in names.split()],
)
def test_the_wheel(pytestconfig, wheel, python, torch, name):
    part = PARTS[name]
    folder = environment(pytestconfig.cache.mkdir("installs"), python, torch)
    others = f"torch=={torch}.* pytest filelock hypothesis {part.packages}".split()
    install(folder, f"{wheel}[{part.extras}]", others)

    variables = {key: value for key, value in os.environ.items() if key not in HIDDEN}
    inside = {"cwd": ROOT / "test" / "python", "env": variables | {"PATH": str(folder / "bin")}}
    where = run("python", "-c", "import torch_mlir_static as tms; print(tms.__file__)", **inside)
    assert Path(where.strip()).is_relative_to(folder)
    case = ROOT / "test" / "Cases" / "minilm-ones.mlir"
    assert "vtensor<[1,128],f32>" in run("torch-mlir-static", "compile", case, **inside)
    assert "vtensor<[1,128],f32>" in run("torch-mlir-static-opt", "--canonicalize", case, **inside)

    flags = "--quiet", "--tb=short", "--maxfail=10", "-k", part.keywords
    print(run("pytest", *flags, *part.paths.split(), **inside))
