"""The pages that are made from the code are current."""

import runpy
from pathlib import Path

import pytest

from torch_mlir_static import compiler, debug
from torch_mlir_static.ir import tables

ROOT = Path(__file__).resolve().parents[3]
PAGES = runpy.run_path(str(ROOT / "tools" / "reference.py"))["PAGES"]


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current(name):
    written = (ROOT / "docs" / "contributing" / name).read_text()
    assert written == PAGES[name](), "run tools/reference.py"


def test_the_reference_has_every_name():
    names = {f"torch-static-{step.name}" for step in compiler.PASSES} | set(tables.PATTERNS)
    names |= {rule.name for rules in debug.rules().values() for rule in rules}
    page = PAGES["reference.md"]()
    assert {name for name in names if f"| `{name}` |" not in page} == set()
