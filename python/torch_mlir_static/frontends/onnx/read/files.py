"""Reads a model's graph through protobuf, and its weights by reference."""

from __future__ import annotations

import math
import mmap
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message  # type: ignore[import-untyped, unused-ignore]
from onnx import helper, numpy_helper

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends import files
from torch_mlir_static.frontends.onnx import protos
from torch_mlir_static.frontends.onnx.infer.facts import Array
from torch_mlir_static.frontends.onnx.read import wire

MAX_SPARSE_ELEMENTS = 2**28

_MIN_MAPPED_BYTES = 2**24
"""Smaller files are read whole, so that they may be overwritten while the result lives."""
_PACKED_BITS = {"si2": 2, "ui2": 2, "si4": 4, "ui4": 4, "f4E2M1FN": 4, "f6E2M3FN": 6, "f6E3M2FN": 6}


def _inline(tensor: onnx.TensorProto, needed: int) -> Array:
    """A tensor that holds its own elements, which take `needed` bytes if they are raw."""
    if (length := len(tensor.raw_data)) not in (0, needed):
        raise ValueError(f"its shape needs {needed} bytes, but it has {length}")
    try:
        return numpy_helper.to_array(tensor)
    except ValueError:
        raise ValueError(
            f"it does not hold the {math.prod(tensor.dims)} elements of its shape"
        ) from None


@dataclass
class Weights:
    """Gives the elements of a model's tensors, wherever their bytes are."""

    path: Path | None = None
    buffers: dict[str, memoryview] = field(default_factory=dict)

    @property
    def owner(self) -> str:
        """The model, for messages."""
        return str(self.path or "the model")

    def array(self, tensor: onnx.TensorProto) -> Array:
        element = protos.element_of(tensor.data_type)
        if element is None:
            names = dict(map(reversed, onnx.TensorProto.DataType.items()))
            raise InputError(
                f"{self.owner}: tensor {tensor.name!r} has the element type "
                f"{names.get(tensor.data_type, tensor.data_type)}, which torch-mlir lacks"
            )
        try:
            if min(tensor.dims, default=0) < 0:
                raise ValueError("it has a negative size")
            dtype, bits = (
                helper.tensor_dtype_to_np_dtype(tensor.data_type),
                _PACKED_BITS.get(element),
            )
            needed = (math.prod(tensor.dims) * (bits or dtype.itemsize * 8) + 7) // 8
            if tensor.data_location != onnx.TensorProto.EXTERNAL:
                return _inline(tensor, needed)
            data = self._bytes(tensor, needed)
            if not bits:
                return np.frombuffer(data, dtype).reshape(tensor.dims)
            return numpy_helper.to_array(
                onnx.TensorProto(data_type=tensor.data_type, dims=tensor.dims, raw_data=bytes(data))
            )
        except ValueError as error:
            raise InputError(f"{self.owner}: tensor {tensor.name!r} is damaged: {error}") from None

    def dense(self, sparse: onnx.SparseTensorProto) -> Array:
        values, indices = self.array(sparse.values), self.array(sparse.indices)
        name = f"{self.owner}: sparse tensor {sparse.values.name!r}"
        if math.prod(sparse.dims) > MAX_SPARSE_ELEMENTS:
            raise InputError(f"{name} has more than {MAX_SPARSE_ELEMENTS} elements")
        try:
            array = np.zeros(sparse.dims, values.dtype)
            (array if indices.ndim == 2 else array.reshape(-1))[tuple(np.atleast_2d(indices.T))] = (
                values
            )
        except (IndexError, ValueError) as error:
            raise InputError(f"{name} is damaged: {error}") from None
        return array

    def _bytes(self, tensor: onnx.TensorProto, needed: int) -> memoryview:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location, offset = entries.get("location", ""), int(entries.get("offset", 0))
        if location not in self.buffers:
            self.buffers[location] = _open(self._external_file(tensor.name, location))
        if offset < 0 or (length := int(entries.get("length", needed))) < needed:
            raise ValueError(f"its shape needs {needed} bytes, more than it has")
        if length > needed:
            raise ValueError(f"its shape needs {needed} bytes, but it has {length}")
        data = self.buffers[location][offset : offset + needed]
        if len(data) < needed:
            raise InputError(f"{self.owner}: its external data {location!r} is cut off")
        return data

    def _external_file(self, name: str, location: str) -> Path:
        about = f"{self.owner}: the external data of tensor {name!r}"
        if self.path is None:
            raise InputError(f"{about} is not loaded ({location!r}); give the model's path instead")
        path = self.path.parent / location.replace("\\", "/")
        # A hub's cache links both the model and its data into one other folder.
        home, real_home = self.path.parent.resolve(), self.path.resolve().parent
        is_beside = Path(os.path.abspath(path)).is_relative_to(os.path.abspath(self.path.parent))  # noqa: PTH100
        if not is_beside or not (
            path.resolve().is_relative_to(home) or path.resolve().parent == real_home
        ):
            raise InputError(f"{about} is outside the model's folder: {location!r}")
        try:
            files.check(path)
        except InputError as error:
            raise InputError(f"{about} is missing: {error}") from None
        return path


def read(model: Path | onnx.ModelProto) -> tuple[onnx.ModelProto, Weights]:
    """A copy of `model` that is light to pass around, and the weights that it refers to."""
    light, weights = _read_file(model) if isinstance(model, Path) else _copy(model)
    if not light.graph.output:
        raise InputError(f"{weights.owner}: is cut off or is no ONNX model: it has no outputs")
    if not light.opset_import:
        raise InputError(f"{weights.owner}: is cut off or damaged: it names no opset")
    return light, weights


def _open(path: Path) -> memoryview:
    with path.open("rb") as file:
        if path.stat().st_size < _MIN_MAPPED_BYTES:
            return memoryview(file.read())
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _read_file(path: Path) -> tuple[onnx.ModelProto, Weights]:
    data = _open(path)
    try:
        light = onnx.ModelProto.FromString(wire.without_weights(data))
    except (ValueError, DecodeError) as error:
        problem = "is cut off, nests too deep or is no ONNX model"
        raise InputError(f"{path}: {problem}: {error}") from None
    return light, Weights(path, {wire.IN_MODEL_FILE: data})


def _copy(model: onnx.ModelProto) -> tuple[onnx.ModelProto, Weights]:
    light, weights = onnx.ModelProto(**_fields(model, "graph")), Weights()
    light.graph.CopyFrom(onnx.GraphProto(**_fields(model.graph, "initializer")))
    for index, tensor in enumerate(model.graph.initializer):
        raw = tensor.raw_data
        if len(raw) <= wire.SMALL:
            light.graph.initializer.append(tensor)
            continue
        location = f"{wire.IN_MODEL_FILE}{index}"
        weights.buffers[location] = memoryview(raw)
        stub = wire.external_stub(location, 0, len(raw))
        stub.MergeFrom(
            onnx.TensorProto(name=tensor.name, data_type=tensor.data_type, dims=tensor.dims)
        )
        light.graph.initializer.append(stub)
    return light, weights


def _fields(message: Message, but: str) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields() if field.name != but}
