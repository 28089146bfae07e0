"""Tensors and numbers as constants in the IR."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch_mlir import ir
from torch_mlir.extras import fx_importer as stock

from torch_mlir_static.frontends.pytorch import arrays
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import ELEMENT_TYPES

_INLINE_ELEMENTS = 64


class Literals:
    """Makes the literals of a model's tensors, given their names by id."""

    def __init__(self, names: Mapping[int, str]) -> None:
        self._names = names
        self.weights: dict[str, ir.Attribute] = {}
        """The value of each named tensor that has a literal."""

    def create(self, builder: Builder, types: Any, tensor: torch.Tensor) -> ir.Value:
        name = self._names.get(id(tensor))
        if name in self.weights:
            return _holding(builder, types, tensor, self.weights[name])
        literal = _create(builder, types, tensor, name)
        if name is not None:
            self.weights[name] = literal.owner.attributes["value"]
        return literal


def _create(
    builder: Builder, types: Any, tensor: torch.Tensor, name: str | None = None
) -> ir.Value:
    """A literal with its own copy of the elements, which later changes to `tensor` do not reach."""
    if tensor.layout is not torch.strided or tensor.is_quantized:
        raise NotImplementedError("a sparse or quantized tensor cannot be a literal")
    is_small = tensor.numel() <= _INLINE_ELEMENTS and not tensor.is_complex()
    if (is_small or tensor.dtype is torch.bool) and arrays.dtype_name(
        tensor.dtype
    ) in ELEMENT_TYPES:
        return builder.literal(arrays.to_array(tensor))
    name = name or "_".join(["torch_tensor", *map(str, tensor.shape), str(tensor.dtype)])
    data = arrays.to_bytes(tensor)
    value = ir.DenseResourceElementsAttr.get_from_buffer(
        data, name, stock.create_mlir_tensor_type(tensor), alignment=tensor.element_size()
    )
    return _holding(builder, types, tensor, value)


def _holding(builder: Builder, types: Any, tensor: torch.Tensor, value: ir.Attribute) -> ir.Value:
    type = types.tensor_to_vtensor_type(tensor)
    return builder.create("torch.vtensor.literal", [type], (), {"value": value}).result


def number(builder: Builder, types: Any, value: Any, dtype: torch.dtype) -> ir.Value:
    """A 0-d tensor of `dtype` for a Python number or an IR scalar."""
    if not isinstance(value, ir.Value):  # The cast wraps around, as PyTorch does.
        return _create(builder, types, arrays.to_tensor(np.asarray(value)).to(dtype))
    type = types.create_vtensor_type(dtype, ())
    code = stock.TORCH_DTYPE_TO_INT[dtype]
    return builder.op("aten.full", type, [], value, code, None, None, None)
