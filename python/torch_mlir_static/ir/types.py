"""Torch tensor types, which MLIR's Python bindings know only as text."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache

from torch_mlir import ir

Shape = tuple[int | None, ...]
"""Sizes, with None for a dynamic one."""

SMALL_FLOATS = {
    "f8E4M3FN": "float8_e4m3fn",
    "f8E4M3FNUZ": "float8_e4m3fnuz",
    "f8E5M2": "float8_e5m2",
    "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E8M0FNU": "float8_e8m0fnu",
    "f6E2M3FN": "float6_e2m3fn",
    "f6E3M2FN": "float6_e3m2fn",
    "f4E2M1FN": "float4_e2m1fn",
}
SMALL_INTEGERS = {"si4": "int4", "ui4": "uint4", "si2": "int2", "ui2": "uint2"}

NUMPY_NAMES = {
    "i1": "bool",
    **{f"si{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
    **SMALL_FLOATS,
    **SMALL_INTEGERS,
}
"""NumPy's name for each element type. `bfloat16` and the small ones are from ml_dtypes."""

ELEMENT_TYPES = {numpy: element for element, numpy in NUMPY_NAMES.items()}

_TENSOR = re.compile(r"!torch\.(v?)tensor(?:<(?:\*|\[([^\]]*)\]),(.+)>)?")


@dataclass(frozen=True)
class TensorType:
    """`!torch.vtensor<[1,?],f32>` is `TensorType((1, None), "f32")`."""

    shape: Shape | None
    """None where the rank is unknown."""
    dtype: str | None
    """The element type as the dialect spells it; None where it is unknown."""
    has_value_semantics: bool = True

    @staticmethod
    def of(entity: ir.Value | ir.Type) -> TensorType | None:
        """The tensor type of a value or type, or None for anything but a torch tensor."""
        return _parse(str(entity.type if isinstance(entity, ir.Value) else entity))

    @property
    def is_static(self) -> bool:
        return self.shape is not None and None not in self.shape

    @property
    def sizes(self) -> tuple[int, ...]:
        """The shape of a static tensor."""
        if self.shape is None or None in self.shape:
            raise ValueError(f"{self} is not static")
        return tuple(size for size in self.shape if size is not None)

    def contradicts(self, other: TensorType) -> bool:
        """Whether no tensor has both types."""
        pairs: list[tuple[object, object]] = [(self.dtype, other.dtype)]
        if self.shape is not None and other.shape is not None:
            pairs += [
                (len(self.shape), len(other.shape)),
                *zip(self.shape, other.shape, strict=False),
            ]
        return any(None not in pair and pair[0] != pair[1] for pair in pairs)

    def to_ir(self, context: ir.Context | None = None) -> ir.Type:
        return ir.Type.parse(str(self), context)

    def __str__(self) -> str:
        name = "!torch.vtensor" if self.has_value_semantics else "!torch.tensor"
        if self.shape is None and self.dtype is None:
            return name
        return f"{name}<{format_shape(self.shape)},{self.dtype or 'unk'}>"


def format_shape(shape: Shape | None) -> str:
    """A shape as the dialect prints it: `[1,?]`, or `*` for an unknown rank."""
    if shape is None:
        return "*"
    return "[" + ",".join("?" if size is None else str(size) for size in shape) + "]"


@lru_cache(maxsize=4096)
def _parse(text: str) -> TensorType | None:
    match = _TENSOR.fullmatch(text)
    if not match:
        return None
    value, sizes, dtype = match.groups()
    shape = None
    if sizes is not None:
        shape = tuple(None if size == "?" else int(size) for size in sizes.split(",") if size)
    return TensorType(shape, None if dtype == "unk" else dtype, bool(value))
