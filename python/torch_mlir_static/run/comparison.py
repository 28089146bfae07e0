"""Whether one output equals the reference's, within what rounding explains."""

from dataclasses import dataclass, replace

import numpy as np

from torch_mlir_static.ir.types import format_shape
from torch_mlir_static.support.arrays import Array, with_sign_of

TOLERANCES = {
    "float64": (1e-7, 5e-7),
    "complex128": (1e-7, 5e-7),
    "float32": (1e-4, 5e-4),
    "complex64": (1e-4, 5e-4),
    "float16": (2e-2, 2e-2),
    "bfloat16": (8e-2, 8e-2),
}
"""As shares of an element's size and of the output's mean size. Other dtypes must be equal."""

_NOISE = 100
"""In units of the dtype's epsilon: what is left of sums that cancel."""

_PER_QUANTIZER, _MAX_QUANTIZED = 0.01, 0.2
"""The mean distance that each quantizing op explains, and all together, as shares of spread."""


@dataclass(frozen=True)
class OutputComparison:
    shape: tuple[int, ...]
    dtype: str
    expected_shape: tuple[int | None, ...] | None
    distance: float | None = None
    """The largest absolute difference of an element; None where values were not compared."""
    problem: str = ""
    """Why the output does not match; empty if it does."""
    note: str = ""
    """Why a match says little."""
    loose: bool = False
    """Whether only the mean distance was held to a bound."""
    steps: float | None = None
    """For a quantized output: the root mean square of the differences, in its steps."""

    @property
    def ok(self) -> bool:
        return not self.problem

    def __str__(self) -> str:
        distance = "" if self.distance is None else f"largest distance {self.distance:.3g}"
        kind = f"{self.dtype}{format_shape(self.shape)}"
        steps = "" if self.steps is None else f"RMS distance {self.steps:.2f} quantization steps"
        return ", ".join(filter(None, [kind, distance, steps, self.problem, self.note]))


def compare(
    actual: Array, expected: Array, rtol: float | None = None, atol: float | None = None
) -> OutputComparison:
    """An element matches within `atol + rtol * |expected|`. See `TOLERANCES` for the defaults."""
    actual = with_sign_of(actual, expected.dtype)
    facts = (actual.shape, actual.dtype.name, expected.shape)
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        wanted = f"{expected.dtype.name}{format_shape(expected.shape)}"
        return OutputComparison(*facts, problem=f"but the reference gives {wanted}")
    if not expected.size:
        return OutputComparison(*facts, distance=0.0)

    distances, note = _distances(actual, expected), ""
    allowed: Array | float = atol or 0.0
    if expected.dtype.name in TOLERANCES:
        allowed, note = _allowance(expected, rtol, atol)
    wrong = distances > allowed
    problem = ""
    if wrong.any():
        worst = np.unravel_index(np.where(wrong, distances, -1).argmax(), expected.shape)
        problem = (
            f"{wrong.sum()} of {wrong.size} values differ; the worst, at {list(map(int, worst))}, "
            f"is {actual[worst]!s} instead of {expected[worst]!s}"
        )
    return OutputComparison(*facts, float(distances.max()), problem, "" if problem else note)


def compare_quantized(actual: Array, expected: Array, quantizers: int) -> OutputComparison:
    """`compare`, for a model that rounds values to a few levels in `quantizers` places.

    A difference in the last bit can flip one rounding, and that flips many in the next layer.
    No bound on single elements holds then, so the mean distance is bounded.
    """
    strict = compare(actual, expected)
    is_approximate = expected.dtype.name in (*TOLERANCES, "int8", "uint8")
    if strict.ok or strict.distance is None or not is_approximate:
        return strict
    values = _widen(expected)[np.isfinite(expected)]
    spread = np.abs(values - values.mean()).mean() if values.size else 0.0
    if not spread:
        return strict
    share = _distances(with_sign_of(actual, expected.dtype), expected).mean() / spread
    limit = min(_PER_QUANTIZER * quantizers, _MAX_QUANTIZED)
    note = f"mean distance {share:.1%} of the values' spread (the limit is {limit:.0%})"
    return replace(strict, problem="" if share <= limit else strict.problem, note=note, loose=True)


def in_steps(
    found: OutputComparison, actual: Array, expected: Array, step: float, may_loosen: bool
) -> OutputComparison:
    """`found` with the error of a quantized output. Integer arithmetic explains one step."""
    if found.distance is None or not expected.size:
        return found
    steps = float(np.sqrt(np.mean((_distances(actual, expected) / step) ** 2)))
    if may_loosen and found.distance and steps <= 1:
        return replace(found, steps=steps, problem="", note="", loose=found.loose or not found.ok)
    return replace(found, steps=steps)


def _widen(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def _distances(actual: Array, expected: Array) -> Array:
    """Zero for the same infinity and for two NaNs; infinite where only one is a NaN."""
    with np.errstate(invalid="ignore", over="ignore"):
        distances = np.abs(_widen(actual) - _widen(expected))
        same = (actual == expected) | ((actual != actual) & (expected != expected))
    if expected.dtype.kind in "iu":  # Large neighbours are equal as floats.
        distances = np.maximum(distances, 1)
    return np.where(same, 0.0, np.where(np.isnan(distances), np.inf, distances))


def _allowance(expected: Array, rtol: float | None, atol: float | None) -> tuple[Array, str]:
    """How far each element may be off, and a note if that leaves nothing to compare."""
    limits = np.finfo(np.float32 if expected.dtype.name == "bfloat16" else expected.dtype)
    sizes = np.abs(_widen(expected))
    note = "the reference gives only NaN" if np.isnan(sizes).all() else ""
    sizes = np.where(np.isfinite(sizes), sizes, 0.0)
    rtol, of_mean = TOLERANCES[expected.dtype.name] if rtol is None else (rtol, rtol)
    if atol is None:
        # A mask's stand-in for infinity, such as -1e9, says nothing of the size of the rest.
        ordinary = sizes[sizes < min(1e9, float(limits.max) / 2)]
        atol = of_mean * float(ordinary.mean()) if ordinary.size else 0.0
        noise = _NOISE * min(float(limits.eps), float(np.finfo(np.float32).eps))
        if rtol and 0 < sizes.max() < noise:
            atol, note = noise, "the reference's values are too near zero to tell from rounding"
    return atol + rtol * sizes, note
