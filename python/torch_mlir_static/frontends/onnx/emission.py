"""Writes what a sweep found into the IR, from the last op to the first.

In that order an op's users are settled before it is, so what only fed a folded value is seen to be
unused, and only the constants that are still needed become literals.
"""

from __future__ import annotations

from itertools import zip_longest

from torch_mlir import ir

from torch_mlir_static.frontends.onnx import boundary, carriers, operators, to_aten
from torch_mlir_static.frontends.onnx.infer.facts import Items, Known
from torch_mlir_static.frontends.onnx.infer.value import Site
from torch_mlir_static.frontends.onnx.sweep import Sweep
from torch_mlir_static.ir import ops, signatures
from torch_mlir_static.ir.types import NUMPY_NAMES
from torch_mlir_static.program import Entry
from torch_mlir_static.rewrite import Driver

_WITHOUT_EFFECT = ("torch.constant.", "torch.vtensor.literal", operators.CAST)


def emit(sweep: Sweep, entry: Entry | None) -> None:
    function = sweep.function
    if not signatures.calls_of(function):
        _return_as_resolved(sweep, entry)
    driver = Driver(to_aten.SHAPING_RULES, sweep.program.target, sweep)
    _emit_block(sweep, driver, function.regions[0].blocks[0])
    operators.set_opset(function, sweep.current_opset)


def _return_as_resolved(sweep: Sweep, entry: Entry | None) -> None:
    """Declared result types may be stale, even in rank. A sequence is returned item by item."""
    end = ops.terminator(sweep.function)
    results: list[tuple[str, ir.Value]] = []
    for value, name in zip_longest(end.operands, entry.output_names if entry else ()):
        cast = ops.producer(value)
        if cast is not None and cast.name == operators.CAST and value not in sweep.facts:
            value = cast.operands[0]  # Refining the value made this cast.
        if isinstance(fact := sweep.fact(value), Items):
            results += [(f"{name}.{index}", item) for index, item in enumerate(fact.values)]
        else:
            results.append((name, value))
    if entry and entry.output_names:
        entry.output_names = tuple(name for name, _ in results)
    site = Site(sweep, end, sweep.current_opset)
    for place, (_, value) in enumerate(results):
        dtype = boundary.carried_type(site, value)
        if entry and dtype and carriers.passes_as_bytes(dtype):
            entry.byte_outputs = {**entry.byte_outputs, place: NUMPY_NAMES[dtype]}
    site.create("func.return", [], [boundary.leave(site, value) for _, value in results])
    end.erase()
    signatures.match_body(sweep.function)


def _emit_block(sweep: Sweep, driver: Driver, block: ir.Block) -> None:
    for op in reversed(operators.in_block(block)):
        kind = operators.kind_of(op)
        if kind and ops.is_used(op) and operators.REFUSAL not in op.attributes:
            _emit_operator(Site(sweep, op, sweep.current_opset), driver)
        if (kind or op.name.startswith(_WITHOUT_EFFECT)) and not ops.is_used(op):
            op.erase()
            continue
        for region in op.regions:
            for inner in region.blocks:
                _emit_block(sweep, driver, inner)


def _emit_operator(site: Site, driver: Driver) -> None:
    op = site.anchor
    for result in op.results:
        fact = site.sweep.fact(result)
        if isinstance(fact, Known) and fact.constant is not None:
            result.replace_all_uses_with(site.literal(fact.constant))
        elif isinstance(fact, Items):
            result.replace_all_uses_with(site.op("prim.ListConstruct", result.type, *fact.values))
    if ops.is_used(op) and to_aten.SHAPING_RULES.for_op(ops.name_of(op)):
        for old, new in zip(op.results, driver.ask(site.sweep.node(op, site)) or (), strict=False):
            old.replace_all_uses_with(site.value(new))
        if op in driver.refused:
            operators.refuse(op, driver.refused.pop(op))
