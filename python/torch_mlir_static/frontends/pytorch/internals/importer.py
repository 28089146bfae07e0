"""torch-mlir's `FxImporter`, with public names for the parts that we replace."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import fx
from torch_mlir import ir
from torch_mlir.extras import fx_importer


class GraphImporter(fx_importer.FxImporter):  # type: ignore[misc]
    def __init__(
        self,
        context: ir.Context,
        nodes: Callable[..., NodeImporter],
        locate: Callable[[fx.Node], ir.Location | None],
    ) -> None:
        super().__init__(context=context, graph_node_importer_cls=nodes)

        class Locating(fx_importer.ContextCache):  # type: ignore[misc]
            get_node_location = staticmethod(locate)

        self._cc = Locating(context)

    @staticmethod
    def lacks_type_of(tensor: torch.Tensor) -> str | None:
        """The kind of `tensor`, if the torch dialect has no type for it."""
        if tensor.dtype not in fx_importer.TORCH_DTYPE_TO_MLIR_TYPE_ASM:
            return f"a tensor of {tensor.dtype}"
        is_thin = tensor.is_sparse and tensor.sparse_dim() < 2
        return "a sparse tensor with fewer than two sparse dims" if is_thin else None


class NodeImporter(fx_importer.GraphNodeImporter):  # type: ignore[misc]
    """Imports one graph as one function. A subclass gives `import_node` and `number_as_tensor`."""

    @property
    def block(self) -> ir.Block:
        return self._b

    @property
    def types(self) -> Any:
        """torch-mlir's `ContextCache`."""
        return self._cc

    def import_node(self, node: fx.Node) -> None:
        raise NotImplementedError

    def number_as_tensor(self, location: ir.Location, node: fx.Node, number: Any) -> ir.Value:
        """The operand for a number that `node` has in a tensor's place."""
        raise NotImplementedError

    def import_as_usual(self, node: fx.Node) -> None:
        self._node = node
        super().import_nodes([node])

    def first_result(self, node: fx.Node) -> ir.Value | None:
        return self._v.get((node, 0))

    def bind_results(self, node: fx.Node, values: Sequence[ir.Value]) -> None:
        self._multi_result_nodes.add(node)
        for index, value in enumerate(values):
            self.bind_node_value(node, value, index)

    def function_of(self, subgraph: Any) -> ir.Operation:
        """The function of the graph that a `get_attr` node names."""
        graph = getattr(subgraph.graph.owning_module, subgraph.target)
        name = self.fx_importer._graph_module_to_func_name[id(graph)]
        return self.fx_importer.symbol_table[name].operation

    def import_nodes(self, nodes: Iterable[fx.Node], **_: Any) -> None:
        arguments = iter(self._b.arguments)
        for node in nodes:
            if node.op == "placeholder":
                self.bind_node_value(node, next(arguments))
            self.import_node(node)

    def _import_argument(self, loc: ir.Location, arg: Any, expected_jit_type: Any = None) -> Any:
        if isinstance(expected_jit_type, torch.TensorType) and fx_importer.is_scalar_arg(arg):
            return self.number_as_tensor(loc, self._node, arg)
        if isinstance(arg, fx.Node) and arg.op == "get_attr":
            return self.resolve_node_value(arg)
        return super()._import_argument(loc, arg, expected_jit_type)
