"""`compile`: a frontend, then the passes in their order."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from torch_mlir_static import backends, frontends, report
from torch_mlir_static.backends import lowering
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.passes import asserts, simplify
from torch_mlir_static.program import Pass, Program
from torch_mlir_static.run.compiled import Compiled
from torch_mlir_static.support import progress

PASSES: tuple[Pass, ...] = (
    report.NOTE_SOURCES,
    asserts.GATHER,
    simplify.SIMPLIFY,
    simplify.DECOMPOSE,
    asserts.SETTLE,
    report.REQUIRE_STATIC,
    *lowering.PASSES,
)
"""All that happens to a module after its frontend. The opt driver runs the same list."""


def compile(
    model: Any,
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    static: bool = True,
    input_shapes: Mapping[str | int, Sequence[int | None]] | None = None,
    dims: Mapping[str, int] | None = None,
    output_type: Any = "torch",
    runtime_asserts: bool = False,
) -> Compiled:
    """Compile `model` to IR whose shapes are static and right. `model` is never changed.

    Args:
        model: An `nn.Module`, function, `ExportedProgram`, `onnx.ModelProto` or `ir.Module`,
            or the path of a `.pt2`, `.onnx`, `.mlir` or `.mlirbc` file.
        args: Example inputs, as for `torch.export.export`.
        kwargs: Example keyword inputs.
        static: Whether a shape that stays dynamic is an error.
        input_shapes: Shapes by input name or position. None leaves a dim free.
        dims: Sizes by the model's own symbolic names.
        output_type: "torch", "tosa", "stablehlo", "linalg-on-tensors", or an `OutputType`.
        runtime_asserts: Whether the module checks the model's constraints when it runs.

    Raises:
        InputError: The model, a pin or an option cannot be used.
        GuardError: A pin breaks a constraint of the model.
        DynamicShapeError: `static` is set and some shape stays dynamic.
        LoweringError: The back end cannot take the model.
    """
    request = Request(
        args=tuple(args) if isinstance(args, tuple | list) else (args,),
        kwargs=kwargs or {},
        pins=Pins({} if input_shapes is None else input_shapes, {} if dims is None else dims),
        target=backends.named(output_type),
        static=static,
        runtime_asserts=runtime_asserts,
    )
    return compile_request(model, request)


def compile_request(model: Any, request: Request) -> Compiled:
    started = time.perf_counter()
    asserts.check_target(request)
    progress.enter("importing")
    program = frontends.load(model, request)
    program.started = started
    run_passes(program)
    return Compiled.of(program)


def run_passes(program: Program, passes: Sequence[Pass] = PASSES) -> None:
    for step in passes:
        progress.enter(step.activity.format(target=program.target))
        step.run(program)
