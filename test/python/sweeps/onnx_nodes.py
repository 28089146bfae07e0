"""ONNX's own node tests. Many at once are run in one module, which costs an engine less."""

import warnings
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import onnx
from onnx import compose, numpy_helper
from outcomes import RIGHT, not_run, refused, wrong
from standing_engine import NotLoadedError, StandingEngine

import torch_mlir_static as tms
from torch_mlir_static.run import RunError

SLICE = (
    *("attention_23_boolmask_fullymasked_row_nan_robustness", "sce_mean_weight_ii", "triu_neg"),
    *("triu_zero", "div_uint32", "bitcast_float32_to_int32", "cast_FLOAT_to_FLOAT8E4M3FN"),
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
)

_BATCH = 60
_DRAWS = 4096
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
    case = Case(test.name.removeprefix("test_"), test.model, feeds, outputs, test.rtol)
    return _drawn_often(case) if case.op == "Bernoulli" else case


def _drawn_often(case):
    """It expects the draws of NumPy's generator. In their place, we check the share of ones."""
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    for port in (*model.graph.input, *model.graph.output):
        port.type.tensor_type.shape.dim[0].dim_value *= _DRAWS
    feeds = {name: np.tile(chances, _DRAWS) for name, chances in case.feeds.items()}
    return replace(case, model=model, feeds=feeds)


def _compared_draws(case, draws):
    (chances,), (expected,) = case.feeds.values(), case.expected
    if (draws.shape, draws.dtype) != (chances.shape, expected.dtype) or (draws**2 != draws).any():
        return wrong(f"{draws.dtype}{draws.shape} with {draws[:4]}")
    shares, chances = (each.reshape(_DRAWS, -1).mean(0) for each in (draws, chances))
    is_likely = abs(shares - chances) <= 5 * np.sqrt(chances * (1 - chances) / _DRAWS)
    return RIGHT if is_likely.all() else wrong(f"{shares} for {chances}")


def why_left_out(case):
    """The kind of a case that the sweep leaves out; None for one that it runs."""
    items, domains = [*case.feeds.values(), *case.expected], str(case.model.opset_import)
    kinds = {
        "expanded": "_expanded" in case.name,  # Another case, with its operator's body written out.
        "ai.onnx.ml": "ai.onnx.ml" in domains,
        "training": "training" in domains or case.name.startswith("training_"),
        "sequence": any(isinstance(item, list) for item in items),
        "strings": any(getattr(item, "dtype", np.dtype(int)).kind in "OUS" for item in items),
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


def _is_small(x):
    return x is not None and np.ndim(x) <= 1 and np.size(x) <= 16


def _compilable(case, target):
    """The case with as few small inputs as need be made constants, as shapes and axes are."""
    small = [name for name, x in case.feeds.items() if _is_small(x)]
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
    if case.op == "Bernoulli":
        return _compared_draws(case, *outputs)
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


def _outputs(engine, cases, target):
    compiled = _compile(_joined(cases), target)
    feeds = {f"{case.name}/{name}": x for case in cases for name, x in case.feeds.items()}
    try:
        return engine.call(compiled, **feeds)
    except NotLoadedError:
        if len(cases) > 1:
            raise
    return compiled(**feeds)  # It tries the other engines.


def _run(engine, cases, target):
    """Halves a batch that fails, to find the cases at fault."""
    try:
        outputs = iter(_outputs(engine, cases, target))
    except (tms.Error, NotLoadedError) as error:
        if len(cases) == 1:
            yield cases[0].name, target, _failure(error)
        else:
            yield from _run(engine, cases[: len(cases) // 2], target)
            yield from _run(engine, cases[len(cases) // 2 :], target)
        return
    for case in cases:
        yield case.name, target, _compared(case, [next(outputs) for _ in case.expected])


def _failure(error):
    if not isinstance(error, RunError):
        return refused(error)
    return not_run(error) if "cannot compile" in str(error) else wrong(error)


def outcomes(cases, targets):
    ready = {}  # A case that one target takes alone is likely to do for the next.
    for target in targets:
        groups = defaultdict(list)
        for case in cases:
            try:
                ready[case.name] = ready.get(case.name) or _compilable(case, target)
            except tms.Error as error:
                yield case.name, target, refused(error)
            else:
                lacks_input = any(x is None for x in case.feeds.values())
                groups[str(case.model.opset_import), lacks_input].append(ready[case.name])
        with closing(StandingEngine()) as engine:
            for group in groups.values():
                for start in range(0, len(group), _BATCH):
                    yield from _run(engine, group[start : start + _BATCH], target)
