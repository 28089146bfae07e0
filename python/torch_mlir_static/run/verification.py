"""`verify`: run a compiled module and the model that it came from on the same inputs."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import format_shape
from torch_mlir_static.run import samples
from torch_mlir_static.run.comparison import OutputComparison, compare, compare_quantized
from torch_mlir_static.run.program import Program, RunError
from torch_mlir_static.run.signature import Signature, Slot
from torch_mlir_static.support import progress
from torch_mlir_static.support.arrays import Array, to_array, with_sign_of

if TYPE_CHECKING:
    from torch_mlir_static.program import Entry
    from torch_mlir_static.run.compiled import Compiled

_QUANTIZERS = {
    f"onnx.{kind}"
    for kind in ("QuantizeLinear", "DynamicQuantizeLinear", "QLinearMatMul", "QLinearConv")
}


@dataclass(frozen=True)
class Verification:
    """What `verify` found. It is true if `ok` is."""

    outputs: tuple[OutputComparison, ...]
    compared: bool
    """Whether there were values to compare with. IR has none, unless the caller gives them."""
    engine: str
    inputs: str
    """Where the inputs came from, in words."""
    error: str = ""
    """Why there are no outputs to compare."""

    @property
    def ok(self) -> bool:
        return not self.error and all(output.ok for output in self.outputs)

    @property
    def distance(self) -> float | None:
        """The largest absolute difference over all outputs; None if no values were compared."""
        distances = [output.distance for output in self.outputs if output.distance is not None]
        return max(distances, default=None)

    @property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        return tuple(output.shape for output in self.outputs)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.error:
            return f"not verified, on {self.inputs}: {self.error}"
        how = f"on {self.inputs} ({self.engine} engine)"
        if not self.ok:
            headline = f"mismatch {how}"
        elif any(output.loose for output in self.outputs):
            headline = (
                f"verified loosely: the module is as near the reference as quantization allows "
                f"{how}; a small fault would pass too"
            )
        elif self.compared:
            headline = f"verified: the module matches the reference {how}"
        else:
            headline = (
                f"values were not compared, since IR has no reference: the module only ran {how}; "
                "give expected outputs to compare them"
            )
        lines = [f"  output {n}: {output}" for n, output in enumerate(self.outputs)]
        return "\n".join([headline, *lines])


def verify(
    compiled: Compiled,
    inputs: Any = None,
    *,
    expected: Any = None,
    engine: str = "auto",
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
) -> Verification:
    """Run `compiled.module` on the CPU and compare its outputs with the source model's.

    Args:
        compiled: The result of `compile`.
        inputs: The path of a `.npz` file, a mapping by name or position, or a sequence.
            By default the example inputs, and without those, seeded ones.
        expected: Outputs to compare with in place of the source model's: a path or a sequence.
        engine: "llvm", "iree", or "auto" for the first of them that compiles the module.
        seed: The seed of generated inputs.
        rtol: The relative tolerance; by default that of each output's dtype.
        atol: The absolute tolerance; by default a share of each output's mean magnitude.

    Raises:
        InputError: An option cannot be used, or the inputs do not suit the model.
    """
    for name, number in {"seed": seed, "rtol": rtol, "atol": atol}.items():
        if number is not None and not 0 <= number < np.inf:
            raise InputError(f"{name} must be zero or more, and finite; it is {number}")
    source = compiled.source.main
    with Program(compiled.module, compiled.output_type, engine) as program:
        progress.enter("running the reference")
        arrays, wanted, origin = _case(source, program.signature, inputs, expected, seed)
        progress.enter("running the module")
        try:
            actual = program(arrays)
        except RunError as error:
            return Verification((), False, program.engine, origin, str(error))

    if wanted is None:
        outputs = map(_check_shape, actual, program.signature.results)
        return Verification(tuple(outputs), False, program.engine, origin)
    if len(actual) != len(wanted):
        problem = f"the module gives {len(actual)} outputs, and the reference {len(wanted)}"
        return Verification((), False, program.engine, origin, problem)
    pairs = list(zip(actual, wanted, strict=True))
    found = [compare(*pair, rtol, atol) for pair in pairs]
    may_loosen = rtol is None and atol is None and not all(output.ok for output in found)
    if may_loosen and (quantizers := _count_quantizers(compiled.module)):
        found = [compare_quantized(*pair, quantizers) for pair in pairs]
    return Verification(tuple(found), True, program.engine, origin)


def _count_quantizers(module: ir.Module) -> int:
    origins = map(Origin.of, (op.location for op in ops.walk(module)))
    return len({origin for origin in origins if origin.op in _QUANTIZERS})


def _case(
    source: Entry, signature: Signature, inputs: Any, expected: Any, seed: int
) -> tuple[list[Array], list[Array] | None, str]:
    """The inputs to run on, the outputs that they should give, and where the inputs are from."""
    if inputs is None and source.examples is None:
        if expected is not None:
            raise InputError("expected outputs need the inputs that give them")
        return *_seeded_case(source, signature, seed), f"seeded inputs (seed {seed})"

    names = [spec.name for spec in source.inputs]
    if inputs is None:
        values, origin = list(source.examples or ()), "the example inputs"
    else:
        values = samples.given(inputs, names)
        origin = str(inputs) if isinstance(inputs, str | os.PathLike) else "the given inputs"
    arrays = [
        with_sign_of(array, np.dtype(spec.dtype or array.dtype.name))
        for array, spec in zip(signature.accept(values, names), source.inputs, strict=True)
    ]
    if isinstance(expected, str | os.PathLike):
        expected = list(samples.read_npz(expected).values())
    if expected is not None:
        listed = expected if isinstance(expected, tuple | list) else [expected]
        return arrays, [to_array(output, "an expected output") for output in listed], origin
    if source.reference is None:
        return arrays, None, origin
    return arrays, _run_reference(source.reference, arrays, origin), origin


def _seeded_case(
    source: Entry, signature: Signature, seed: int
) -> tuple[list[Array], list[Array] | None]:
    """The first seeded inputs that the model takes and, if possible, answers without a NaN."""
    candidates = samples.seeded(source.inputs, signature.arguments, seed, source.reference is None)
    if source.reference is None:
        return next(candidates), None
    accepted: list[tuple[list[Array], list[Array]]] = []
    refusals = []
    for arrays in candidates:
        try:
            outputs = _run_reference(source.reference, arrays, "seeded inputs")
        except InputError as error:
            refusals.append(error)
            continue
        if not any((output != output).any() for output in outputs):
            return arrays, outputs
        accepted = accepted or [(arrays, outputs)]
    if not accepted:
        raise InputError(f"{refusals[0]}\nGive inputs that suit the model, as a .npz file.")
    return accepted[0]


def _run_reference(
    reference: Callable[[Sequence[Array]], Sequence[Array]], arrays: list[Array], origin: str
) -> list[Array]:
    try:
        # Copies, since a model may write into its inputs.
        return [to_array(output) for output in reference([array.copy() for array in arrays])]
    except InputError:
        raise
    except Exception as error:  # The model is the caller's code, and may raise anything.
        raise InputError(f"the source model fails on {origin}: {error}") from error


def _check_shape(output: Array, declared: Slot) -> OutputComparison:
    fits = declared.fits(output.shape)
    problem = "" if fits else f"but the module declares {format_shape(declared.shape)}"
    return OutputComparison(output.shape, output.dtype.name, declared.shape, problem=problem)
