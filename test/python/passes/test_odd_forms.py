"""Forms of an op on which stock's shape library or decomposition goes wrong, against eager."""

import pytest
import torch
from torch import ones
from torch_mlir import ir
from traced_ir import Trace, exact_type

import torch_mlir_static as tms
from torch_mlir_static import passes
from torch_mlir_static.ir import ops, signatures
from torch_mlir_static.ir.types import TensorType

VOLUME = ones(1, 1, 4, 6, 6)
FORMS = [
    ("aten.adaptive_avg_pool2d", ones(1, 2, 4, 4), [0, 2]),
    ("aten.any.dims", ones(3, 6), [], True),
    ("aten.avg_pool3d", VOLUME, [1, 2, 3], [], [0, 0, 0], False, True, None),
    ("aten.float_power.Tensor_Tensor", ones(()), ones(3)),
    ("aten.grid_sampler", ones(1, 2, 3, 4, 5), ones(1, 6, 7, 8, 3), 0, 0, False),
    ("aten.linalg_det", ones(2, 4, 3, 3)),
    ("aten.logaddexp", ones(3), ones(3).double()),
    ("aten.max_pool3d", VOLUME, [1, 2, 2], [], [0, 0, 0], [1, 1, 1], False),
    ("aten.norm.ScalarOpt_dim", ones(3, 6), 0, [0], False),
    ("aten.repeat", ones(3, 5), [2, 0]),
    ("aten.repeat_interleave.self_int", ones(3, 6), 2, -1, None),
    ("aten.to.dtype_layout", ones(3), None, None, None, None, False, True, None),
    ("aten.triu_indices", 3, 3, 0, torch.int32, None, None, None),
    ("aten.var.correction", ones(()), [-1], 0, False),
]


def untyped(name, *operands):
    trace = Trace(lambda _: "!torch.vtensor")
    result = trace.call(name, *(trace.argument(x) if torch.is_tensor(x) else x for x in operands))
    return trace, result


def parse(trace, result):
    return ir.Module.parse(trace.text([result]), ops.new_context())


def result_type(module):
    return TensorType.of(signatures.results(module)[0])


@pytest.mark.parametrize("form", FORMS, ids=[form[0] for form in FORMS])
def test_the_type_is_eagers(form):
    trace, result = untyped(*form)
    module = parse(trace, result)
    assert result_type(tms.compile(module).module) == exact_type(result.eager)
    passes.canonicalize(module)
    assert result_type(module) == exact_type(result.eager)


def test_one_hot_counts_the_classes_of_a_constant():
    trace = Trace(lambda _: "!torch.vtensor")
    result = trace.call("aten.one_hot", trace.literal(torch.tensor([0, 4])), -1)
    assert result_type(tms.compile(parse(trace, result)).module) == exact_type(result.eager)


@pytest.mark.parametrize(
    "split", [("aten.chunk", 3, -1), ("aten.split.Tensor", 3, 1), ("aten.unbind.int", 1)]
)
@pytest.mark.parametrize("position", [1, -1])
def test_one_piece_of_a_split(split, position):
    x = torch.arange(14.0).view(2, 7)
    trace, pieces = untyped(split[0], x, *split[1:])
    piece = pieces.eager[position]
    compiled = tms.compile(
        parse(trace, trace.call("aten.__getitem__.t", pieces, position, eager=piece))
    )
    assert compiled.verify([x], expected=[piece]).ok


@pytest.mark.parametrize(
    "use", [("aten.roll", [1], [-1]), ("aten.softmax.int", -1, None), ("aten.nonzero",)]
)
def test_an_unknown_rank_is_reported_and_never_reaches_stock(use):
    trace = Trace(lambda _: "!torch.vtensor")
    squeezed = trace.call("aten.squeeze", trace.argument(ones(2, 6), "!torch.vtensor<[?,6],f32>"))
    with pytest.raises(tms.DynamicShapeError, match="dim 0 of input 'arg0' is not pinned"):
        tms.compile(parse(trace, trace.call(use[0], squeezed, *use[1:])))


def test_a_decomposition_that_changes_the_result_is_refused():
    form = "aten.conv_tbc", ones(9, 4, 5), ones(3, 5, 6), ones(6), 0
    with pytest.raises(tms.LoweringError, match="decomposes the model wrongly"):
        tms.compile(parse(*untyped(*form)))
