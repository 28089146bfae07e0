"""The rules for quantize and dequantize."""

from dataclasses import replace
from typing import Any

import numpy as np

from torch_mlir_static.backends.rules.quantization import DIALECT
from torch_mlir_static.backends.tosa.quantized import codings
from torch_mlir_static.backends.tosa.quantized.reals import Coded, Constant, Real
from torch_mlir_static.backends.tosa.quantized.wide import Wide
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.selection import along
from torch_mlir_static.rewrite.tensor import as_array
from torch_mlir_static.support.arrays import Array
from torch_mlir_static.support.coding import Coding


@rule("quantize_per_tensor quantize_per_tensor.tensor quantize_per_channel", DIALECT)
def quantize(node: Node, x: Real, *parameters: Any) -> Real:
    """quantize(sums) -> rescale; of a function of codes -> a table"""
    if isinstance(x, Constant):
        scale, zero = _parameters(node, x, *parameters)
        steps = np.rint(x.values * (1 / scale).astype(np.float32)) + zero
        return Constant(as_array(steps.clip(*parameters[-3:-1]), node.result.dtype))
    coding, dtype = _coding(node), as_array(0, node.result.dtype).dtype
    if isinstance(x, Wide):
        return Coded.of_integers(x.encode(coding), dtype, coding)
    levels = coding.encode(x.table).astype(np.int64)
    return Coded(x.codes, Coding.of_integers(dtype).decode(levels).astype(dtype), coding, levels)


@rule("dequantize_per_tensor dequantize_per_tensor.tensor dequantize_per_channel", DIALECT)
def dequantize(node: Node, x: Real, *parameters: Any) -> Real:
    """dequantize(codes) -> the same codes, which now stand for real numbers"""
    if isinstance(x, Constant):
        return Constant(x.data, *_parameters(node, x, *parameters), x.name)
    coding = _coding(node)
    assert isinstance(x, Coded)  # As every 8-bit tensor is.
    levels = x.grid.encode(x.table).astype(np.int64)
    table = as_array(coding.decode(levels), node.result.dtype)
    return replace(x, table=table, coding=coding, levels=levels)


def _coding(node: Node) -> Coding:
    if node.name.endswith("per_channel"):
        node.decline("an activation has a scale for each channel")
    coding = codings.coding_of(node.op)
    return coding or node.decline("the codes are not 8 bits wide, or their scale is not constant")


def _parameters(node: Node, x: Constant, *given: Any) -> tuple[Array, Array]:
    """The scale and the zero point, shaped to broadcast."""

    def shaped(item: Any, dtype: type) -> Array:
        if not isinstance(item, Constant | int | float):
            node.decline("its scale or zero point is not constant")
        array: Array = np.asarray(item.values if isinstance(item, Constant) else item, dtype)
        return along(array, given[2], len(x.shape)) if array.size > 1 else array.reshape(())

    return shaped(given[0], np.float64), shaped(given[1] or 0, np.int64)
