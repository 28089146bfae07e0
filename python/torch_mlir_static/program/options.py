"""What a program is compiled for, and what the caller asks of the passes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto


class Feature(Enum):
    """What some targets lack, and more than one rule or pass must know of."""

    ASSERTS = auto()
    BITCAST = auto()
    COMPLEX = auto()
    CONTROL_FLOW = auto()
    FLOAT64 = auto()
    FLOAT64_DIGITS = auto()
    """An f64 that stays one. Without it, `finish` narrows each to f32."""
    FLOAT_REMAINDER = auto()
    INFINITE_EXTREMES = auto()
    """A maximum of nothing but -inf that is -inf, and not the least finite number."""
    INTEGER_MATMUL = auto()
    RESIZE = auto()
    RESOURCES = auto()
    """Constants whose elements lie outside the module. Without them, `finish` copies each in."""
    SCATTER = auto()
    """A scatter that is no slower than comparing each index with each row."""
    SCATTER_ADD = auto()


@dataclass(frozen=True, kw_only=True, eq=False)
class Target:
    """An output type, as far as the passes before its back end need to know it."""

    name: str
    lacks: frozenset[Feature] = frozenset()
    converts: bool = True
    """Whether the module leaves the torch dialect."""
    rescales: bool = False
    """Whether it computes in integers between a dequantize and a quantize."""

    @property
    def kept_ops(self) -> tuple[str, ...]:
        """The ops that torch-mlir must not decompose, since the back end rewrites them better."""
        return ()

    def has(self, feature: Feature) -> bool:
        return feature not in self.lacks

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the caller asks of the passes."""

    target: Target
    static: bool = True
    """Whether a shape that stays dynamic is an error."""
    runtime_asserts: bool = False
    max_dims: Mapping[str, int] = field(default_factory=dict)
    """Bounds by name: on free dims of the inputs, and on sizes that depend on data."""
    pad: bool = False
    state: bool = False
    """Whether the buffers that the model changes become arguments and results."""
    external_weights: bool = False
    """Whether `Program.weights` become arguments. Each must then have a value of its own."""
    record_folds: bool = False
    """Whether `Program.folds` is wanted."""

    @property
    def pads(self) -> bool:
        """Whether the caller asks for the calling convention of a padded function."""
        return self.pad or bool(self.max_dims)
