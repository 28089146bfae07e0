"""Writes what a sweep found into the IR, from the last op to the first.

In that order an op's users are settled before it is, so what only fed a folded value is seen to be
unused, and only the constants that are still needed become literals.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import zip_longest

from torch_mlir import ir

from torch_mlir_static.frontends import signature
from torch_mlir_static.frontends.onnx import aten, nodes
from torch_mlir_static.frontends.onnx.facts import Items, Tensor
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError
from torch_mlir_static.frontends.onnx.sweep import Sweep
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.program import Entry

_CAST = "torch.tensor_static_info_cast"
_WITHOUT_EFFECT = ("torch.constant.", "torch.vtensor.literal", _CAST)


def emit(sweep: Sweep, entry: Entry | None) -> None:
    function = sweep.function
    block = function.regions[0].blocks[0]
    if not signature.calls_of(function):
        _return_as_resolved(sweep, nodes.operations(block)[-1], entry)
    _emit_block(sweep, block)
    version = function.attributes[nodes.OPSET]
    function.attributes[nodes.OPSET] = ir.IntegerAttr.get(version.type, sweep.current_opset)


def _return_as_resolved(sweep: Sweep, end: ir.Operation, entry: Entry | None) -> None:
    """Declared result types may be stale, even in rank. A sequence is returned item by item."""
    results: list[ir.Value] = []
    names: list[str] = []
    for value, name in zip_longest(end.operands, entry.output_names if entry else ()):
        cast = ops.producer(value)
        if cast is not None and cast.name == _CAST and value not in sweep.facts:
            value = cast.operands[0]  # Refining the value made this cast.
        fact = sweep.fact(value)
        results += fact.values if isinstance(fact, Items) else [value]
        is_sequence = isinstance(fact, Items)
        names += (
            [f"{name}.{k}" for k in range(len(results) - len(names))] if is_sequence else [name]
        )
    if entry and entry.output_names:
        entry.output_names = tuple(names)
    Builder(end).create("func.return", [], results)
    end.erase()
    signature.set_signature(sweep.function, [value.type for value in results])


def _emit_block(sweep: Sweep, block: ir.Block) -> None:
    for op in reversed(nodes.operations(block)):
        kind = nodes.kind_of(op)
        if kind and _is_used(op) and nodes.REFUSAL not in op.attributes:
            _emit_node(Node(sweep, op, kind, sweep.current_opset))
        if (kind or op.name.startswith(_WITHOUT_EFFECT)) and not _is_used(op):
            op.erase()
            continue
        for region in op.regions:
            for inner in region.blocks:
                _emit_block(sweep, inner)


def _is_used(op: ir.Operation) -> bool:
    return any(True for result in op.results for _ in result.uses)


def _emit_node(node: Node) -> None:
    for result in node.results:
        fact = node.sweep.fact(result)
        if isinstance(fact, Tensor) and fact.constant is not None:
            result.replace_all_uses_with(
                nodes.literal(node.builder, fact.constant, node.op.context)
            )
        elif isinstance(fact, Items):
            listed = node.builder.op("prim.ListConstruct", result.type, *fact.values)
            result.replace_all_uses_with(listed)
    if node.kind in aten.CONVERSIONS and _is_used(node.op):
        with suppress(UnknownError):
            node.results[0].replace_all_uses_with(aten.CONVERSIONS[node.kind](node))
