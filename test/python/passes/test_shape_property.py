"""Inferred shapes and dtypes agree with eager's, on PyTorch's own sample inputs for each op."""

import itertools
import random
import warnings

import pytest
import torch
from torch_mlir import ir
from traced_ir import DTYPE_CODES, Trace, call_eager, exact_type, is_registered, overload

from torch_mlir_static import passes
from torch_mlir_static.ir import analysis, ops
from torch_mlir_static.ir.types import TensorType

SEED = 0
DATA_DEPENDENT = {"bincount", "masked_select", "nonzero", "repeat_interleave", "unique_consecutive"}
UNTYPED = TensorType(None, None)


def aten_calls(samples_per_op, dtypes):
    """`(name, arguments, result)` for each sample that is one call of an op of the dialect."""
    from torch.testing._internal.common_methods_invocations import op_db

    for info, dtype in itertools.product(op_db, dtypes):
        base = info.aten_name or info.name.rpartition(".")[2]
        if dtype not in info.supported_dtypes("cpu") or not hasattr(torch.ops.aten, base):
            continue
        forms = (f"aten.{base}.{form}" for form in getattr(torch.ops.aten, base).overloads())
        names = [name.removesuffix(".default") for name in forms]
        if not (names := [name for name in names if is_registered(name)]):
            continue
        samples = list(itertools.islice(info.sample_inputs("cpu", dtype), 20 * samples_per_op))
        for sample in random.Random(SEED).sample(samples, min(samples_per_op, len(samples))):
            yield from itertools.islice(filter(None, (bind(name, sample) for name in names)), 1)


def bind(name, sample):
    given = [sample.input, *sample.args]
    keywords = {key: value for key, value in sample.kwargs.items() if key != "requires_grad"}
    parameters = overload(name)._schema.arguments
    if not set(keywords) <= {parameter.name for parameter in parameters}:
        return None
    keywords["device"] = None
    arguments = []
    for parameter in parameters:
        if given and not parameter.kwarg_only:
            value = given.pop(0)
        else:
            value = keywords.get(parameter.name, parameter.default_value)
        if isinstance(value, int) and parameter.N:
            value = [value] * parameter.N
        if isinstance(value, int) and str(parameter.type) == "float":
            value = float(value)
        arguments.append(value)
    try:
        result = call_eager(name, arguments)
    except (RuntimeError, IndexError, TypeError, ValueError):
        return None
    results = result if isinstance(result, tuple) else (result,)
    fits = not given and is_plain(arguments) and is_plain(results)
    return (name, arguments, results) if fits and all(map(torch.is_tensor, results)) else None


def is_plain(item):
    if isinstance(item, list | tuple):
        return all(map(is_plain, item))
    if isinstance(item, torch.Tensor):
        return item.layout == torch.strided and item.dtype in DTYPE_CODES
    return item is None or type(item) in (bool, int, float, str) or item in DTYPE_CODES


def inferred_types(name, arguments, results, declare_input, context):
    """The types that the op's results get, and why it raises; None if the dialect differs."""
    trace = Trace(lambda _: UNTYPED)

    def as_input(item):
        if isinstance(item, list | tuple):
            return [as_input(element) for element in item]
        return trace.argument(item, declare_input(item)) if torch.is_tensor(item) else item

    values = trace.call(name, *as_input(arguments), eager=results)
    try:
        module = ir.Module.parse(trace.text(values), context)
    except ir.MLIRError:
        return None
    raising = analysis.raising(module, check_declared=True)
    passes.refine_signatures(module) if passes.resolve(module) else None
    return [TensorType.of(value) for value in ops.walk(module)[-1].operands], [*raising.values()]


def agrees(inferred, exact):
    shape = exact.shape if inferred.shape is None else inferred.shape
    return (
        inferred.dtype in (None, exact.dtype)
        and len(shape) == len(exact.shape)
        and all(size in (None, right) for size, right in zip(shape, exact.shape, strict=True))
    )


def survey(samples_per_op, dtypes):
    """The faults, and for each op whether static inputs gave static results on all samples."""
    rng, context = random.Random(SEED), ops.new_context()

    def partly_known(tensor):
        shape = tuple(rng.choice([size, None]) for size in tensor.shape)
        return TensorType(shape, exact_type(tensor).dtype)

    faults, static = [], {}
    for name, arguments, results in aten_calls(samples_per_op, dtypes):
        exact = [exact_type(result) for result in results]
        for declare in (exact_type, partly_known):
            if (found := inferred_types(name, arguments, results, declare, context)) is None:
                continue
            types, raising = found
            if raising or not all(map(agrees, types, exact)):
                shown = [str(exact_type(a)) if torch.is_tensor(a) else a for a in arguments]
                faults.append((name, shown, raising or [*map(str, types)], [*map(str, exact)]))
            if declare is exact_type and name.split(".")[1] not in DATA_DEPENDENT:
                static[name] = static.get(name, True) and types == exact
    return faults, static


@pytest.mark.parametrize(
    ("samples_per_op", "dtypes"),
    [
        (4, [torch.float32, torch.int64]),
        pytest.param(
            40,
            [torch.float32, torch.float16, torch.int64, torch.int32, torch.uint8, torch.bool],
            marks=pytest.mark.long,
        ),
    ],
)
def test_inferred_types_are_eagers(samples_per_op, dtypes):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        faults, static = survey(samples_per_op, dtypes)
    assert not faults
    assert sum(static.values()) >= 250, sorted(name for name, found in static.items() if not found)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("signal", [torch.ones(40), torch.ones(2, 33, dtype=torch.complex64)])
def test_stft_has_eagers_shape(signal):
    name, context = "aten.stft.center", ops.new_context()
    for size, hop, center, onesided, as_complex in itertools.product(
        [8, 9], [None, 3], [True, False], [None, False], [True, False]
    ):
        options = [center, "reflect", False, onesided, as_complex, None]
        arguments = [signal, size, hop, None, None, *options]
        result = call_eager(name, arguments)
        (inferred,), raising = inferred_types(name, arguments, (result,), exact_type, context)
        assert (inferred.shape, raising) == (result.shape, [])
