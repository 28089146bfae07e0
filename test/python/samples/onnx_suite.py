"""ONNX's own node tests: compiles each, and runs many at once against their expected outputs."""

import warnings
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import compose, numpy_helper

import torch_mlir_static as tms

BATCH = 60
SIZED_BY_DATA = {"Compress", "NonMaxSuppression", "NonZero", "Unique"}
_BYTES = ("bool", "int8", "uint8")
RANDOM = {"Bernoulli", "RandomUniformLike"}


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    feeds: dict
    expected: list
    rtol: float
    atol: float

    @property
    def operators(self):
        return {node.op_type for node in self.model.graph.node}


def _array(item):
    return numpy_helper.to_array(item) if isinstance(item, onnx.TensorProto) else item


def _is_numeric(item):
    return isinstance(item, np.ndarray | np.generic) and item.dtype.kind not in "OUS"


def _has_small_ports(case):
    """Floats of 8 bits and fewer, and integers of 4 and fewer, which no engine takes."""
    dtypes = [np.asarray(item).dtype for item in (*case.feeds.values(), *case.expected)]
    return any(dtype.itemsize == 1 and dtype.name not in _BYTES for dtype in dtypes)


def collect():
    """All but strings, sequences, training, random results, `ai.onnx.ml` and expanded bodies."""
    from onnx.backend.test.case import node

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        found = node.collect_testcases(None)
    cases = []
    for test in found:
        inputs, outputs = (list(map(_array, side)) for side in test.data_sets[0])
        if (
            all(map(_is_numeric, inputs + outputs))
            and all(port.type.HasField("tensor_type") for port in test.model.graph.input)
            and not any(item.domain for item in test.model.opset_import)
            and not any(word in test.name for word in ("_expanded", "training_dropout"))
        ):
            names = (port.name for port in test.model.graph.input)
            feeds = dict(zip(names, map(np.asarray, inputs), strict=True))
            name = test.name.removeprefix("test_")
            cases.append(Case(name, test.model, feeds, outputs, test.rtol, test.atol))
    return [case for case in cases if not case.operators & RANDOM]


def _with_constants(case, names):
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    for name in names:
        model.graph.initializer.append(numpy_helper.from_array(case.feeds[name], name))
    feeds = {name: array for name, array in case.feeds.items() if name not in names}
    return Case(case.name, model, feeds, case.expected, case.rtol, case.atol)


def _compile(model, output_type):
    pad = any(node.op_type in SIZED_BY_DATA for node in model.graph.node)
    return tms.compile(model, output_type=output_type, pad=pad)


def _compilable(case, output_type):
    """The case with as few small inputs as need be made constants, as shapes and axes are."""
    small = [name for name, array in case.feeds.items() if array.ndim <= 1 and array.size <= 16]
    later = [name for name in small if name != next(iter(case.feeds))]
    for names in dict.fromkeys(map(tuple, ([], later, small))):
        try:
            _compile((candidate := _with_constants(case, names)).model, output_type)
        except tms.Error as error:
            refusal = error
            # With constants alone it would be folded, and test nothing. Only a shape may be so.
            if list(names) == later and not isinstance(error, tms.DynamicShapeError):
                break
        else:
            return candidate
    raise refusal


def _joined(cases):
    parts = [compose.add_prefix(case.model, f"{case.name}/") for case in cases]
    whole = parts[0]
    for part in parts[1:]:
        for field in ("node", "input", "output", "initializer"):
            getattr(whole.graph, field).extend(getattr(part.graph, field))
    return whole


def _is_right(case, outputs):
    for ours, expected in zip(outputs, map(np.asarray, case.expected), strict=True):
        if (ours.shape, ours.dtype) != (expected.shape, expected.dtype):
            return False
        # An error of rounding is relative to the largest element, and larger in 16 bits.
        wide = expected.astype(np.float64)
        rounding = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 1e-6}.get(expected.dtype.name, 0)
        rtol = max(case.rtol, rounding) if rounding or expected.dtype.kind == "f" else 0
        scale = np.abs(wide[np.isfinite(wide)]).max(initial=0)
        if not np.allclose(ours.astype(np.float64), wide, rtol, rounding * scale, equal_nan=True):
            return False
    return True


def _run(cases, output_type):
    """Halves a batch that does not run, to find the cases at fault."""
    try:
        inputs = [array for case in cases for array in case.feeds.values()]
        outputs = iter(_compile(_joined(cases), output_type)(*inputs))
    except tms.Error as error:
        if len(cases) == 1:
            return {cases[0].name: f"does not run: {error}"}
        half = len(cases) // 2
        return _run(cases[:half], output_type) | _run(cases[half:], output_type)
    results = {case.name: [next(outputs) for _ in case.expected] for case in cases}
    return {case.name: "wrong" for case in cases if not _is_right(case, results[case.name])}


def failures(cases, output_type):
    """For each case that is not right: "wrong", "does not run: ..." or "refused: ..."."""
    found, by_opset = {}, defaultdict(list)
    for case in cases:
        try:
            case = _compilable(case, output_type)
        except tms.Error as error:
            found[case.name] = f"refused: {error}"
            continue
        if _has_small_ports(case):
            found[case.name] = "does not run: no engine takes the type of a port"
        else:
            by_opset[case.model.opset_import[0].version].append(case)
    for group in by_opset.values():
        for start in range(0, len(group), BATCH):
            found |= _run(group[start : start + BATCH], output_type)
    return found
