"""ONNX's own node tests. Many at once are run in one module, since an engine is slow to start."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import onnx
from onnx import compose, numpy_helper
from outcomes import RIGHT, not_run, refused, wrong

import torch_mlir_static as tms

SLICE = ("add_uint16", "div_uint32", "triu_zero", "triu_neg")

_BATCH = 60
_SIZED_BY_DATA = {"Compress", "NonMaxSuppression", "NonZero", "Unique"}
_ROUNDING = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 1e-6, "float64": 0}
"""As a share of the largest element. Other dtypes must be equal."""


@dataclass
class Case:
    name: str
    model: onnx.ModelProto
    feeds: dict
    expected: list
    rtol: float

    @property
    def op(self):
        return self.model.graph.node[-1].op_type


@cache
def _node_tests():
    from onnx.backend.test.case import node

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return node.collect_testcases(None)


def _array(item):
    return numpy_helper.to_array(item) if isinstance(item, onnx.TensorProto) else item


def _case(test):
    inputs, outputs = (list(map(_array, side)) for side in test.data_sets[0])
    feeds = dict(zip((port.name for port in test.model.graph.input), inputs, strict=True))
    return Case(test.name.removeprefix("test_"), test.model, feeds, outputs, test.rtol)


def why_left_out(case):
    """The kind of a case that the sweep leaves out; None for one that it runs."""
    items, domains = [*case.feeds.values(), *case.expected], str(case.model.opset_import)
    kinds = {
        "expanded": "_expanded" in case.name,  # Another case, with its operator's body written out.
        "ai.onnx.ml": "ai.onnx.ml" in domains,
        "training": "training" in domains or case.name.startswith("training_"),
        "sequence": any(isinstance(item, list) for item in items),
        "strings": any(getattr(item, "dtype", np.dtype(int)).kind in "OUS" for item in items),
        "random": case.op == "Bernoulli",  # It expects the draws of NumPy's generator.
        "absent input": any(item is None for item in items),
    }
    return next((kind for kind, applies in kinds.items() if applies), None)


def all_cases():
    return list(map(_case, _node_tests()))


def cases():
    return [case for case in all_cases() if not why_left_out(case)]


def _compile(model, target):
    pad = any(node.op_type in _SIZED_BY_DATA for node in model.graph.node)
    return tms.compile(model, output_type=target, pad=pad)


def _with_constants(case, names):
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    for name in names:
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(case.feeds[name]), name))
    feeds = {name: array for name, array in case.feeds.items() if name not in names}
    return replace(case, model=model, feeds=feeds)


def _compilable(case, target):
    """The case with as few small inputs as need be made constants, as shapes and axes are."""
    small = [name for name, x in case.feeds.items() if np.ndim(x) <= 1 and np.size(x) <= 16]
    later = [name for name in small if name != next(iter(case.feeds))]
    for names in dict.fromkeys(map(tuple, ([], later, small))):
        try:
            _compile((candidate := _with_constants(case, names)).model, target)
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


def _compared(case, outputs):
    for ours, expected in zip(outputs, map(np.asarray, case.expected), strict=True):
        if (ours.shape, ours.dtype) != (expected.shape, expected.dtype):
            return wrong(f"{ours.dtype}{ours.shape} for {expected.dtype}{expected.shape}")
        if (rounding := _ROUNDING.get(expected.dtype.name)) is None:
            is_close = (ours == expected) | ((ours != ours) & (expected != expected))
        else:
            wide = expected.astype(np.float64)
            atol = rounding * np.abs(wide[np.isfinite(wide)]).max(initial=0)
            rtol = max(case.rtol, rounding)
            is_close = np.isclose(ours.astype(np.float64), wide, rtol, atol, equal_nan=True)
        if not is_close.all():
            return wrong(f"{ours[~is_close][:4]} for {expected[~is_close][:4]}")
    return RIGHT


def _run(cases, target):
    """Halves a batch that fails, to find the cases at fault."""
    failure = refused
    try:
        compiled, failure = _compile(_joined(cases), target), not_run
        outputs = iter(compiled(*(array for case in cases for array in case.feeds.values())))
    except tms.Error as error:
        if len(cases) == 1:
            yield cases[0].name, target, failure(error)
        else:
            yield from _run(cases[: len(cases) // 2], target)
            yield from _run(cases[len(cases) // 2 :], target)
        return
    for case in cases:
        yield case.name, target, _compared(case, [next(outputs) for _ in case.expected])


def outcomes(cases, targets):
    ready = {}  # A case that one target takes alone is likely to do for the next.
    for target in targets:
        by_opsets = defaultdict(list)
        for case in cases:
            try:
                ready[case.name] = ready.get(case.name) or _compilable(case, target)
            except tms.Error as error:
                yield case.name, target, refused(error)
            else:
                by_opsets[str(case.model.opset_import)].append(ready[case.name])
        for group in by_opsets.values():
            for start in range(0, len(group), _BATCH):
                yield from _run(group[start : start + _BATCH], target)
