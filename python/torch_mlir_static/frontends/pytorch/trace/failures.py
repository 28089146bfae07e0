"""The errors of a trace, with the model's line."""

from torch_mlir_static.errors import DynamicShapeError, Error, InputError
from torch_mlir_static.frontends.pytorch import frames, internals
from torch_mlir_static.frontends.pytorch.trace.record import Condition
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.report import Cause, Kind, Report
from torch_mlir_static.report.sources import source_line


def explained(error: Exception, origin: Origin, advice: str) -> Error:
    if internals.has_moved(error):
        return internals.moved(error)
    if isinstance(error, internals.DATA_DEPENDENT_ERRORS):
        return _depends_on_data(
            origin,
            "Python needs a value that depends on the input's data here, to branch or to count",
            "use torch.where or torch.cond, or state what always holds with torch._check",
        )
    reason = frames.first_lines(error, 4)
    problem = f"the model cannot be traced with these inputs: {type(error).__name__}: {reason}"
    return InputError(at(origin, problem) + advice)


def loop_on_data(origin: Origin, deed: str) -> Error:
    return _depends_on_data(
        origin,
        f"the input's data decides which turns this loop takes, and it {deed}",
        "let the body only update tensors that exist before the loop",
    )


def _depends_on_data(origin: Origin, reason: str, hint: str) -> Error:
    cause = Cause(
        Kind.DATA_DEPENDENT,
        op="aten.item",
        location=str(origin),
        reason=f"{reason}, so no one graph holds for all inputs",
        hint=hint,
        affected=0,
        origin=origin,
        source_line=source_line(origin.file, origin.line),
    )
    return DynamicShapeError(Report((cause,)))


def fixed_size(cause: Condition) -> Error:
    """For a bounded size that has to be one number at `cause`."""
    if cause.asker and not cause.asker.startswith("__"):
        need = f"PyTorch can trace {cause.asker} only at a fixed size, and it gets a bounded one"
        remedy = "Write it with other ops"
    else:
        need = "a bounded size must be a plain number here, as for range(), int() or a list"
        remedy = "Compute it with tensors or torch.sym_int"
    problem = (
        f"{need}, so no one graph holds for all sizes. {remedy}, or pin the size to a list of "
        "buckets with dims"
    )
    return InputError(at(cause.origin, problem))


def at(origin: Origin, problem: str) -> str:
    line = source_line(origin.file, origin.line)
    return f"{origin}: " * bool(origin.file) + problem + f"\n    {line}" * bool(line)
