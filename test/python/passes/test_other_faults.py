"""Faults of torch-mlir outside its canonicalizer. Each test fails once its workaround can go."""

from pathlib import Path

import pytest
import torch
import unaided
from test_odd_forms import VOLUME, parse, result_type, untyped
from torch import ones, tensor
from traced_ir import Trace, exact_type
from unaided import CRASHES, FAILS, HANGS, WRONG

import torch_mlir_static as tms
from torch_mlir_static import passes
from torch_mlir_static.ir import ops, tables

NO_OPTIONS = (None, None, None)
STFT = ("aten.stft.center", ones(64), 16, *NO_OPTIONS)

DECOMPOSITIONS = {
    "softmax-of-number": ("addDimToNormalize", HANGS, ("aten.softmax.int", ones(()), 0, None)),
    "one-hot": ("countClasses", WRONG, ("aten.one_hot", tensor([0, 4]), -1)),
    "circular-pad": (
        "dropTrailingZeroPads",
        HANGS,
        ("aten.pad", ones(1, 2, 5), [1, 2, 0, 0], "circular", None),
    ),
    "empty-repeat": ("foldEmptyResult", WRONG, ("aten.repeat", ones(3, 5), [2, 0])),
    "indices-without-dtype": (
        "makeIndicesAsInt64",
        HANGS,
        ("aten.tril_indices", 2, 2, 0, None, *NO_OPTIONS),
    ),
    "narrow-indices": (
        "makeIndicesAsInt64",
        FAILS,
        ("aten.triu_indices", 3, 3, 0, torch.int32, *NO_OPTIONS),
    ),
    "default-hop": ("nameDefaultHop", HANGS, (*STFT, True, "reflect", False, None, True, None)),
    "to-without-dtype": (
        "nameOwnDType",
        FAILS,
        ("aten.to.dtype_layout", ones(3), None, *NO_OPTIONS, False, True, None),
    ),
    "variance-of-number": (
        "reduceNumberAsWhole",
        CRASHES,
        ("aten.var.correction", ones(()), [-1], 0, False),
    ),
    "nonzero-of-number": (None, CRASHES, ("aten.nonzero", ones(()))),
    "conv-tbc": (None, FAILS, ("aten.conv_tbc", ones(9, 4, 5), ones(3, 5, 6), ones(6), 0)),
}
"""For each: our pattern, what torch-mlir does without it, and the op with its operands."""

SHAPE_LIBRARY = [
    (
        "aten.__interpolate.size_list_scale_list",
        ones(1, 2, 5),
        [7],
        None,
        "nearest",
        None,
        None,
        False,
    ),
    ("aten.avg_pool3d", VOLUME, [1, 2, 3], [], [0, 0, 0], False, True, None),
    ("aten.conv1d", ones(4, 5), ones(3, 4, 3), None, [1], [0], [1], 1),
    ("aten.conv2d.padding", ones(1, 4, 5, 5), ones(1, 4, 2, 3), None, [1, 1], "same", [3, 3], 1),
    ("aten.cosine_similarity", ones(2, 4, 3), ones(2, 4, 3), -1, 1e-8),
    ("aten.cross_entropy_loss", ones(2, 6, 5), ones(2, 5).long(), None, 0, -100, 0.0),
    ("aten.cross_entropy_loss", ones(2, 6, 5), ones(2, 6, 5), None, 0, -100, 0.0),
    ("aten.fft_rfft", ones(5, 6), 10, 1, None),
    ("aten.float_power.Tensor_Tensor", ones(()), ones(3)),
    ("aten.grid_sampler", ones(1, 2, 3, 4, 5), ones(1, 6, 7, 8, 3), 0, 0, False),
    ("aten.linalg_det", ones(2, 4, 3, 3)),
    ("aten.logaddexp", ones(2, 1), ones(3).double()),
    ("aten.masked_scatter", ones(3), ones(2, 3).bool(), ones(6)),
    ("aten.max_pool3d", VOLUME, [1, 2, 2], [], [0, 0, 0], [1, 1, 1], False),
    ("aten.norm.ScalarOpt_dim", ones(3, 6), 0, [0], False),
    ("aten.polar", ones(3), ones(2, 3)),
    ("aten.repeat_interleave.self_int", ones(3, 6), 2, -1, None),
    ("aten.stft.center", ones(64), 15, 4, None, None, True, "reflect", False, None, True, None),
]
INFER_TYPES = (
    "--torch-shape-refinement-pipeline",
    "--torch-reify-dtype-calculations",
    "--inline",
    "--torch-simplify-dtype-calculations",
    "--torch-drop-abstract-interp-calculations",
)


def typed(name, *operands):
    trace = Trace()
    result = trace.call(name, *(trace.argument(x) if torch.is_tensor(x) else x for x in operands))
    return trace, result


def slow_if_it_hangs(name):
    return pytest.param(name, marks=[pytest.mark.long] * (DECOMPOSITIONS[name][1] == HANGS))


