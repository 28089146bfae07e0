"""The faults of torch-mlir's canonicalizer: we give eager's result, and torch-mlir still does not.

When `test_stock_still_has_the_fault` fails, torch-mlir has changed. If it now gives the right
result, the workaround can go.
"""

import re
from math import nan
from pathlib import Path

import pytest
import torch
import unaided
from test_other_faults import DECOMPOSITIONS, PROGRAMS
from torch import ones, tensor
from torch_mlir import ir
from traced_ir import EagerRaisedError, Trace, exact_type
from unaided import CRASHES, FAILS, RIGHT, WRONG

import torch_mlir_static as tms
from torch_mlir_static import passes
from torch_mlir_static.ir import ops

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
    "wide-scalar-compared": on_constants("aten.lt.Scalar", tensor([127, -128]).char(), 128),
    "item-of-true": on_constants("aten.item", tensor(True), eager=1),
    "float-resource": on_constants("aten.FloatImplicit", tensor(6.0), resource=True),
    "bool-fill": on_constants("aten.full", [2], 2, torch.bool, *NO_OPTIONS),
    "slice-step": on_constants("aten.slice.Tensor", tensor([2, 3, 5, 7]), 0, 0, 4, 3),
    "large-slice-step": on_constants("aten.slice.Tensor", torch.arange(5000), 0, 0, 4, 3),
    "rounded-bool": floor_of_bool,
    "invalid-cat": cat_of_scalars,
    "constant-over-product": constant_over_product,
    "product-over-factor": lambda t: t.call(
        "aten.floordiv.int", t.call("aten.mul.int", t.argument(2**62), 6), 6
    ),
    "resource-fill": lambda t: t.call(
        "aten.masked_fill.Tensor",
        *(t.argument(ones(2)), t.argument(tensor([True, False])), t.literal(tensor(3.0), True)),
    ),
    "cat-of-empties": lambda t: t.call("aten.cat", [t.argument(ones(0, 2))] * 2, 0),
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
SYMPTOMS = {
    **dict.fromkeys(["int-compared-with-float", "invalid-cat"], CRASHES),
    **dict.fromkeys(["slice-step", "large-slice-step"], CRASHES),
    **dict.fromkeys(["float-of-int", "where-broadcast", "unflatten-from-end"], FAILS),
}
"""Where it is not a wrong result."""


def build(name):
    trace = Trace(exact_type)
    try:
        return trace, FAULTS[name](trace)
    except EagerRaisedError as error:
        return trace, error.result


@pytest.mark.parametrize("name", FAULTS)
def test_we_give_eagers_result(name):
    trace, result = build(name)
    module = ir.Module.parse(trace.text([result]), ops.new_context())
    passes.canonicalize(module)
    assert unaided.judge(module, trace, result) == RIGHT, module


@pytest.mark.parametrize("name", [name for name in FAULTS if name != "float-exponent"])
def test_stock_still_has_the_fault(name):
    assert unaided.outcome(*build(name), "--canonicalize") == SYMPTOMS.get(name, WRONG)


@pytest.mark.parametrize("name", ["item-of-full", "any-of-bytes", "bool-exponent", "nan-tensor"])
def test_the_fault_does_not_come_back_in_the_back_end(name):
    trace, result = build(name)
    compiled = tms.compile(trace.text([result]).encode(), output_type="linalg-on-tensors")
    assert compiled.verify([x.eager for x in trace.arguments], expected=[result.eager]).ok


def test_stock_still_makes_a_float_exponent_an_int():
    trace, result = build("float-exponent")
    _, module = unaided.run(trace.text([result]), "--canonicalize")
    power = ops.walk(module)[-2]
    assert ops.name_of(power) == "aten.pow.Tensor_Scalar"
    assert (trace.arguments[0].eager ** ops.constant(power.operands[1])).dtype != result.eager.dtype


def test_stock_still_reads_a_mutated_tensor_as_it_was_made():
    case = Path(__file__).parents[2] / "Cases" / "inplace-add-of-argument.mlir"
    _, module = unaided.run(case.read_text(), "--canonicalize")
    assert len(ones(int(tensor(4).add_(3)))) == 7
    assert len(unaided.evaluate(module, [3])) == 4


def test_the_docs_list_these_faults():
    page = (Path(__file__).parents[3] / "docs/contributing/torch-mlir-faults.md").read_text()
    listed = re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE)
    assert sorted(listed) == sorted([*FAULTS, MUTATION, *DECOMPOSITIONS, *PROGRAMS])
