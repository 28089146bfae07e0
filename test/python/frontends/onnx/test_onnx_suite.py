"""ONNX's own node tests on TOSA. None is wrong, and exactly the listed ones are refused."""

from pathlib import Path

import onnx_suite
import pytest

LIST = Path(__file__).with_name("refused_node_tests.txt")


def listed():
    """The reason for each case. A line ending in a colon is a reason, and its cases follow."""
    found, reason = {}, None
    for line in LIST.read_text().splitlines():
        if line.endswith(":"):
            reason = line
        elif line.startswith(" "):
            found |= dict.fromkeys(line.split(), reason)
    return found


@pytest.mark.parametrize("step", [150, pytest.param(1, marks=pytest.mark.long)])
def test_node_tests(step):
    cases, refused = onnx_suite.collect()[::step], listed()
    found = onnx_suite.failures(cases, "tosa")
    assert len(cases) > 1400 // step
    wrong = [name for name, outcome in found.items() if outcome == "wrong"]
    assert not [name for name in wrong if "onnxruntime's" not in refused.get(name, "")]
    assert not {name: outcome for name, outcome in found.items() if name not in refused}
    assert not [case.name for case in cases if case.name in refused and case.name not in found]
