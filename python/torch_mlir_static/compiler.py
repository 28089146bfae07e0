"""`compile`: a frontend, then the passes in their order."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from torch_mlir_static import backends, frontends, report
from torch_mlir_static.backends import lowering
from torch_mlir_static.errors import Error, InputError, UnsupportedOpsError
from torch_mlir_static.frontends import buckets, templates
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.ir import pass_runner
from torch_mlir_static.passes import asserts, pad, ports, simplify, weights
from torch_mlir_static.program import Pass, Program
from torch_mlir_static.run.compiled import Compiled
from torch_mlir_static.support import faults, progress, switches

_IMPORT = (weights.EXTERNALIZE, *frontends.ONNX_PASSES)
PASSES: tuple[Pass, ...] = (
    *_IMPORT,
    report.NOTE_SOURCES,
    asserts.GATHER,
    simplify.SIMPLIFY,
    pad.PAD,
    simplify.DECOMPOSE,
    asserts.SETTLE,
    report.REQUIRE_STATIC,
    ports.SETTLE_PORTS,
    *lowering.PASSES,
)
"""All that happens to a module after its frontend. The opt driver runs the same list."""


@faults.as_errors("compiling")
def compile(
    model: Any,
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    static: bool = True,
    input_shapes: Mapping[str | int, Sequence[int | str | None]] | None = None,
    dims: Mapping[str, int | Sequence[int]] | None = None,
    max_dims: Mapping[str, int | Sequence[int]] | None = None,
    pad: bool = False,
    state: bool = False,
    external_weights: bool = False,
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
        input_shapes: Shapes by input name or position. A dim is a size, a name, a name plus a
            constant such as "n+1", or None, which leaves it free.
        dims: Sizes by name: the names in `input_shapes`, and the model's own. A list makes
            one function for each size, and several lists their product.
        max_dims: Bounds by name. One module then serves every size up to them. Implies `pad`.
            It takes lists too.
        pad: Whether sizes that depend on data are padded to their natural bounds.
        state: Whether the buffers that the model changes become arguments and results.
        external_weights: Whether the weights become arguments, saved to a file of their own.
        output_type: "torch", "tosa", "stablehlo", "linalg-on-tensors", or an `OutputType`.
        runtime_asserts: Whether the module checks the model's constraints when it runs.

    Raises:
        InputError: The model, a pin or an option cannot be used.
        GuardError: A pin breaks a constraint of the model.
        DynamicShapeError: `static` is set and some shape stays dynamic.
        LoweringError: The back end cannot take the model.
        Error: Whatever else fails, such as an `InternalError` for a bug of this package.
    """
    request = Request(
        args=tuple(args) if isinstance(args, tuple | list) else (args,),
        kwargs=kwargs or {},
        pad=pad,
        state=state,
        external_weights=external_weights,
        target=backends.named(output_type),
        static=static,
        runtime_asserts=runtime_asserts,
    )
    sizes = ({} if given is None else given for given in (input_shapes, dims, max_dims))
    return compile_request(model, request, buckets.expand(*sizes))


def compile_request(model: Any, request: Request, pins: Mapping[str, Pins]) -> Compiled:
    """Compile `request` with each of `pins`, which `buckets.expand` gave."""
    asserts.check_target(request)
    pass_runner.prepare()
    requests = {f"main{suffix}": replace(request, pins=each) for suffix, each in pins.items()}
    if "" in pins:
        return Compiled.of(_from_source(model, requests["main"]))
    from torch_mlir_static.run import linked

    template = _template(model, list(requests.values()))
    return linked.buckets(
        (name, _bucket(model, template, name, requests[name])) for name in requests
    )


def _template(model: Any, requests: Sequence[Request]) -> Program | None:
    """None for two buckets, which it would not speed up, or if the model needs its sizes fixed."""
    if len(requests) > 2 and not requests[0].record_folds:
        with suppress(Error), _doing("importing"):
            template = frontends.load(model, templates.request_for(requests))
            run_passes(template, _IMPORT)
            return template
    return None


def _bucket(model: Any, template: Program | None, name: str, request: Request) -> Program:
    """What the template cannot give is loaded alone, which may resolve more and explains better."""
    if template is not None:
        with suppress(Error):
            return _program(partial(templates.instance, template, request))
    try:
        return _from_source(model, request)
    except Error as error:
        error.add_note(f"This is for the bucket {name}.")
        raise


def _from_source(model: Any, request: Request) -> Program:
    """Where the back end lacks an op that the frontend can decompose, try again with that."""
    try:
        return _program(partial(frontends.load, model, request))
    except UnsupportedOpsError as error:
        lacking = {origin.op for origins in error.ops.values() for origin in origins}
        if more := frontends.decomposable(model, lacking) - request.decomposed:
            with suppress(Error):
                return _from_source(model, replace(request, decomposed=request.decomposed | more))
        raise


def _program(load: Callable[[], Program]) -> Program:
    started = time.perf_counter()
    with _doing("importing"):
        program = load()
    program.started = started
    run_passes(program)
    _check_bounds_are_used(program)
    return program


def _check_bounds_are_used(program: Program) -> None:
    """A bound may name a size that depends on data, so only padding tells an unknown name."""
    entry = program.main
    known = [*entry.bounds, *(entry.padding.data_bounds if entry.padding else ())]
    for name in program.options.max_dims:
        if name not in known:
            real = ", ".join(map(repr, known))
            raise InputError(
                f"max_dims bounds {name!r}, but no free dim and no size that depends on data has "
                "that name; "
                + (f"the bounded sizes are {real}" if known else "name a dim in input_shapes")
            )


def _doing(activity: str) -> AbstractContextManager[None]:
    progress.enter(activity)
    return faults.as_errors(activity)


def run_passes(program: Program, passes: Sequence[Pass] = PASSES) -> None:
    for step in passes:
        with _doing(step.activity.format(target=program.target)):
            step.run(program)
        if after_pass := switches.current().after_pass:
            after_pass(step.name, program.module)
