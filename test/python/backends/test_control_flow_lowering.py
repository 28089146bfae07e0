"""Loops and branches on the back ends that have neither."""

import pytest
import torch
from torch_mlir import ir

import torch_mlir_static as tms
from torch_mlir_static.ir.ops import new_context
from torch_mlir_static.passes import loops

T = "!torch.vtensor<[3],f32>"
X = torch.tensor([1.0, -2.0, 0.5])

ADD_COUNTER = f"%w = torch.aten.add.Scalar %v, %i, %one : {T}, !torch.int, !torch.int -> {T}"
UNTIL_THREE = "%go = torch.aten.lt.int %i, %three : !torch.int, !torch.int -> !torch.bool"


def loop(body, start="%x", result="%y", go="%true", counter="%i", carried="%v", gives="%w"):
    return f"""
    {result} = torch.prim.Loop %trips, %true, init({start}) {{
    ^body({counter}: !torch.int, {carried}: {T}):
      {body}
      torch.prim.Loop.condition {go}, iter({gives} : {T})
    }} : (!torch.int, !torch.bool, {T}) -> {T}"""


def module_of(body, trips):
    text = f"""
    func.func @main(%x: {T}) -> {T} {{
      %true = torch.constant.bool true
      %one = torch.constant.int 1
      %three = torch.constant.int 3
      %trips = torch.constant.int {trips}
      {body}
      return %y : {T}
    }}"""
    return ir.Module.parse(text, new_context())


def check(module, target, expected):
    compiled = tms.compile(module, output_type=target)
    assert (found := compiled.verify([X.numpy()], expected=[expected.numpy()])), found


@pytest.mark.parametrize("trips", [0, 1, 5])
def test_a_counted_loop(trips):
    check(module_of(loop(ADD_COUNTER), trips), "tosa", X + sum(range(trips)))


@pytest.mark.parametrize("target", ["tosa", "stablehlo", "linalg-on-tensors"])
def test_nested_loops(target):
    inner = loop(ADD_COUNTER, start="%u", result="%z")
    outer = loop(inner, counter="%j", carried="%u", gives="%z")
    check(module_of(outer, 4), target, X + 4 * sum(range(4)))


@pytest.mark.parametrize("target", ["stablehlo", "linalg-on-tensors"])
@pytest.mark.parametrize(("trips", "made"), [(2**63 - 1, 4), (3, 3)])
def test_a_while_loop_ends_by_its_condition_or_its_limit(trips, made, target):
    module = module_of(loop(f"{ADD_COUNTER}\n{UNTIL_THREE}", go="%go"), trips)
    check(module, target, X + sum(range(made)))


def test_a_loop_over_the_budget_is_named():
    with pytest.raises(tms.LoweringError, match=r"prim\.Loop: 1 use.*1,000,000,000 trips") as error:
        tms.compile(module_of(loop(ADD_COUNTER), 10**9), output_type="tosa")
    assert f"{loops.MAX_UNROLLED_OPS:,}" in str(error.value)
    assert "linalg-on-tensors" in error.value.working


@pytest.mark.parametrize(("limit", "made"), [(9, 4), (2, 2)])
def test_a_loop_that_ends_by_data_runs_to_its_limit_and_keeps_its_result(limit, made):
    while_small = f"""{ADD_COUNTER}
      %below = torch.aten.lt.Scalar %w, %three : {T}, !torch.int -> !torch.vtensor<[3],i1>
      %any = torch.aten.any %below : !torch.vtensor<[3],i1> -> !torch.vtensor<[],i1>
      %go = torch.aten.Bool.Tensor %any : !torch.vtensor<[],i1> -> !torch.bool"""
    check(module_of(loop(while_small, go="%go"), limit), "tosa", X + sum(range(made)))


def test_a_loop_that_ends_by_data_is_named():
    until_positive = f"""{ADD_COUNTER}
      %any = torch.aten.any %w : {T} -> !torch.vtensor<[],i1>
      %go = torch.aten.Bool.Tensor %any : !torch.vtensor<[],i1> -> !torch.bool"""
    with pytest.raises(tms.LoweringError, match="trips depends on data"):
        tms.compile(module_of(loop(until_positive, go="%go"), 2**63 - 1), output_type="tosa")


def branch(otherwise):
    return f"""
      %sum = torch.aten.max %x : {T} -> !torch.vtensor<[],f32>
      %top = torch.aten.Float.Tensor %sum : !torch.vtensor<[],f32> -> !torch.float
      %zero = torch.constant.float 0.0
      %up = torch.aten.gt.float %top, %zero : !torch.float, !torch.float -> !torch.bool
      %y = torch.prim.If %up -> ({T}) {{
        %a = torch.aten.exp %x : {T} -> {T}
        torch.prim.If.yield %a : {T}
      }} else {{
        {otherwise}
        %b = torch.aten.neg %x : {T} -> {T}
        torch.prim.If.yield %b : {T}
      }}"""


@pytest.mark.parametrize("target", ["tosa", "stablehlo"])
def test_a_branch_on_data(target):
    compiled = tms.compile(module_of(branch(""), 0), output_type=target)
    for x in X, -X.abs():
        expected = (x.exp() if x.max() > 0 else -x).numpy()
        assert (found := compiled.verify([x.numpy()], expected=[expected])), found
