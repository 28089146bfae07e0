"""The frontend for PyTorch: modules, functions, exported programs and `.pt2` files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch.export import ExportedProgram

from torch_mlir_static import passes
from torch_mlir_static.frontends.pytorch import arrays, decompositions
from torch_mlir_static.frontends.pytorch.guards import assumptions, inputs
from torch_mlir_static.frontends.pytorch.importing import dispatch, importer
from torch_mlir_static.frontends.pytorch.importing.conditions import PendingAsserts
from torch_mlir_static.frontends.pytorch.importing.literals import Literals
from torch_mlir_static.frontends.pytorch.models import modules, programs, results
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable
from torch_mlir_static.frontends.pytorch.models.trees import Trees
from torch_mlir_static.frontends.pytorch.trace import cases, effects, weights
from torch_mlir_static.frontends.pytorch.trace.cases import Case
from torch_mlir_static.frontends.pytorch.trace.record import Plan, Trace
from torch_mlir_static.frontends.pytorch.trace.reference import Reference
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.guards import Guards
from torch_mlir_static.guards.constraints import Sizes, undecided
from torch_mlir_static.guards.expressions import make
from torch_mlir_static.ir.types import Shape
from torch_mlir_static.passes import asserts
from torch_mlir_static.program import Bound, Entry, Feature, Program

if TYPE_CHECKING:
    from torch_mlir_static.program import Arrays


def load(source: Callable[..., Any] | ExportedProgram | Path, request: Request) -> Program:
    if isinstance(source, Path):
        source = programs.read(source)
    if isinstance(source, ExportedProgram):
        model = programs.prepare(source, request)
    else:
        model = modules.prepare(source, request)
    found, shapes, bounds = _trace(model, request)
    traces = [case.trace for case in found]
    first = traces[0]
    effects.check(model, first, request.state)
    state = {each.name: arrays.to_array(each.tensor) for each in first.updates if request.state}

    readings = [reading for reading, _ in model.call.tensors]
    arguments = [*readings, *(make("keyword", f"state {name}") for name in state)]
    pending = [PendingAsserts(trace.on_data) for trace in traces]
    literals = _literals(model, traces, request)
    module = importer.import_graphs([trace.graph for trace in traces], pending, literals)
    if len(found) > 1:
        dispatch.add_main(module, arguments, shapes, [case.condition for case in found])
    constraints = _constraints(model, found, shapes)
    if request.runtime_asserts or (bounds and request.static):
        asserts.assert_on_inputs(module, arguments, constraints)

    guards = Guards([*model.call.guards(shapes), *constraints, *assumptions.model_guards(first)])
    for trace in traces[1:]:
        guards = guards.extended(assumptions.model_guards(trace))
    on_memory = Guards().extended(
        g for each in traces for g in inputs.memory_guards(model.call, each)
    )
    entry = Entry(
        "main",
        tuple(replace(port, shape=s) for port, s in zip(model.inputs, shapes, strict=True)),
        examples=_examples(model, shapes, request),
        reference=Reference(model, traces, state, results.as_pairs(request.target, model.call)),
        guards=Guards(
            [*guards, *on_memory, *(guard for each in pending for guard in each.left_out())]
        ),
        output_names=tuple(first.output_names),
        trees=Trees(model.call, first.rebuild),
        state=state,
        frozen=weights.frozen_shapes(model, *traces),
        bounds=bounds,
    )
    dynamic = model.dynamic_values
    return Program(
        module,
        [entry],
        request,
        passes.count_dynamic(module) if dynamic is None else dynamic,
        folds=[*assumptions.folds(first), *model.folds] if request.record_folds else [],
        weights=literals.weights,
        arrays=literals.arrays,
    )


def decomposable(names: Collection[str]) -> frozenset[str]:
    return frozenset(str(op.overloadpacket) for op in decompositions.fallbacks(names))


def _trace(model: Traceable, request: Request) -> tuple[list[Case], list[Shape], dict[str, Bound]]:
    """The traces, and the inputs' shapes and bounds as the model narrows them."""
    shapes = [port.shape or () for port in model.inputs]
    bounds = request.pins.bounds(model.inputs)
    plan = Plan(shapes, request, bounds, {name: bound.most for name, bound in bounds.items()})
    if bounds and request.static:
        found, bounds = cases.covering(model, plan)
        return found, shapes, bounds
    case = cases.single(model, plan)
    return [case], shapes if bounds or request.runtime_asserts else case.trace.shapes, bounds


def _literals(model: Traceable, traces: Sequence[Trace], request: Request) -> Literals:
    """A tensor that a shape follows from cannot be swapped for another, so it is not external."""
    names, are_external = weights.names(model, *traces), request.external_weights
    resolved = {key for trace in traces for key in trace.resolved} if are_external else ()
    names = {key: name for key, name in names.items() if key not in resolved}
    borrows = not (are_external or request.target.has(Feature.RESOURCES))
    return Literals(names, are_external, borrows)


def _constraints(model: Traceable, found: Sequence[Case], shapes: Sequence[Shape]) -> Guards:
    sizes = Sizes()
    for (reading, _), shape in zip(model.call.tensors, shapes, strict=True):
        sizes.add(reading, shape)
    return Guards().extended(undecided([*cases.constraints(found), *model.constraints], sizes))


def _examples(model: Traceable, shapes: Sequence[Shape], request: Request) -> Arrays | None:
    tensors = [tensor for _, tensor in model.call.tensors]
    are_usable = request.args or request.kwargs or all(model.call.fits(shapes))
    if not are_usable or any(tensor.is_meta for tensor in tensors):
        return None
    return [arrays.to_array(tensor) for tensor in tensors]