@pytest.mark.parametrize("name", list(map(slow_if_it_hangs, DECOMPOSITIONS)))
def test_torch_mlir_still_cannot_decompose(name):
    _, symptom, form = DECOMPOSITIONS[name]
    assert unaided.outcome(*typed(*form), "--torch-decompose-complex-ops") == symptom


def test_each_pattern_for_decomposition_has_its_fault():
    ours = {name.partition(".")[2] for name in tables.PATTERNS if name.startswith("decomposable.")}
    covered = {pattern for pattern, _, _ in DECOMPOSITIONS.values() if pattern}
    assert ours == {*covered, "reduceNoDim"}


@pytest.mark.parametrize("form", SHAPE_LIBRARY, ids=[form[0] for form in SHAPE_LIBRARY])
def test_the_shape_library_is_still_wrong(form):
    trace, result = untyped(*form)
    passes.resolve(ours := parse(trace, result))
    assert result_type(ours) == exact_type(result.eager)
    _, theirs = unaided.run(trace.text([result]), *INFER_TYPES)
    assert result_type(theirs) != exact_type(result.eager)


def test_the_shape_library_still_counts_in_double():
    trace, result = untyped("aten.bincount", tensor([1, 2]), ones(2), 0)
    passes.resolve(ours := parse(trace, result))
    assert result_type(ours).dtype == exact_type(result.eager).dtype == "f32"
    assert result_type(unaided.run(trace.text([result]), *INFER_TYPES)[1]).dtype == "f64"


def any_over_no_dim():
    trace, result = typed("aten.any.dims", torch.eye(3, 6), [], True)
    assert result.eager.shape == (3, 6)
    failure, module = unaided.run(trace.text([result]), "--convert-torch-to-linalg")
    assert failure == FAILS or '"reduction"' in str(module)


def unknown_rank():
    trace = Trace(lambda _: "!torch.vtensor<*,f32>")
    x = trace.argument(ones(2, 6), "!torch.vtensor<*,f32>")
    text = trace.text([trace.call("aten.softmax.int", x, -1, None)])
    assert unaided.run(text, "--torch-decompose-complex-ops")[0] == CRASHES


def tuple_from_end():
    trace = Trace()
    pair = trace.op(
        "prim.TupleConstruct",
        [trace.argument(3), trace.argument(4)],
        ["!torch.tuple<int, int>"],
        [(3, 4)],
    )[0]
    result = trace.call("prim.TupleIndex", pair, -1, eager=4)
    # It reads before the first element. What lies there makes it crash, or give up.
    failure, module = unaided.run(trace.text([result]), "--canonicalize")
    assert failure == CRASHES or "prim.TupleIndex" in map(ops.name_of, ops.walk(module))


def tuple_result():
    case = Path(__file__).parents[2] / "Pipeline" / "tuple-result.mlir"
    assert unaided.run(case.read_text(), "--torch-adjust-calling-conventions")[0] == FAILS


def write_through_cast():
    text = """func.func @main(%v: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> {
      %x = torch.copy.to_tensor %v : !torch.tensor<[2],f32>
      %y = torch.aten.type_as %x, %x
          : !torch.tensor<[2],f32>, !torch.tensor<[2],f32> -> !torch.tensor<[2],f32>
      %z = torch.aten.neg_ %y : !torch.tensor<[2],f32> -> !torch.tensor<[2],f32>
      %r = torch.copy.to_vtensor %x : !torch.vtensor<[2],f32>
      return %r : !torch.vtensor<[2],f32>
    }"""
    x = ones(2)
    x.type_as(x).neg_()
    _, theirs = unaided.run(text, "--torch-reduce-op-variants", "--torch-maximize-value-semantics")
    assert torch.equal(unaided.evaluate(theirs, [ones(2)]), -x)
    assert torch.equal(unaided.evaluate(tms.compile(text.encode()).module, [ones(2)]), x)


def stale_size():
    text = """func.func @main(%v: !torch.vtensor<[2],f32>) -> !torch.int {
      %int0 = torch.constant.int 0
      %x = torch.copy.to_tensor %v : !torch.tensor<[2],f32>
      %y = torch.aten.unsqueeze_ %x, %int0 : !torch.tensor<[2],f32>, !torch.int -> !torch.tensor
      %n = torch.aten.size.int %x, %int0 : !torch.tensor<[2],f32>, !torch.int -> !torch.int
      return %n : !torch.int
    }"""
    assert ones(2).unsqueeze_(0).size(0) == 1
    assert unaided.evaluate(unaided.run(text, "--canonicalize")[1], [ones(2)]) == 2


PROGRAMS = {
    check.__name__.replace("_", "-"): check
    for check in (
        *(any_over_no_dim, unknown_rank, tuple_from_end, tuple_result),
        *(write_through_cast, stale_size),
    )
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_torch_mlir_still_goes_wrong_on(name):
    PROGRAMS[name]()
