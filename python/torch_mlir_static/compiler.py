"""`compile`: the stages from a model to a back end's IR, in their order."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from torch_mlir_static import asserts, frontends, legalize, lowering, pipeline, report, stages
from torch_mlir_static.compiled import Compiled
from torch_mlir_static.errors import DynamicShapeError
from torch_mlir_static.frontends.source import Request
from torch_mlir_static.pins import Pins
from torch_mlir_static.targets import Target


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
        target=Target.parse(output_type),
        runtime_asserts=runtime_asserts,
    )
    return compile_request(model, request, static)


def compile_request(model: Any, request: Request, static: bool) -> Compiled:
    started = time.perf_counter()
    asserts.check_target(request)
    stages.enter("importing")
    source = frontends.load(model, request)
    module = source.module
    report.name_selections(module)
    if request.record_folds:
        source.folds += report.find_folds(module)
    guards = asserts.gather(source, request)

    stages.enter("resolving shapes")
    pipeline.simplify(module)
    pipeline.decompose(module, legalize.kept_ops(request.target))
    guards = asserts.settle(module, request, guards)

    found = report.explain(source, started)
    # A back end would fold an op that always raises, and crash on it.
    must_fail = request.target != Target.TORCH and any(
        cause.kind == "always-raises" for cause in found.causes
    )
    if must_fail or (static and found.causes):
        raise DynamicShapeError(found)

    stages.enter(f"lowering to {request.target}")
    module = lowering.lower(module, request.target)
    return Compiled(module, request.target, found, guards, source)
