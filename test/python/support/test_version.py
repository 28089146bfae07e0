"""A torch-mlir that is not the tested one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch_mlir

from torch_mlir_static.ir import native

CASE = Path(__file__).parents[2] / "Cases" / "minilm-ones.mlir"


def canonicalize(**variables):
    return subprocess.run(
        [sys.executable, "-m", "torch_mlir_static_opt", "--canonicalize", CASE],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("release", ["20250101", "20990101"])
def test_another_release_works_with_a_warning(tmp_path, release):
    (tmp_path / "torch_mlir").mkdir()
    (tmp_path / "torch_mlir" / "__init__.py").touch()
    for part in Path(next(iter(torch_mlir.__path__))).iterdir():
        (tmp_path / "torch_mlir" / part.name).symlink_to(part)
    (tmp_path / f"torch_mlir-{release}.dist-info").mkdir()
    paths = filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")])
    done = canonicalize(PYTHONPATH=os.pathsep.join(paths))
    assert done.returncode == 0
    assert "vtensor<[1,128],f32>" in done.stdout
    assert f"torch-mlir {release}, which is untested" in done.stderr
    assert "torch-mlir 20261001" in done.stderr


def test_an_untested_release_is_checked_before_its_python_runs(tmp_path):
    (libraries := tmp_path / "torch_mlir" / "_mlir_libs").mkdir(parents=True)
    (libraries.parent / "__init__.py").write_text("import os; os.abort()")
    (tmp_path / "torch_mlir-20221213.686.dist-info").mkdir()
    done = canonicalize(PYTHONPATH=str(tmp_path))
    assert done.returncode == 1
    assert "the plugin does not load with this torch-mlir" in done.stderr
    assert "libTorchMLIRAggregateCAPI.so" in done.stderr


def test_a_function_that_torch_mlir_lacks_is_named(tmp_path):
    built = Path(native.plugin._name).read_bytes()
    plugin = tmp_path / "plugin.so"
    plugin.write_bytes(built.replace(b"mlirBoolAttrGetValue", b"mlirBoolAttrGetOther"))
    done = canonicalize(TORCH_MLIR_STATIC_PLUGIN=str(plugin))
    assert done.returncode == 1
    assert done.stderr.startswith("torch-mlir-static-opt: the plugin does not load")
    assert "mlirBoolAttrGetOther" in done.stderr
