"""Where the program can read each unknown of the sweep, so that it can compute any size."""

from collections.abc import Mapping
from typing import NamedTuple

from torch_mlir import ir

from torch_mlir_static.frontends.onnx.infer.facts import Fact, Known
from torch_mlir_static.frontends.onnx.infer.sizes import Symbol, Symbolic


class Source(NamedTuple):
    """A dim of a tensor, or an element of a vector, that is an unknown plus `offset`."""

    value: ir.Value
    position: int
    is_element: bool
    offset: int


def find(function: ir.Operation, facts: Mapping[ir.Value, Fact]) -> dict[Symbol, Source | None]:
    """The first value that has each unknown, which comes before all others that have it.

    None where that value is in a branch or a loop, or has the unknown only inside a product.
    """
    found: dict[Symbol, Source | None] = {}

    def note(value: ir.Value, is_outermost: bool) -> None:
        if not isinstance(fact := facts.get(value), Known):
            return
        elements = fact.data.flat if fact.data is not None and fact.constant is None else ()
        is_vector = fact.is_integer and len(fact.shape or ()) <= 1
        for is_element, sizes in ((False, fact.shape or ()), (True, elements)):
            for position, size in enumerate(sizes):
                terms = dict(size.terms) if isinstance(size, Symbolic) else {}
                source = Source(value, position, is_element, terms.pop((), 0))
                is_readable = is_outermost and (is_vector or not is_element)
                for symbol in (symbol for term in terms for symbol in term):
                    is_alone = terms == {(symbol,): 1}
                    found.setdefault(symbol, source if is_readable and is_alone else None)

    def walk(owner: ir.Operation) -> None:
        for block in (block for region in owner.regions for block in region.blocks):
            for argument in block.arguments:
                note(argument, owner == function)
            for op in block.operations:
                walk(op.operation)
                for result in op.results:
                    note(result, owner == function)

    walk(function)
    return found
