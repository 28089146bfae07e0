"""The passes from static torch IR to a back end's IR, or to an error with all that it lacks."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from torch_mlir import ir

from torch_mlir_static import backends, passes
from torch_mlir_static.backends import diagnosis, legalize, names
from torch_mlir_static.backends.record import Backend
from torch_mlir_static.errors import LoweringError, UnsupportedOpsError
from torch_mlir_static.ir import ops, pass_runner
from torch_mlir_static.program import Options, Pass, Program
from torch_mlir_static.rewrite.node import describe
from torch_mlir_static.support import progress


def _legalize(program: Program) -> None:
    """Rewrite the ops that the back end lacks or gets wrong"""
    module = program.module
    was_static = not passes.count_dynamic(module)
    with _explaining(program, tries_ops=False) as backend:
        backend.lower_quantized(program)
    with _explaining(program) as backend:
        _run_rules(module, backend)
    # Ops that no rule took are decomposed only now, so the static check is made once more.
    if was_static and passes.count_dynamic(module):
        op = next(op for op in ops.walk(module)[::-1] if passes.count_dynamic(op))
        raise LoweringError(f"rewriting for {backend} made a shape dynamic: {describe(op)}")


def _convert(program: Program) -> None:
    """Convert to the back end's dialect, by torch-mlir's passes"""
    with _explaining(program) as backend:
        _run_pipeline(program.module, backend)


def _finish(program: Program) -> None:
    """Correct what torch-mlir's conversion emits, for the tools that read it"""
    with _explaining(program, tries_ops=False) as backend:
        backend.finish(program)
    names.name_ports(program)


def _validate(program: Program) -> None:
    """Check that the module holds only what its output type allows"""
    with _explaining(program, tries_ops=False) as backend:
        backend.validate(program)
    program.resolved = None


PASSES = (
    Pass("legalize", _legalize, "lowering to {target}"),
    Pass("convert", _convert, "lowering to {target}"),
    Pass("finish", _finish, "lowering to {target}"),
    Pass("validate", _validate, "lowering to {target}"),
)


def lower(module: ir.Module, backend: Backend) -> ir.Module:
    """A copy of `module`, which is decomposed torch IR, as IR of `backend`."""
    program = Program.of(passes.clone(module), Options(target=backend))
    for step in PASSES:
        step.run(program)
    return program.module


def _run_rules(module: ir.Module, backend: Backend) -> None:
    if refused := legalize.run(module, backend):
        raise LoweringError(diagnosis.listing(diagnosis.by_name(refused.items()), backend))


def _run_pipeline(module: ir.Module, backend: Backend) -> None:
    if backend.pipeline:
        pass_runner.run(module, ",".join(backend.pipeline), f"lowering to {backend}")


class _Trial(Program):
    """It is lowered only to see whether that works, so a failure needs no explanation."""


@contextmanager
def _explaining(program: Program, tries_ops: bool = True) -> Iterator[Backend]:
    """Turn a failure into the list of all that the back end lacks, and of the types that work."""
    backend = backends.named(program.target)
    if isinstance(program, _Trial):
        yield backend
        return
    module = program.resolved = program.resolved or passes.clone(program.module)
    try:
        yield backend
    except LoweringError as failure:
        progress.enter(f"finding what {backend} lacks")
        lacking = _lacking_ops(module, backend) if tries_ops else {}
        working = [b for b in backends.plain() if b is not backend and _works(module, b)]
        advice = diagnosis.advice(module, backend, working)
        if not lacking:
            failure.args = (f"{failure}\n{advice}",)
            raise
        raise UnsupportedOpsError(
            f"{diagnosis.listing(lacking, backend)}\n{advice}",
            {name: [origin for origin, _ in uses] for name, uses in lacking.items()},
            list(map(str, working)),
        ) from None


def _lacking_ops(module: ir.Module, backend: Backend) -> diagnosis.Uses:
    legalized = passes.clone(module)
    try:
        refused = diagnosis.by_name(legalize.run(legalized, backend).items())
    except LoweringError:
        return {}
    convert = partial(_run_pipeline, backend=backend)
    return {**diagnosis.lacking_ops(legalized, backend, convert), **refused}


def _works(module: ir.Module, backend: Backend) -> bool:
    trial = _Trial(**vars(Program.of(passes.clone(module), Options(target=backend))))
    try:
        for step in PASSES:
            step.run(trial)
    except LoweringError:
        return False
    return True
