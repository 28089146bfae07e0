"""Each fault in docs/stock-faults.md: we give eager's result, and stock still does not.

When `test_stock_still_has_the_fault` fails, stock has mended that fault, and its shield can go.
"""

import re
import subprocess
from math import nan
from pathlib import Path

import pytest
import torch
from test_fold_property import folded_result, same
from torch import tensor
from torch_mlir import ir
from traced_ir import EagerRaisedError, Trace, exact_type

from torch_mlir_static import passes
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static_opt import stock_binary

NO_OPTIONS = (None, None, None)


def on_constants(name, *operands, resource=False, eager=None):
    def build(trace):
        values = [trace.literal(o, resource) if torch.is_tensor(o) else o for o in operands]
        return trace.call(name, *values, eager=eager)

    return build


def wrap(trace, scalar):
    return trace.call("prim.NumToTensor.Scalar", scalar, eager=tensor(scalar.eager))


def constant_over_product(trace):
    return trace.call("aten.floordiv.int", 12, trace.call("aten.mul.int", trace.argument(3), 12))


def tensor_of_int(trace):
    flag = trace.call("aten.tensor.int", trace.argument(5), torch.bool, None, False)
    return trace.call("aten.Int.Tensor", flag)


def item_of_full(trace):
    filled = trace.call("aten.full", [], trace.argument(5), torch.bool, *NO_OPTIONS)
    return trace.call("aten.item", filled, eager=1)


def equal_to_itself(name, value):
    def build(trace):
        argument = trace.argument(value)
        return trace.call(name, argument, argument)

    return build


def where_of_one_value(trace):
    x = trace.argument(tensor([1.0]))
    return trace.call("aten.where.self", trace.argument(tensor([True, False])), x, x)


def floor_of_bool(trace):
    flags = trace.literal(tensor([True]))
    with pytest.raises(RuntimeError):
        flags.eager.floor()
    return trace.op("aten.floor", [flags], [flags.type], [None])[0]


def cat_of_scalars(trace):
    return trace.call("aten.cat", [trace.literal(tensor(2))] * 2, 0)


FAULTS = {
    "int-remainder": on_constants("aten.remainder.int", -13, 8),
    "int-floordiv": on_constants("aten.floordiv.int", 2**62 + 3, 2**53 + 1),
    "int-floordiv-by-zero": on_constants("aten.floordiv.int", 8, 0),
    "range-length": on_constants("aten.__range_length", 5, 2, 1),
    "tensor-remainder": on_constants("aten.remainder.Scalar", tensor([-13, 5]), 8),
    "tensor-floor-division": on_constants("aten.div.Tensor_mode", tensor(10), tensor(-4), "floor"),
    "tensor-division-by-zero": on_constants("aten.div.Tensor_mode", tensor(8), tensor(0), "floor"),
    "scalar-division": on_constants("aten.div.Scalar_mode", tensor(2**62 + 3), 3, "trunc"),
    "negative-alpha": on_constants("aten.add.Tensor", tensor(10.0), tensor(2.0), -3),
    "negative-scalar": on_constants("aten.mul.Scalar", tensor([1.5, 2.0]), -2),
    "int-compared-with-float": on_constants("aten.gt.Scalar", tensor(7), 2.5),
    "float-compared-with-int": on_constants("aten.ge.Scalar", tensor(7.0).double(), 1),
    "item-of-true": on_constants("aten.item", tensor(True), eager=1),
    "float-resource": on_constants("aten.FloatImplicit", tensor(6.0), resource=True),
    "bool-fill": on_constants("aten.full", [2], 2, torch.bool, *NO_OPTIONS),
    "slice-step": on_constants("aten.slice.Tensor", tensor([2, 3, 5, 7]), 0, 0, 4, 3),
    "rounded-bool": floor_of_bool,
    "invalid-cat": cat_of_scalars,
    "constant-over-product": constant_over_product,
    "dropped-cast": tensor_of_int,
    "item-of-full": item_of_full,
    "float-of-int": lambda t: t.call("aten.Float.Tensor", wrap(t, t.argument(3))),
    "zero-over-float": lambda t: t.call("aten.div.float", 0.0, t.argument(nan)),
    "nan-tensor": equal_to_itself("aten.eq.Tensor", tensor([nan, 1.0])),
    "nan-scalar": equal_to_itself("aten.eq.float", nan),
    "where-broadcast": where_of_one_value,
    "float-exponent": lambda t: t.call("aten.pow.Tensor_Scalar", t.argument(tensor([9])), 70.0),
    "bool-exponent": lambda t: t.call(
        "aten.pow.Tensor_Tensor", t.argument(tensor([2.0, 4.0])), t.literal(tensor(True))
    ),
    "unflatten-from-end": lambda t: t.call(
        "aten.unflatten.int", t.argument(torch.arange(6).view(2, 3)), -1, [3, 1]
    ),
    "any-of-bytes": lambda t: t.call("aten.any.dims", t.argument(tensor([7]).byte()), [0], True),
}
MUTATION = "mutated-tensor"


def build(name):
    trace = Trace(exact_type)
    try:
        return trace, FAULTS[name](trace)
    except EagerRaisedError as error:
        return trace, error.result


def computes(text, trace, result):
    """Whether `text` gives eager's result on the traced arguments. Our folds evaluate it."""
    try:
        module = ir.Module.parse(text, ops.new_context())
    except ir.MLIRError:
        return False
    block = ops.entry_function(module).regions[0].blocks[0]
    builder = Builder(block.operations[0].operation)
    for parameter, argument in zip(block.arguments, trace.arguments, strict=True):
        value = argument.eager
        parameter.replace_all_uses_with(
            builder.value(value.numpy() if torch.is_tensor(value) else value)
        )
    passes.resolve(module)
    got = folded_result(module)
    if result.eager is None or got is None:
        return got is result.eager
    return same(got, result.eager, is_exact=True)


def stock_canonicalize(text):
    done = subprocess.run(
        [stock_binary(), "--canonicalize"], input=text, capture_output=True, text=True, timeout=60
    )
    return done.stdout if done.returncode == 0 else None


@pytest.mark.parametrize("name", FAULTS)
def test_we_give_eagers_result(name):
    trace, result = build(name)
    module = ir.Module.parse(trace.text([result]), ops.new_context())
    passes.canonicalize(module)
    assert computes(str(module), trace, result), module


@pytest.mark.parametrize("name", FAULTS)
def test_stock_still_has_the_fault(name):
    trace, result = build(name)
    text = stock_canonicalize(trace.text([result]))
    assert text is None or not computes(text, trace, result), text


def test_stock_still_reads_a_mutated_tensor_as_it_was_made():
    case = Path(__file__).parents[2] / "Cases" / "inplace-add-of-argument.mlir"
    assert "torch.aten.Int.Tensor" not in stock_canonicalize(case.read_text())


def test_the_docs_list_these_faults():
    page = (Path(__file__).parents[3] / "docs" / "stock-faults.md").read_text()
    assert set(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE)) == {*FAULTS, MUTATION}
