"""What padding would do for each cause, and with which flag."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes.pad.prepare import lacks_rule
from torch_mlir_static.program import Program, Prospect
from torch_mlir_static.report.flow import Flow
from torch_mlir_static.report.model import Cause, Kind
from torch_mlir_static.report.roles import user_name
from torch_mlir_static.report.roots import Root
from torch_mlir_static.report.sources import source_line
from torch_mlir_static.support.dim_names import names_in

_PAD = "`--pad` (`pad=True` in Python)"


def advised(source: Program, flow: Flow, found: Sequence[tuple[Root, Cause]]) -> list[Cause]:
    """The causes with their advice, but for those that the caller's options already cure."""
    if not source.options.static:
        return [cause for _, cause in found]
    if source.prospect is not None:
        return _after_trial(source, source.prospect, [cause for _, cause in found])
    blocked = [op for op in flow.ops if lacks_rule(op)]
    causes = []
    for root, cause in found:
        meeting = (
            op
            for op in blocked
            if any(flow.shapes.get(v, 0) & root.bit for v in [*op.operands, *op.results])
        )
        if _is_bounded(source, cause):
            continue
        if cause.kind is Kind.ALWAYS_RAISES:
            causes.append(cause)
        elif (op := next(meeting, None)) is not None:
            where = f"{user_name(op)} at {Origin.of(op.location)}"
            causes.append(
                replace(
                    cause, padding=f"does not cure it: no rule for {ops.name_of(op)}, in {where}"
                )
            )
        elif cause.kind is Kind.UNPINNED_INPUT:
            causes.append(_of_input(flow, root, cause))
        elif cause.kind is Kind.DATA_DEPENDENT and cause.op != "input":
            advice = f"may cure it with {_PAD}, once each input has a size or a bound"
            causes.append(replace(cause, padding=advice))
        else:
            causes.append(cause)
    return causes or [cause for _, cause in found]


def _is_bounded(source: Program, cause: Cause) -> bool:
    name, bounds = cause.dim_name, source.main.bounds
    return name is not None and (name in bounds or (names_in(name) or {name}) <= bounds.keys())


def _of_input(flow: Flow, root: Root, cause: Cause) -> Cause:
    if cause.dim_name:
        advice = f"cures it: {_bound(cause.dim_name)}"
        return replace(cause, name=cause.dim_name, padding=advice)
    port = flow.inputs.get(root.site.value)
    if port is None or port.shape is None:
        return cause
    dims = [f"n{axis}" if size is None else str(size) for axis, size in enumerate(port.shape)]
    flag = shlex.quote(f"{port.name}:{','.join(dims)}")
    flag = f"--input-shape{'=' if port.name.startswith('-') else ' '}{flag}"
    return replace(
        cause, padding=f"cures it: name it, as in `{flag}`, and {_bound(f'n{cause.dim}')}"
    )


def _after_trial(source: Program, prospect: Prospect, causes: Sequence[Cause]) -> list[Cause]:
    """All inputs have sizes or bounds here, so padding has been tried."""
    if prospect.refusal and not prospect.unbounded:
        return [replace(c, padding=f"does not cure it: {prospect.refusal}") for c in causes]
    needed = list(_unbounded(prospect, causes))
    if source.options.pads:
        return needed
    advice = f"cures it: add {_PAD}, and it gets the bound that follows from the shapes"
    if needed:
        advice = f"cures it, given a bound on {' and '.join(map(repr, prospect.unbounded))}"
    found = []
    for cause in causes:
        names = [name for name, origin in prospect.names.items() if _is_at(cause, origin)]
        own = [each for each in needed if each.name in names]
        needed = [each for each in needed if each.name not in names]
        if len(own) > 1 and cause.op.startswith("onnx."):
            own = []  # One node is one cause, until padding is asked for.
        found += own or [replace(cause, name=next(iter(names), None), padding=advice)]
    return found


def _unbounded(prospect: Prospect, causes: Sequence[Cause]) -> Iterator[Cause]:
    """One cause for each size, even where one line of the model gives several."""
    for name in prospect.unbounded:
        origin = prospect.names[name]
        reason = f"{origin.op or 'an op'} has a size that depends on data known only at run time"
        line = source_line(origin.file, origin.line)
        plain = Cause(
            Kind.DATA_DEPENDENT,
            origin.op,
            str(origin),
            reason,
            "",
            0,
            origin=origin,
            source_line=line,
        )
        cause = next((cause for cause in causes if _is_at(cause, origin)), plain)
        advice = f"cures it, but no bound follows from the shapes: {_bound(name)}"
        if prospect.refusal:
            advice = f"needs a bound: {_bound(name)}. With a small one, {prospect.refusal}"
        yield replace(cause, name=name, padding=advice)


def _is_at(cause: Cause, origin: Origin) -> bool:
    """A line may run in several modules, and still is one cause."""
    return cause.op != "input" and (
        replace(cause.origin, scope="") == replace(origin, scope="")
        if origin.file
        else cause.origin == origin
    )


def _bound(name: str) -> str:
    flag, key = shlex.quote(f"{name}=N"), json.dumps(name, ensure_ascii=False)
    return f"add `--max-dim {flag}` (`max_dims={{{key}: N}}` in Python), with N the largest size"
