"""Tensors and numbers as constants in the IR."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch_mlir import ir
from torch_mlir.extras import fx_importer

from torch_mlir_static.frontends.pytorch import arrays
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import ELEMENT_TYPES

_INLINE_ELEMENTS = 64


class Literals:
    """Changes to a tensor after the compilation do not reach its literal."""

    def __init__(self, names: Mapping[int, str], are_distinct: bool, borrows: bool = False) -> None:
        """`names` are by the ids of the tensors. Small ones with equal elements share one value,
        unless they `are_distinct`. If it `borrows`, a later pass has to copy the elements.
        """
        self._names, self._are_distinct, self._borrows = names, are_distinct, borrows
        self.weights: dict[str, ir.Attribute] = {}
        """The value of each named tensor that has a literal."""
        self.arrays: dict[ir.Attribute, NDArray[Any]] = {}
        """The elements of each value that is a resource."""

    def create(self, builder: Builder, types: Any, tensor: torch.Tensor) -> ir.Value:
        if tensor.layout is not torch.strided or tensor.is_quantized:
            raise NotImplementedError("a sparse or quantized tensor cannot be a literal")
        name = self._names.get(id(tensor))
        if name in self.weights:
            return _literal(builder, types, tensor, self.weights[name])
        if _is_inline(tensor) and not (name and self._are_distinct and tensor.numel()):
            literal = builder.literal(arrays.to_array(tensor))
        else:
            literal = _literal(builder, types, tensor, self._resource(tensor, name))
        if name is not None:
            self.weights[name] = literal.owner.attributes["value"]
        return literal

    def _resource(self, tensor: torch.Tensor, name: str | None) -> ir.Attribute:
        is_known = arrays.dtype_name(tensor.dtype) in ELEMENT_TYPES
        data = (arrays.shared_bytes if self._borrows and is_known else arrays.to_bytes)(tensor)
        value = ir.DenseResourceElementsAttr.get_from_buffer(
            data,
            name or "_".join(["torch_tensor", *map(str, tensor.shape), str(tensor.dtype)]),
            fx_importer.create_mlir_tensor_type(tensor),
            alignment=tensor.element_size(),
        )
        if is_known:
            self.arrays[value] = data.view(arrays.numpy_dtype(tensor.dtype)).reshape(tensor.shape)
        return value


def _is_inline(tensor: torch.Tensor) -> bool:
    is_small = tensor.numel() <= _INLINE_ELEMENTS and not tensor.is_complex()
    is_known = arrays.dtype_name(tensor.dtype) in ELEMENT_TYPES
    return is_known and (is_small or tensor.dtype is torch.bool)


def _literal(builder: Builder, types: Any, tensor: torch.Tensor, value: ir.Attribute) -> ir.Value:
    type = types.tensor_to_vtensor_type(tensor)
    return builder.create("torch.vtensor.literal", [type], (), {"value": value}).result


def number(builder: Builder, types: Any, value: Any, dtype: torch.dtype) -> ir.Value:
    """A 0-d tensor of `dtype` for a Python number or an IR scalar."""
    if not isinstance(value, ir.Value):  # The cast wraps around, as PyTorch does.
        tensor = arrays.to_tensor(np.asarray(value)).to(dtype)
        return Literals({}, are_distinct=False).create(builder, types, tensor)
    type = types.create_vtensor_type(dtype, ())
    code = fx_importer.TORCH_DTYPE_TO_INT[dtype]
    return builder.op("aten.full", type, [], value, code, None, None, None)
