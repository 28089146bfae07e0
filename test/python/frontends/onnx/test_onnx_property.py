"""Random shape programs: each static dim is onnxruntime's, whatever the free dims are."""

import random

import numpy as np
import pytest
from onnx_models import converted, model

import torch_mlir_static as tms
from torch_mlir_static.frontends.onnx.runtime import Reference
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import TensorType

END = 2**63 - 1
STEPS = [
    # {t} is a matrix, {n} and {m} are one-element vectors, and {o} is the new name.
    ("t", "{o}_ = Concat<axis=0>({n}, minus) {o} = Reshape({t}, {o}_)"),
    ("t", "{o}_ = Concat<axis=0>(minus, {n}) {o} = Reshape({t}, {o}_)"),
    ("t", "{o}_ = Concat<axis=0>({n}, {m}) {o} = Expand({t}, {o}_)"),
    ("t", "{o}_ = Concat<axis=0>({n}, {m}) {o} = ConstantOfShape({o}_)"),
    ("t", "{o}_ = Concat<axis=0>({n}, one) {o} = Tile({t}, {o}_)"),
    ("t", "{o}_ = Concat<axis=0>(zero, {n}, {m}, zero) {o} = Pad({t}, {o}_)"),
    ("t", "{o} = Slice({t}, {n}, {m}, zero)"),
    ("t", "{o} = Slice({t}, {n}, end, one)"),
    ("t", "{o} = Slice({t}, {n}, {m}, one, minus)"),
    ("t", "{o} = Concat<axis=1>({t}, {t})"),
    ("t", "{o} = Transpose({t})"),
    ("t", "{o} = Flatten<axis=0>({t})"),
    ("n", "{o}a = Squeeze({n}) {o}b = Squeeze({m}) {o}_ = Range({o}a, {o}b, i) {o} = Shape({o}_)"),
    *[("n", "{o} = Shape<start=1>({t})"), ("n", "{o} = Shape<end=1>({t})")] * 3,
    *[("n", f"{{o}} = {op}({{n}}, {{m}})") for op in ("Add", "Sub", "Mul", "Min", "Max")],
    *[("n", f"{{o}} = {op}({{n}}, {by})") for op in ("Div", "Mod") for by in ("two", "less")],
    *[("n", f"{{o}} = {op}({{n}})") for op in ("Neg", "Abs")],
    *[
        ("n", f"{{o}}_ = {op}({{n}}, {{m}}) {{o}} = {use}")
        for op in ("Equal", "Less", "GreaterOrEqual")
        for use in ("Where({o}_, two, {n})", "Cast<to=7>({o}_)")
    ],
]
NUMBERS = {"zero": 0, "one": 1, "two": 2, "minus": -1, "less": -3}


def program(seed):
    rng = random.Random(seed)
    names = {"t": ["x"], "n": [*NUMBERS, "rows", "rows", "columns", "columns"]}
    lines = ["rows = Shape<end=1>(x) columns = Shape<start=1>(x)"]
    for index in range(7):
        kind, step = rng.choice(STEPS)
        n, m = (rng.choice(names["n"] + names["n"][-2:] * 2) for _ in range(2))
        lines.append(step.format(o=f"v{index}", t=rng.choice(names["t"]), n=n, m=m))
        names[kind].append(f"v{index}")
    # Each number becomes a size too, so that its value is seen.
    lines += [f"{n}x = Abs({n}) {n}y = ConstantOfShape({n}x)" for n in names["n"] if n[0] == "v"]
    outputs = [*names["t"][1:], *(f"{n}y" for n in names["n"] if n[0] == "v")]
    constants = ", ".join(f"int64[1] {k} = {{{v}}}" for k, v in {**NUMBERS, "end": END}.items())
    return (
        f"(float[a,b] x) => ({', '.join(f'float[] {name}' for name in outputs)})"
        f"<{constants}, int64 i = {{1}}> {{ {chr(10).join(lines)} }}"
    )


def resolved_shapes(source, shape):
    module = converted(source, pins=Pins({"x": shape})).module
    results = ops.entry_function(module).attributes["function_type"].value.results
    return [TensorType.of(type).shape for type in results]


@pytest.mark.parametrize("count", [150, pytest.param(3000, marks=pytest.mark.long)])
def test_static_dims_are_right(count):
    compared = 0
    for seed in range(count):
        source = model(text := program(seed))
        reference, actual = Reference(source, ["x"]), {}
        for rows in (1, 2, 3, 6, 7):
            try:
                actual[rows] = [y.shape for y in reference([np.ones((rows, 6), np.float32)])]
            except tms.InputError:
                continue  # The program is not valid for this size.
        if not actual:
            continue
        rows = max(actual)
        assert resolved_shapes(source, (rows, 6)) == actual[rows], text
        for index, shape in enumerate(resolved_shapes(source, (None, 6))):
            for found in actual.values():
                assert all(a in (None, b) for a, b in zip(shape, found[index], strict=True)), text
        compared += 1
    assert compared > count // 3
