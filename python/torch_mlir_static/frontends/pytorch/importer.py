"""From a trace to torch-dialect IR: stock's importer, with its weak parts replaced.

Stock turns each weight into a Python list and back, gives `%` on sizes the sign rule of C, swaps
the operands of mixed comparisons, lacks most functions on sizes, and drops `_assert_async`.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import fx
from torch_mlir import ir
from torch_mlir.extras import fx_importer as stock

from torch_mlir_static.errors import Error, LoweringError
from torch_mlir_static.frontends.pytorch import arithmetic, decompositions, frames, literals
from torch_mlir_static.frontends.pytorch.conditions import PendingAsserts
from torch_mlir_static.frontends.pytorch.literals import Literals
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.passes.asserts.emission import BOOL, FLOAT, INT, emit, emit_assert

aten: Any = torch.ops.aten

_ITEM_OPS = {BOOL: "aten.Bool.Tensor", INT: "aten.Int.Tensor", FLOAT: "aten.Float.Tensor"}
_ASSERTS = (aten._assert_async.default, aten._assert_async.msg)


def import_graph(graph: fx.GraphModule, asserts: PendingAsserts, tensors: Literals) -> ir.Module:
    """A module in a new context, with `graph` as `@main` and a copy of each tensor that it uses."""
    for part in graph.modules():
        if isinstance(part, fx.GraphModule):
            needed = asserts.needed_nodes(part.graph)
            part.graph.eliminate_dead_code(
                lambda node, needed=needed: (
                    node.op in ("placeholder", "output")  # type: ignore[misc]
                    or node.target in _ASSERTS
                    or node in needed
                )
            )
    with ops.new_context() as context, ir.Location.unknown():
        importer = _Importer(context, asserts, tensors)
        try:
            importer.import_graph_module(graph, func_name="main")
            importer.module.operation.verify()
        except ir.MLIRError as error:
            problem = error.error_diagnostics[0]
            where = Origin.of(problem.location)
            raise LoweringError(f"{where}: cannot import {where.op}: {problem.message}") from None
        except (ValueError, NotImplementedError) as error:  # From stock's rewrite of as_strided.
            raise LoweringError(f"torch-mlir cannot import the model: {error}") from None
    return importer.module


class _Importer(stock.FxImporter):  # type: ignore[misc]
    def __init__(self, context: ir.Context, asserts: PendingAsserts, tensors: Literals) -> None:
        super().__init__(context=context, graph_node_importer_cls=_NodeImporter)
        self._cc = _Cache(context)
        self.asserts = asserts
        self.tensors = tensors


class _Cache(stock.ContextCache):  # type: ignore[misc]
    def get_node_location(self, node: fx.Node) -> ir.Location | None:
        return None if node.op == "placeholder" else _origin(node).to_location(self._c)


def _origin(node: fx.Node) -> Origin:
    origin: Origin = node.meta.get("origin") or frames.of_node(node)
    if node.op != "call_function":
        return origin
    if node.target is operator.getitem:
        return _origin(node.all_input_nodes[0])
    if node.target is aten._local_scalar_dense.default:
        return replace(origin, op="aten.item")
    name = getattr(node.target, "overloadpacket", None) or getattr(node.target, "__name__", "")
    return replace(origin, op=decompositions.name_of(name))


class _NodeImporter(stock.GraphNodeImporter):  # type: ignore[misc]
    def import_nodes(self, nodes: Iterable[fx.Node], **_: Any) -> None:
        arguments = iter(self._b.arguments)
        scope: dict[str, Any] = {}
        for node in nodes:
            try:
                if node.op == "placeholder":
                    self.bind_node_value(node, next(arguments))
                elif not self._import_own(node):
                    super().import_nodes([node])
            except Error:
                raise
            except Exception as error:
                origin = _origin(node)
                reason = frames.first_lines(error, 1)
                raise LoweringError(f"{origin}: cannot import {origin.op}: {reason}") from error
            if (node, 0) in self._v:
                ready = self.fx_importer.asserts.ready(
                    node, self._v[node, 0], _origin(node).op, scope
                )
                for origin, condition, message in ready:
                    emit_assert(Builder(self._b, origin.to_location(self._c)), condition, message)

    def _import_own(self, node: fx.Node) -> bool:
        """Import `node` if stock should not."""
        value: Any = None
        location = self._cc.get_node_location(node)
        builder = Builder(self._b, location)
        if node.op == "get_attr":
            tensor = operator.attrgetter(str(node.target))(node.graph.owning_module)
            if isinstance(tensor, torch.Tensor):
                value = self.fx_importer.tensors.create(builder, self._cc, tensor)
        elif node.target in _ASSERTS:
            message = node.args[1] if len(node.args) > 1 else "assertion failed"
            name = {"name": ir.StringAttr.get("torch.aten._assert_async.msg")}
            builder.create("torch.operator", [], [self._value(node.args[0]), message], name)
        elif node.target is aten._local_scalar_dense.default:
            type = str(self._cc.node_val_to_type(node))
            value = builder.op(_ITEM_OPS[type], type, self._value(node.args[0]))
        elif arithmetic.is_arithmetic(node):
            value = emit(builder, arithmetic.formula(node, fx.map_arg(node.args, self._value)))
        else:
            return False
        if value is not None:
            self.bind_node_value(node, value)
        return True

    def _value(self, argument: Any) -> Any:
        return self.resolve_node_value(argument) if isinstance(argument, fx.Node) else argument

    def _import_argument(self, loc: ir.Location, arg: Any, expected_jit_type: Any = None) -> Any:
        if isinstance(expected_jit_type, torch.TensorType) and stock.is_scalar_arg(arg):
            return self._number_as_tensor(loc, arg)
        if isinstance(arg, fx.Node) and arg.op == "get_attr":
            return self.resolve_node_value(arg)
        return super()._import_argument(loc, arg, expected_jit_type)

    def _import_torch_op_overload(self, loc: ir.Location, node: fx.Node, *target: Any) -> None:
        self._node = node
        super()._import_torch_op_overload(loc, node, *target)

    def _number_as_tensor(self, location: ir.Location, number: Any) -> ir.Value:
        """A number in a tensor's place, in the type that PyTorch promotes it to."""
        example = number.meta["val"] if isinstance(number, fx.Node) else number
        example = {torch.SymInt: 0, torch.SymFloat: 0.0, torch.SymBool: False}.get(
            type(example), example
        )
        values = (operand.meta.get("val") for operand in self._node.all_input_nodes)
        other = next((value for value in values if isinstance(value, torch.Tensor)), None)
        dtype = torch.result_type(example if other is None else _blank(other), example)
        return literals.number(Builder(self._b, location), self._cc, self._value(number), dtype)

    def _import_hop_cond(self, loc: ir.Location, node: fx.Node, _: Any) -> None:
        predicate, *branches, operands = node.args
        builder = Builder(self._b, loc)
        condition = builder.value(self._value(predicate))
        if str(condition.type) != BOOL:
            condition = builder.op("aten.Bool.Tensor", BOOL, condition)
        types = [self._cc.value_info_to_type(value) for value in node.meta["val"]]
        choice = ir.Operation.create(
            "torch.prim.If", types, [condition], regions=2, loc=loc, ip=ir.InsertionPoint(self._b)
        )
        for region, branch in zip(choice.regions, branches, strict=True):
            inner = Builder(ir.Block.create_at_start(region), loc)
            results = self._call(inner, branch, fx.map_arg(operands, self._value))
            casts = [
                value if value.type == type else inner.op("tensor_static_info_cast", type, value)
                for value, type in zip(results, types, strict=True)
            ]
            inner.create("torch.prim.If.yield", [], casts)
        self._multi_result_nodes.add(node)
        for index, result in enumerate(choice.results):
            self.bind_node_value(node, result, index)

    def _call(self, builder: Builder, branch: Any, operands: Any) -> Sequence[ir.Value]:
        graph = getattr(branch.graph.owning_module, branch.target)
        name = self.fx_importer._graph_module_to_func_name[id(graph)]
        types = self.fx_importer.symbol_table[name].attributes["function_type"].value.results
        callee = {"callee": ir.FlatSymbolRefAttr.get(name)}
        return list(builder.create("func.call", types, operands, callee).results)


def _blank(like: torch.Tensor) -> torch.Tensor:
    return torch.empty((1,) * like.dim(), dtype=like.dtype)
