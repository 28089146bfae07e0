"""From a trace to torch-dialect IR: torch-mlir's importer, with its weak parts replaced.

It turns each weight into a Python list and back, gives `%` on sizes the sign rule of C, swaps the
operands of mixed comparisons, lacks most functions on sizes, `cond` and the tensors that a
`while_loop` closes over, and drops `_assert_async`.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import fx
from torch_mlir import ir

from torch_mlir_static.errors import Error, LoweringError
from torch_mlir_static.frontends.pytorch import arithmetic, decompositions, frames, internals
from torch_mlir_static.frontends.pytorch.importing import control, dispatch, literals, strides
from torch_mlir_static.frontends.pytorch.importing.conditions import PendingAsserts
from torch_mlir_static.frontends.pytorch.importing.literals import Literals
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes.asserts.emission import BOOL, FLOAT, INT, emit, emit_assert

aten: Any = torch.ops.aten

_ITEM_OPS = {BOOL: "aten.Bool.Tensor", INT: "aten.Int.Tensor", FLOAT: "aten.Float.Tensor"}
_WHOLE_QUOTIENTS = (aten.div.Tensor_mode, aten.floor_divide.default)
"""Eager does not round their divisor to 16 bits, which would change the result by a whole step."""


def import_graphs(
    graphs: Sequence[fx.GraphModule], asserts: Sequence[PendingAsserts], tensors: Literals
) -> ir.Module:
    """A module in a new context, with a copy of each tensor that the graphs use.

    A lone graph is `@main`. Several are the cases that `dispatch.add_main` chooses among.
    """
    with ops.new_context() as context, ir.Location.unknown():

        def locate(node: fx.Node) -> ir.Location | None:
            return None if node.op == "placeholder" else _origin(node).to_location(context)

        def nodes(*arguments: Any) -> _NodeImporter:
            return _NodeImporter(arguments, pending, tensors)

        importer = internals.GraphImporter(context, nodes, locate)
        try:
            for number, (graph, pending) in enumerate(zip(graphs, asserts, strict=True)):
                _remove_dead_code(graph, pending)
                _check_types(graph)
                strides.gather_views(graph)
                name, visibility = dispatch.case_name(number), "private"
                names = {"func_name": name, "func_visibility": visibility} if graphs[1:] else {}
                importer.import_graph_module(graph, **names)
            importer.module.operation.verify()
        except ir.MLIRError as error:
            problem = error.error_diagnostics[0]
            where = Origin.of(problem.location)
            raise LoweringError(f"{where}: cannot import {where.op}: {problem.message}") from None
        except (ValueError, NotImplementedError) as error:  # From its rewrite of as_strided.
            raise LoweringError(f"torch-mlir cannot import the model: {error}") from None
    return importer.module


def _remove_dead_code(graph: fx.GraphModule, asserts: PendingAsserts) -> None:
    for part in graph.modules():
        if isinstance(part, fx.GraphModule):
            needed = asserts.needed_nodes(part.graph)
            part.graph.eliminate_dead_code(partial(_must_stay, needed))


def _check_types(module: fx.GraphModule) -> None:
    for node in module.graph.nodes:
        value = node.meta.get("val")
        kind = isinstance(value, torch.Tensor) and internals.GraphImporter.lacks_type_of(value)
        if kind:
            origin = _origin(node)
            what = "an input is" if node.op == "placeholder" else f"{origin}: {origin.op} gives"
            raise LoweringError(f"{what} {kind}, for which torch-mlir has no type")


def _must_stay(needed: set[fx.Node], node: fx.Node) -> bool:
    return (
        node.op in ("placeholder", "output") or node.target in internals.ASSERTS or node in needed
    )


def _origin(node: fx.Node) -> Origin:
    origin: Origin = node.meta.get("origin") or frames.of_node(node)
    if node.op != "call_function":
        return origin
    if node.target is operator.getitem:
        return _origin(node.all_input_nodes[0])
    if node.target is internals.ITEM:
        return replace(origin, op="aten.item")
    name = getattr(node.target, "overloadpacket", None) or getattr(node.target, "__name__", "")
    return replace(origin, op=decompositions.name_of(name))


class _NodeImporter(internals.NodeImporter):
    def __init__(self, usual: Sequence[Any], asserts: PendingAsserts, tensors: Literals) -> None:
        super().__init__(*usual)
        self._asserts, self._tensors = asserts, tensors
        self._symbols: dict[str, Any] = {}

    def import_node(self, node: fx.Node) -> None:
        try:
            if node.op != "placeholder":
                self._import(node, Builder(self.block, self.types.get_node_location(node)))
        except Error:
            raise
        except Exception as error:
            origin, reason = _origin(node), frames.first_lines(error, 1)
            raise LoweringError(f"{origin}: cannot import {origin.op}: {reason}") from error
        if (value := self.first_result(node)) is not None:
            ready = self._asserts.ready(node, value, _origin(node).op, self._symbols)
            for origin, condition, message in ready:
                location = origin.to_location(value.context)
                emit_assert(Builder(self.block, location), condition, message)

    def _import(self, node: fx.Node, builder: Builder) -> None:
        if node.op == "get_attr":
            tensor = operator.attrgetter(str(node.target))(node.graph.owning_module)
            if isinstance(tensor, torch.Tensor):
                self.bind_node_value(node, self._tensors.create(builder, self.types, tensor))
        elif node.target in internals.ASSERTS:
            message = node.args[1] if len(node.args) > 1 else "assertion failed"
            name = {"name": ir.StringAttr.get("torch.aten._assert_async.msg")}
            builder.create("torch.operator", [], [self._values(node.args[0]), message], name)
        elif node.target is internals.ITEM:
            type = str(self.types.node_val_to_type(node))
            self.bind_node_value(node, builder.op(_ITEM_OPS[type], type, *self._values(node.args)))
        elif node.target is torch.ops.higher_order.cond:
            self.bind_results(node, self._cond(node, builder))
        elif node.target is torch.ops.higher_order.while_loop:
            functions = map(self.function_of, node.args[:2])
            self.bind_results(node, control.loop(builder, *functions, *self._values(node.args[2:])))
        elif arithmetic.is_arithmetic(node):
            formula = arithmetic.formula(node, self._values(node.args))
            self.bind_node_value(node, emit(builder, formula))
        else:
            self.import_as_usual(node)

    def _cond(self, node: fx.Node, builder: Builder) -> list[ir.Value]:
        predicate, *subgraphs, operands = node.args
        types = [self.types.value_info_to_type(value) for value in node.meta["val"]]
        branches = [
            partial(control.call, function=self.function_of(graph), operands=self._values(operands))
            for graph in subgraphs
        ]
        return control.branch(builder, self._values(predicate), types, branches)

    def _values(self, arguments: Any) -> Any:
        return fx.map_arg(arguments, self.resolve_node_value)

    def number_as_tensor(self, location: ir.Location, node: fx.Node, number: Any) -> ir.Value:
        """It has the type that PyTorch promotes it to."""
        example = number.meta["val"] if isinstance(number, fx.Node) else number
        example = {torch.SymInt: 0, torch.SymFloat: 0.0, torch.SymBool: False}.get(
            type(example), example
        )
        values = (operand.meta.get("val") for operand in node.all_input_nodes)
        other = next((value for value in values if isinstance(value, torch.Tensor)), None)
        dtype = torch.result_type(example if other is None else _blank(other), example)
        if node.target in _WHOLE_QUOTIENTS and number is node.args[1] and dtype.is_floating_point:
            dtype = torch.promote_types(dtype, torch.float32)
        builder = Builder(self.block, location)
        return literals.number(builder, self.types, self._values(number), dtype)


def _blank(like: torch.Tensor) -> torch.Tensor:
    return torch.empty((1,) * like.dim(), dtype=like.dtype)
