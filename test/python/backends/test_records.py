"""A back end is a record in a folder, and a rule is a function in a file."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from torch_mlir.passmanager import PassManager

from torch_mlir_static import backends
from torch_mlir_static.ir import ops
from torch_mlir_static.rewrite import Rules, Stage, rule

MODEL = """\
func.func @main(%x: !torch.vtensor<[3],f32>) -> !torch.vtensor<[3],f32> {
  %0 = torch.aten.tanh %x : !torch.vtensor<[3],f32> -> !torch.vtensor<[3],f32>
  return %0 : !torch.vtensor<[3],f32>
}
"""

NEW_TARGET = """
from torch_mlir_static.backends.record import Backend
from torch_mlir_static.rewrite import Rules, rule

@rule("tanh")
def by_sigmoid(node, x):
    return (x * 2).unary("sigmoid") * 2 - 1

BACKEND = Backend(name="toy", dialect="torch", converts=False, rules=Rules(by_sigmoid))
"""


def pass_names(pipeline):
    text = str(PassManager.parse(f"builtin.module({pipeline})", ops.new_context()))
    names = re.findall(r"[\w.-]+", re.sub(r"\{[^{}]*\}", "", text))
    return [name for name in names if "." not in name]


@pytest.mark.parametrize(
    ("name", "left_out"),
    [("tosa", ["tosa-layerwise-constant-fold"]), ("linalg-on-tensors", ["canonicalize"] * 2)],
)
def test_a_pipeline_is_torch_mlirs_but_for_the_passes_that_we_leave_out(name, left_out):
    theirs = pass_names(f"torch-backend-to-{name}-backend-pipeline")
    for left in left_out:
        theirs.remove(left)
    assert pass_names(",".join(backends.named(name).pipeline)) == theirs


def test_two_rules_for_one_op_and_stage_are_an_error():
    def first(node, x): ...
    def second(node, x): ...

    Rules(rule("tanh")(first), rule("tanh", stage=Stage.TYPES)(second))
    with pytest.raises(ValueError, match=r"aten\.tanh has two rules: .*first and .*second"):
        Rules(rule("tanh exp")(first), rule("tanh")(second))


def test_a_new_target_is_one_folder(tmp_path):
    package = Path(backends.__file__).parents[1]
    shutil.copytree(package, copy := tmp_path / package.name)
    for plugin in (p for f in sys.modules[package.name].__path__ for p in Path(f).glob("*.so")):
        shutil.copy(plugin, copy)
    (copy / "backends" / "toy").mkdir()
    (copy / "backends" / "toy" / "__init__.py").write_text(NEW_TARGET)
    (tmp_path / "model.mlir").write_text(MODEL)
    # Without `site`, no editable install leads back to the checkout.
    code = f"import sys; sys.path += {sys.path}; from torch_mlir_static.cli import main; main()"
    flags = "compile", "model.mlir", "--output-type", "toy"
    done = subprocess.run(
        [sys.executable, "-S", "-c", code, *flags], cwd=tmp_path, capture_output=True, text=True
    )
    assert "aten.sigmoid" in done.stdout, done.stderr
    assert "aten.tanh" not in done.stdout
