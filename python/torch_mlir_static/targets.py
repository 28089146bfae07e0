"""The output types."""

from enum import Enum, StrEnum

from torch_mlir_static.errors import InputError


class Target(StrEnum):
    TORCH = "torch"
    LINALG = "linalg-on-tensors"
    TOSA = "tosa"
    STABLEHLO = "stablehlo"

    @classmethod
    def parse(cls, spec: object) -> "Target":
        """Accept a name in any of torch-mlir's spellings, or its `OutputType`."""
        name = str(spec.value if isinstance(spec, Enum) else spec).lower().replace("_", "-")
        try:
            return cls.LINALG if name == "linalg" else cls(name)
        except ValueError:
            raise InputError(f"unknown output type {name!r}; use {', '.join(cls)}") from None
