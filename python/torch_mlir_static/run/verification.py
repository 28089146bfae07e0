"""`verify`: run a compiled module and the model that it came from on the same inputs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import format_shape
from torch_mlir_static.run import samples
from torch_mlir_static.run.cases import Case, cases
from torch_mlir_static.run.comparison import OutputComparison, compare, compare_quantized, in_steps
from torch_mlir_static.run.convention import Convention, Results, corner
from torch_mlir_static.run.program import Program, RunError
from torch_mlir_static.run.signature import Signature, Slot
from torch_mlir_static.support import progress
from torch_mlir_static.support.arrays import Array

if TYPE_CHECKING:
    from torch_mlir_static.program import Port
    from torch_mlir_static.run.compiled import Compiled

_QUANTIZERS = {
    f"onnx.{kind}"
    for kind in ("QuantizeLinear", "DynamicQuantizeLinear", "QLinearMatMul", "QLinearConv")
} | {"quantized_decomposed.quantize_per_tensor"}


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
            By default the example inputs, and without those, seeded ones. A padded module
            then runs at its least sizes, at its bounds and between, with hostile padding.
        expected: Outputs to compare with in place of the source model's: a path or a sequence.
        engine: "llvm", "iree", or "auto" for the first of them that compiles the module;
            "tosa-reference" for TOSA; "xla" for StableHLO.
        seed: The seed of generated inputs.
        rtol: The relative tolerance; by default that of each output's dtype.
        atol: The absolute tolerance; by default a share of each output's mean magnitude.

    Raises:
        InputError: An option cannot be used, or the inputs do not suit the model.
    """
    for name, number in {"seed": seed, "rtol": rtol, "atol": atol}.items():
        if number is not None and not 0 <= number < np.inf:
            raise InputError(f"{name} must be zero or more, and finite; it is {number}")
    with Program(compiled.module, compiled.output_type, engine) as program:
        convention = Convention(compiled.source.main, program.signature)
        progress.enter("running the reference")
        todo, origin = cases(convention, inputs, expected, seed)
        progress.enter("running the module")
        done: list[tuple[Case, Verification]] = []
        for case in todo:
            where = _described(origin, [case])
            try:
                arguments = convention.arguments(case.inputs, case.state, samples.hostile)
                results = convention.results(program(arguments))
            except RunError as error:
                return Verification((), False, program.engine, where, str(error))
            found = Verification((), case.wanted is not None, program.engine, where)
            if not results.fits:
                found = replace(found, error=str(convention.overflow()))
                padding = convention.entry.padding
                if padding and padding.data_bounds:  # These inputs may truly pass such a bound.
                    continue
            else:
                found = _judged(found, compiled, case, results, rtol, atol)
            if not found.ok:
                return found
            done.append((case, found))
    if not done:
        return found
    columns = zip(*(found.outputs for _, found in done), strict=True)
    worst = (max(column[::-1], key=lambda x: (x.loose, x.distance or 0)) for column in columns)
    where = _described(origin, [case for case, _ in done])
    return replace(done[-1][1], outputs=tuple(worst), inputs=where)


def combined(results: Iterable[tuple[str, Verification]]) -> Verification:
    """The first failure among several entry points, else all that they found."""
    named = []
    for name, result in results:
        named.append(replace(result, inputs=f"{result.inputs} of {name}"))
        if not result.ok:
            return named[-1]
    return Verification(
        tuple(output for result in named for output in result.outputs),
        all(result.compared for result in named),
        " and ".join(dict.fromkeys(result.engine for result in named)),
        "; ".join(result.inputs for result in named),
    )


def _described(origin: str, tried: Sequence[Case]) -> str:
    details = ", ".join(case.detail or "a first call" for case in tried)
    return f"{origin}, for {details}" if any(case.detail for case in tried) else origin


def _judged(
    found: Verification,
    compiled: Compiled,
    case: Case,
    results: Results,
    rtol: float | None,
    atol: float | None,
) -> Verification:
    """`found` with the comparison of each output."""
    actual, wanted = results.outputs, case.wanted
    if wanted is None:
        declared = () if results.shapes else Signature.of(compiled.module).results
        outputs = list(map(_check_shape, actual, declared or [Slot(None, "")] * len(actual)))
    else:
        if len(wanted) > len(actual):
            actual = [*actual, *results.state.values()]
        if len(actual) != len(wanted):
            counts = f"the module gives {len(actual)} outputs, and the reference {len(wanted)}"
            return replace(found, compared=False, error=counts)
        pairs = list(zip(actual, wanted, strict=True))
        for place, port in zip(range(len(pairs)), compiled.outputs, strict=False):
            pairs[place] = _in_module_precision(pairs[place], port)
        outputs = [compare(*pair, rtol, atol) for pair in pairs]
        may_loosen = rtol is None and atol is None and not all(output.ok for output in outputs)
        if may_loosen and (quantizers := _count_quantizers(compiled.module)):
            outputs = [compare_quantized(*pair, quantizers) for pair in pairs]
        for place, step in compiled.source.main.output_steps.items():
            outputs[place] = in_steps(outputs[place], *pairs[place], step, may_loosen)
    for place, shape in enumerate(results.shapes):
        if outputs[place].ok and (problem := _padding_problem(results.padded[place], shape)):
            outputs[place] = replace(outputs[place], problem=problem)
    return replace(found, outputs=tuple(outputs))


def _in_module_precision(pair: tuple[Array, Array], port: Port) -> tuple[Array, Array]:
    """A float64 output that the module computes in float32 is only as precise as that."""
    if port.dtype == "float32" and pair[0].dtype == pair[1].dtype == np.float64:
        with np.errstate(over="ignore"):
            return pair[0].astype(np.float32), pair[1].astype(np.float32)
    return pair


def _padding_problem(padded: Array, shape: tuple[int, ...]) -> str:
    if not all(0 <= size <= most for size, most in zip(shape, padded.shape, strict=True)):
        return f"but `shapes` says {format_shape(shape)}"
    stray = np.count_nonzero(padded) - np.count_nonzero(padded[corner(shape)])
    return f"but {stray} values of its padding are not zero" if stray else ""


def _count_quantizers(module: ir.Module) -> int:
    origins = ((Origin.of(op.location), op.name == "tosa.rescale") for op in ops.walk(module))
    return len({origin for origin, rescales in origins if rescales or origin.op in _QUANTIZERS})


def _check_shape(output: Array, declared: Slot) -> OutputComparison:
    fits = declared.fits(output.shape)
    problem = "" if fits else f"but the module declares {format_shape(declared.shape)}"
    return OutputComparison(output.shape, output.dtype.name, declared.shape, problem=problem)
