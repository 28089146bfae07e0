"""A module on which a pass of torch-mlir crashes."""

import pytest

import torch_mlir_static as tms
from torch_mlir_static.debug import debugging
from torch_mlir_static.ir import pass_runner

WORKAROUND = "decomposable.reduceNumberAsWhole"
VARIANCE = """func.func @main(%x: !torch.vtensor<[],f32>) -> !torch.vtensor<[],f32> {
  %last = torch.constant.int -1
  %no = torch.constant.bool false
  %dims = torch.prim.ListConstruct %last : (!torch.int) -> !torch.list<int>
  %y = torch.aten.var.dim %x, %dims, %no, %no
    : !torch.vtensor<[],f32>, !torch.list<int>, !torch.bool, !torch.bool -> !torch.vtensor<[],f32>
  return %y : !torch.vtensor<[],f32>
}"""
"""Without `WORKAROUND`, torch-mlir crashes as it decomposes this."""
CRASH = "in its pass torch-decompose-complex-ops"


def crash(model):
    with pytest.raises(pass_runner.PassCrashError, match=CRASH), debugging(disable=WORKAROUND):
        tms.compile(model)
