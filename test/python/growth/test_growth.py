"""Every rule at a size and at ten times its elements: nothing may grow with their number.

Two axes grow 3.2 times each. So a vector for each axis grows 3.2 times, and a table ten times.
"""

import math
import pkgutil
from functools import cache, partial
from importlib import import_module
from unittest import mock

import costs
import op_modes
import pytest
import sized_ir
import sized_onnx
import sized_programs
import torch
from sized_programs import Program, texts

import torch_mlir_static as tms
from torch_mlir_static.rewrite import Rule, selection

SMALL, LARGE = 320, 1024
BYTES_FACTOR, SPARE_BYTES = 4, 1 << 15
OPS_FACTOR, SPARE_OPS = 1.5, 25
"""A sorting network, which is the most that a rule may unroll, grows with the logarithm squared."""
SPARE_MEMORY = 2 * LARGE**2
TARGETS = ["tosa", "stablehlo", "linalg-on-tensors"]
ONNX_TARGETS = {"masks": TARGETS, "bits": ["linalg-on-tensors"], "quantized": ["tosa", "tosa-1.0"]}
"""The other groups become the same `aten` ops for each target, and go to TOSA alone."""

UNROLLED = texts(sized_programs.FIXED["unrolled"])
"""TOSA has neither this product nor a loop, and all its terms at once would not fit in memory."""
WITHOUT_A_CASE = {
    "It takes only dynamic dims, so there is no size to grow with": [
        "bodies.dynamic_log_of_sum",
        "interpolation.dynamic_bilinear",
        "legalization.one_dynamic_index",
        "views.dynamic_view",
    ],
    "It only refuses": [
        "refusals.bag_options",
        "refusals.grid_modes",
        "refusals.interpolation_modes",
    ],
    "It takes only IR from torch-mlir's ONNX importer, and keeps its constant": ["simple.constant"],
    "`indexing.index` comes first, unless a later decomposition makes the op": ["movement.index"],
}


def _fixed(cases, target, n):
    program = Program(cases, n)
    return partial(tms.compile, program, program.inputs, output_type=target)


def _quantized(cases, target, n):
    return _fixed(list(map(sized_programs.quantized, cases)), target, n)


def _from_ir(cases, target, n):
    return partial(tms.compile, op_modes.as_ir(Program(cases, n)), output_type=target)


def _padded(cases, target, n):
    """From IR, in which no decomposition has hidden an op from its padding rule."""
    program = Program(cases, 12)
    free = tuple(
        {axis: torch.export.Dim.AUTO for axis, size in enumerate(shape) if size == "n"}
        for shape in program.shapes.values()
    )
    module = op_modes.as_ir(program, dynamic_shapes=(free,))
    bounds = {"input_shapes": program.shapes, "max_dims": {"n": n}}
    return partial(tms.compile, module, output_type=target, **bounds)


def _written(cases, target, n):
    return partial(tms.compile, sized_ir.module(cases, n), output_type=target)


def _written_padded(cases, target, n):
    bounds = {"input_shapes": sized_ir.SHAPES, "max_dims": {"n": n}}
    return partial(tms.compile, sized_ir.module(cases, "?"), output_type=target, **bounds)


def _onnx(opset, pin, cases, target, n):
    model = sized_onnx.model(cases, opset, n)
    return partial(tms.compile, model, output_type=target, **{pin: {"n": n}})


GROUPS = {
    **{(name, t): (_fixed, lines) for name, lines in sized_programs.FIXED.items() for t in TARGETS},
    **{("ir", target): (_from_ir, sized_programs.FROM_IR) for target in TARGETS},
    **{("written", target): (_written, sized_ir.FIXED) for target in TARGETS[:2]},
    ("padded-written", "tosa"): (_written_padded, sized_ir.PADDED),
    ("clamp", "tosa"): (_from_ir, "A.logit(d, 0.1)"),
    ("empty", "stablehlo"): (_fixed, "u8[:0]"),
    ("level", "tosa-1.0"): (_fixed, sized_programs.LEVEL),
    ("quantized", "tosa-1.0+int"): (_quantized, sized_programs.QUANTIZED),
    **{(f"padded-{name}", "tosa"): (_padded, x) for name, x in sized_programs.PADDED.items()},
    **{
        (f"onnx-{name}", target): (partial(_onnx, opset, pin), lines)
        for pin, groups in (("dims", sized_onnx.FIXED), ("max_dims", sized_onnx.PADDED))
        for (name, opset), lines in groups.items()
        for target in ONNX_TARGETS.get(name, ["tosa"])
    },
}
SLICE = [("tables", "tosa"), ("onnx-masks", "tosa")]


@mock.patch("torch_mlir_static.passes.pad.sizes.MAX_GRID", 1 << 16)  # Both sizes are beyond it.
def measure(prepare, cases, target):
    """What grows too fast, and the rules that fired at both sizes."""
    prepare(cases[:1], target, SMALL)()  # Or imports would count, and hide as much growth.
    small, large = (costs.of(prepare(cases, target, n)) for n in (SMALL, LARGE))
    each = list(zip(cases, small.results, large.results, strict=False))
    sizes = [(f"{text}: bytes", a[1], b[1], BYTES_FACTOR, SPARE_BYTES) for text, a, b in each]
    sizes += [
        ("peak memory", small.peak, large.peak, 1, SPARE_MEMORY),
        ("kept memory", small.kept, large.kept, 1, SPARE_MEMORY),
    ]
    if cases != UNROLLED:
        sizes += [(f"{text}: ops", a[0], b[0], OPS_FACTOR, SPARE_OPS) for text, a, b in each]
        sizes.append(("ops built", small.built, large.built, OPS_FACTOR, SPARE_OPS))
        sizes.append(("file", small.file, large.file, BYTES_FACTOR, 0))
    faults = {what: (a, b) for what, a, b, factor, spare in sizes if b > factor * a + spare}
    return faults, small.fired & large.fired


@cache
def _measured(name, target):
    prepare, lines = GROUPS[name, target]
    return measure(prepare, texts(lines) if isinstance(lines, str) else lines, target)


@pytest.mark.parametrize(
    ("name", "target"),
    [pytest.param(*key, marks=() if key in SLICE else pytest.mark.long) for key in GROUPS],
)
def test_nothing_grows_with_the_elements(name, target):
    assert not _measured(name, target)[0]


def all_rules():
    names = (found.name for found in pkgutil.walk_packages(tms.__path__, f"{tms.__name__}."))
    layers = ("backends", "frontends.onnx", "passes")
    wanted = tuple(f"{tms.__name__}.{layer}." for layer in layers)
    files = [import_module(name) for name in names if name.startswith(wanted)]
    return {
        costs.rule_key(item)
        for file in files
        for item in vars(file).values()
        if isinstance(item, Rule)
    }


@pytest.mark.long
def test_every_rule_has_a_case():
    """A new rule gets one in `samples/sized_programs.py`, `sized_onnx.py` or `sized_ir.py`."""
    fired = set().union(*(_measured(*key)[1] for key in GROUPS))
    excused = sorted(name for names in WITHOUT_A_CASE.values() for name in names)
    assert sorted(name for name, _ in all_rules() - fired) == excused


@pytest.mark.long
def test_a_table_is_noticed(monkeypatch):
    monkeypatch.setattr(selection, "MAX_TABLE", math.inf)
    faults, _ = measure(_fixed, ["f[K[:, None], K]"], "tosa")
    assert set(faults) >= {"f[K[:, None], K]: bytes", "file", "peak memory"}
