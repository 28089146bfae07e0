"""Tensors and numbers as constants in the IR."""

from typing import Any

import numpy as np
import torch
from torch_mlir import ir
from torch_mlir.extras import fx_importer as stock

from torch_mlir_static.frontends.pytorch import arrays
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import ELEMENT_TYPES

_INLINE_ELEMENTS = 64


def create(builder: Builder, types: Any, tensor: torch.Tensor) -> ir.Value:
    """A literal with its own copy of the elements, which later changes to `tensor` do not reach."""
    if tensor.layout is not torch.strided or tensor.is_quantized:
        raise NotImplementedError("a sparse or quantized tensor cannot be a literal")
    is_small = tensor.numel() <= _INLINE_ELEMENTS and not tensor.is_complex()
    if (is_small or tensor.dtype is torch.bool) and arrays.dtype_name(
        tensor.dtype
    ) in ELEMENT_TYPES:
        return builder.literal(arrays.to_array(tensor))
    name = "_".join(["torch_tensor", *map(str, tensor.shape), str(tensor.dtype)])
    data = arrays.to_bytes(tensor)
    value = ir.DenseResourceElementsAttr.get_from_buffer(
        data, name, stock.create_mlir_tensor_type(tensor), alignment=tensor.element_size()
    )
    type = types.tensor_to_vtensor_type(tensor)
    return builder.create("torch.vtensor.literal", [type], (), {"value": value}).result


def number(builder: Builder, types: Any, value: Any, dtype: torch.dtype) -> ir.Value:
    """A 0-d tensor of `dtype` for a Python number or an IR scalar."""
    if not isinstance(value, ir.Value):  # The cast wraps around, as PyTorch does.
        return create(builder, types, arrays.to_tensor(np.asarray(value)).to(dtype))
    type = types.create_vtensor_type(dtype, ())
    code = stock.TORCH_DTYPE_TO_INT[dtype]
    return builder.op("aten.full", type, [], value, code, None, None, None)
