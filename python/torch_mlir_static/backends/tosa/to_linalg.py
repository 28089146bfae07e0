"""MLIR's lowering of TOSA to linalg, for running it, put right where it departs from TOSA."""

import math

import numpy as np
from torch_mlir import ir

from torch_mlir_static.ir import literals, ops, pass_runner
from torch_mlir_static.ir.builder import Builder

_STAGE = "lowering to linalg"
_COMPUTING = (
    "func.func(tosa-to-scf,tosa-optional-decompositions,"
    "tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf},tosa-to-linalg)"
)
_THE_REST = (
    "func.func(tosa-to-tensor,tosa-to-arith{include-apply-rescale}),"
    "stablehlo-convert-to-signless,canonicalize"
)


def lower(module: ir.Module) -> None:
    pass_runner.run(module, _COMPUTING, _STAGE)
    _start_from_infinity(module)
    pass_runner.run(module, _THE_REST, _STAGE)


def _start_from_infinity(module: ir.Module) -> None:
    """MLIR starts a maximum from the least finite number, and pads a pool with it.

    The model's own constants and pads are still `tosa` ops here, so they are not touched.
    """
    for op in ops.find(module, "linalg.fill", "tensor.yield"):
        source, type = ops.producer(op.operands[0]), op.operands[0].type
        if source is None or source.name != "arith.constant" or not isinstance(type, ir.FloatType):
            continue
        number = source.attributes["value"].value
        with np.errstate(over="ignore"):
            is_limit = np.isinf(np.array(number * 1.5).astype(literals.numpy_dtype(str(type))))
        if is_limit:
            infinity = ir.FloatAttr.get(type, math.copysign(math.inf, number), op.location)
            op.operands[0] = (
                Builder(op).create("arith.constant", [type], (), {"value": infinity}).result
            )
