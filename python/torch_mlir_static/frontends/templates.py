"""A model that is loaded once for all its buckets, with the sizes that differ left free.

Reaching `aten` ops takes most of the time, and with free sizes it costs only about twice as much.
"""

from collections.abc import Sequence
from dataclasses import replace

from torch_mlir_static.errors import GuardError
from torch_mlir_static.frontends import ports
from torch_mlir_static.frontends.pins import Pins, filled
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.guards.derived import with_shapes
from torch_mlir_static.ir import modules
from torch_mlir_static.program import Bound, Program


def request_for(requests: Sequence[Request]) -> Request:
    """The request that bounds each size which differs among `requests`."""
    first = requests[0].pins
    listed = {name: [each.pins.dims[name] for each in requests] for name in first.bucketed}
    bounds = {name: max(each.max_dims[name] for each in requests) for name in first.max_dims}
    pins = Pins(
        first.shapes,
        {name: size for name, size in first.dims.items() if name not in listed},
        {**bounds, **{name: max(sizes) for name, sizes in listed.items()}},
        min_dims={name: min(sizes) for name, sizes in listed.items()},
    )
    return replace(requests[0], pins=pins, max_dims={})


def instance(template: Program, request: Request) -> Program:
    """A copy of `template` at the sizes of `request`. Raises `GuardError` if it lacks them."""
    entry, pins = template.main, request.pins
    sizes = {name: pins.dims[name] for name in pins.bucketed}
    bounded = {name: pins.max_dims[name] for name in entry.bounds if name not in sizes}
    for name, size in (sizes | bounded).items():
        if name not in entry.bounds or size < entry.bounds[name].least:
            raise GuardError(f"the model was not loaded for {name} = {size}")
    inputs = tuple(filled(port, sizes) for port in entry.inputs)
    entry = replace(
        entry,
        inputs=inputs,
        guards=with_shapes(entry.guards, inputs),
        bounds={name: Bound(entry.bounds[name].least, most) for name, most in bounded.items()},
    )
    program = replace(
        template,
        module=modules.clone(template.module),
        entries=[entry],
        options=request,
        weights=dict(template.weights),
        arrays=dict(template.arrays),
        folds=list(template.folds),
    )
    function = program.function(entry)
    ports.specialize(function, [*inputs, *ports.inputs_of(function)[len(inputs) :]])
    return program
