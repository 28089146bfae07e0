"""The frontend for PyTorch: modules, functions, exported programs and `.pt2` files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch.export import ExportedProgram

from torch_mlir_static import passes
from torch_mlir_static.frontends.pytorch import (
    arrays,
    assumptions,
    effects,
    importer,
    modules,
    programs,
    tracing,
    weights,
)
from torch_mlir_static.frontends.pytorch.conditions import PendingAsserts
from torch_mlir_static.frontends.pytorch.literals import Literals
from torch_mlir_static.frontends.pytorch.results import Results
from torch_mlir_static.frontends.pytorch.snapshots import Snapshot
from torch_mlir_static.frontends.pytorch.subject import Subject
from torch_mlir_static.frontends.pytorch.tracing import Trace
from torch_mlir_static.frontends.pytorch.trees import Trees
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.guards import Guards
from torch_mlir_static.guards.constraints import Sizes, undecided
from torch_mlir_static.ir.types import Shape
from torch_mlir_static.passes import asserts
from torch_mlir_static.program import Entry, Program

if TYPE_CHECKING:
    from torch_mlir_static.program import Arrays


def load(model: Callable[..., Any] | ExportedProgram | Path, request: Request) -> Program:
    if isinstance(model, Path):
        model = programs.read(model)
    if isinstance(model, ExportedProgram):
        subject = programs.prepare(model, request)
    else:
        subject = modules.prepare(model, request)
    trace, shapes = _trace(subject, request)
    effects.check(subject, trace)

    pending = PendingAsserts(trace.on_data)
    literals = Literals(weights.names(subject, trace))
    module = importer.import_graph(trace.graph, pending, literals)
    sizes = Sizes()
    for (reading, _), shape in zip(subject.call.tensors, shapes, strict=True):
        sizes.add(reading, shape)
    constraints = Guards().extended(
        undecided([*assumptions.size_guards(trace), *subject.constraints], sizes)
    )
    if request.runtime_asserts:
        asserts.assert_on_inputs(module, [r for r, _ in subject.call.tensors], constraints)
    guards = [*subject.call.guards(shapes), *constraints, *assumptions.model_guards(trace)]

    entry = Entry(
        "main",
        tuple(replace(spec, shape=s) for spec, s in zip(subject.inputs, shapes, strict=True)),
        _examples(subject, shapes),
        _reference(subject, trace.state.snapshot.holders(), trace.changed_state),
        Guards([*guards, *pending.left_out()]),
        tuple(trace.output_names),
        Trees(subject.call, trace.rebuild),
    )
    dynamic = subject.dynamic_values
    return Program(
        module,
        [entry],
        request,
        passes.count_dynamic(module) if dynamic is None else dynamic,
        [*assumptions.folds(trace), *subject.folds] if request.record_folds else [],
        literals.weights,
    )


def _trace(subject: Subject, request: Request) -> tuple[Trace, list[Shape]]:
    """Trace, and again if the model turns out to fix a dim that was left free."""
    shapes = [spec.shape or () for spec in subject.inputs]
    trace = tracing.trace(subject, shapes, request.target)
    if request.runtime_asserts or trace.shapes == shapes:  # An assert tests the fixed size.
        return trace, shapes
    return tracing.trace(subject, trace.shapes, request.target), trace.shapes


def _examples(subject: Subject, shapes: Sequence[Shape]) -> Arrays | None:
    tensors = [tensor for _, tensor in subject.call.tensors]
    if any(tensor.is_meta for tensor in tensors) or not all(subject.call.fits(shapes)):
        return None
    return [arrays.to_array(tensor) for tensor in tensors]


def _reference(
    subject: Subject, holders: list[Any], changed: list[torch.Tensor]
) -> Callable[[Arrays], Arrays]:
    """Eager, on copies of the tensors that the model changes, and with its attributes put back."""

    def run(inputs: Arrays) -> Arrays:
        devices = ("cpu" if x.is_meta else x.device for _, x in subject.call.tensors)
        tensors = [arrays.to_tensor(x).to(to) for x, to in zip(inputs, devices, strict=True)]
        args, kwargs = subject.call.with_tensors(tensors)
        with tracing.LOCK, torch.no_grad():
            copies = {id(tensor): tensor.detach().clone() for tensor in changed}
            snapshot = Snapshot(holders)
            try:
                with tracing.Substituting(lambda tensor: copies.get(id(tensor), tensor)):
                    outputs = Results(subject.function(*args, **kwargs)).tensors
                    return [arrays.to_array(output) for output in outputs]
            finally:
                snapshot.restore()

    return run
