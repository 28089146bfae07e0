"""Switching rewrites off, hearing why they did not apply, and the IR after each pass."""

import io
import re
import subprocess
import sys
from pathlib import Path

import pytest

import torch_mlir_static as tms
from torch_mlir_static import cli, compiler
from torch_mlir_static.debug import debugging

TESTS = Path(__file__).parents[1]
ONES = TESTS / "Cases" / "minilm-ones.mlir"
SORT = TESTS / "Driver" / "stable-sort.mlir"
STABLE = "sorting.stable_with_nan_last"
PASS_NAMES = [f"torch-static-{step.name}" for step in compiler.PASSES]


def compile_sort():
    return str(tms.compile(SORT, input_shapes={0: [4]}, output_type="stablehlo").module)


def test_a_rule_is_off_within_the_block_alone():
    with debugging(disable=[STABLE]):
        assert "is_stable = false" in compile_sort()
    assert "is_stable = true" in compile_sort()


def test_explain_names_the_fold_that_is_off():
    case = TESTS / "Cases" / "prod-of-shape-tensor.mlir"
    with debugging(disable="fold.aten.prod*"), pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(case)
    (cause,) = caught.value.report.causes
    assert cause.op.startswith("aten.prod")
    assert cause.reason.endswith("it is switched off")
    assert not tms.compile(case).report.causes


def test_folds_patterns_and_rules_say_why():
    with debugging(rewrites=True, file=(log := io.StringIO())):
        compile_sort()
    lines = log.getvalue().replace(f"{SORT}:", "line ").splitlines()
    assert len(lines) == len(set(lines))
    for line in (
        r"fold\.aten\.sort on aten\.sort at line \d+: declined: there is no evaluator for it",
        r"identities\.dropEmptyCast on tensor_static_info_cast at .*: declined: the types differ",
        rf"{STABLE} on stablehlo\.sort at line \d+: applied",
    ):
        assert any(re.fullmatch(line, found) for found in lines), line


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("unwrapInt", "did you mean 'scalarize.unwrapInt'"),
        ("sorting.stable_with_nan_lats", f"did you mean '{STABLE}'"),
        ("zzz*", "no fold, pattern or rule is called 'zzz"),
    ],
)
def test_an_unknown_name_is_an_error(name, words):
    with pytest.raises(tms.InputError, match=words), debugging(disable=[name]):
        pass


def test_the_command_prints_the_ir_after_each_pass(capfd):
    assert cli.main(["compile", str(ONES), "--print-ir-after-all"]) == 0
    assert re.findall(r"IR Dump After (\S+)", capfd.readouterr().err) == PASS_NAMES


def test_the_driver_runs_the_passes_of_compile():
    flags = "--torch-static-pipeline=target=stablehlo input-shape=x:4", "--mlir-print-ir-after-all"
    done = subprocess.run(
        [sys.executable, "-m", "torch_mlir_static_opt", SORT, *flags],
        capture_output=True,
        text=True,
        check=True,
    )
    assert re.findall(r"IR Dump After \w+: ([\w-]+)", done.stderr) == PASS_NAMES
    assert done.stdout.strip() == compile_sort().strip()
