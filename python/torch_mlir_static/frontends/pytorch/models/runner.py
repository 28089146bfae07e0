"""Runs the graph of an exported program, on real or on traced tensors."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch
from torch import fx
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, OutputKind

from torch_mlir_static.frontends.pytorch import arithmetic, frames, internals
from torch_mlir_static.guards.expressions import Expr, UnreadableError
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import format_shape
from torch_mlir_static.program import Fold

_SHOWN_LEVELS = 3
_MUTATIONS = (
    OutputKind.BUFFER_MUTATION,
    OutputKind.PARAMETER_MUTATION,
    OutputKind.USER_INPUT_MUTATION,
)


class Runner(fx.Interpreter):
    def __init__(self, program: ExportedProgram, record_folds: bool) -> None:
        super().__init__(program.graph_module)
        self.extra_traceback = False
        self.origin: Origin | None = None
        """The source of the op that now runs."""
        self.folds: dict[fx.Node, Fold] = {}
        """The shapes that came from arithmetic on sizes, if they are recorded."""
        self._record_folds = record_folds
        self._numbers: dict[fx.Node, int | float] = {}
        self._program = program
        self.state = _tied_again({**program.state_dict, **program.constants})
        """The program's tensors and constants, by name."""
        self._specs = program.graph_signature.input_specs
        placeholders = program.graph.find_nodes(op="placeholder")
        self.user_values = [
            getattr(spec.arg, "value", node.meta.get("val"))
            for spec, node in zip(self._specs, placeholders, strict=True)
            if spec.kind is InputKind.USER_INPUT
        ]

    def call(self, /, *args: Any, **kwargs: Any) -> list[Any]:
        program = self._program
        leaves = iter(internals.flatten_call(program, args, kwargs))
        inputs = [self._input(spec, leaves) for spec in self._specs]
        values = self.run(*inputs, enable_io_processing=False)
        self.origin = None
        results = list(zip(program.graph_signature.output_specs, values, strict=True))
        by_name = {spec.arg.name: value for spec, value in zip(self._specs, inputs, strict=True)}
        updates = [
            (
                (by_name if spec.kind is OutputKind.USER_INPUT_MUTATION else self.state)[
                    spec.target
                ],
                value.clone(),
            )
            for spec, value in results
            if spec.kind in _MUTATIONS
        ]
        for tensor, value in updates:
            tensor.copy_(value)
        return [value for spec, value in results if spec.kind is OutputKind.USER_OUTPUT]

    def _input(self, spec: Any, leaves: Iterator[Any]) -> Any:
        if spec.kind is InputKind.TOKEN:
            return None
        return next(leaves) if spec.kind is InputKind.USER_INPUT else self.state[spec.target]

    def call_function(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The nodes run in their order, so the tokens that order effects can go."""
        if target is not torch.ops.higher_order.with_effects:
            return super().call_function(target, args, kwargs)
        result = args[1](*args[2:], **kwargs)
        return None, *(result if isinstance(result, tuple) else (result,))

    def run_node(self, n: fx.Node) -> Any:
        origin = frames.of_node(n)
        if origin.file or self.origin is None:
            self.origin = origin
        result = super().run_node(n)
        if self._record_folds and isinstance(result, int | float):
            self._numbers[n] = result
        elif self._record_folds and isinstance(result, torch.Tensor):
            self._note_fold(n, result, self.origin)
        return result

    def _note_fold(self, node: fx.Node, result: torch.Tensor, origin: Origin) -> None:
        sizes = [operand for operand in node.all_input_nodes if operand in self._numbers]
        if sizes:
            op = str(getattr(node.target, "overloadpacket", node.target))
            shape = format_shape(tuple(map(internals.fixed, result.shape)))
            reason = " and ".join(dict.fromkeys(map(self._reason, sizes)))
            self.folds[node] = Fold(op, replace(origin, op=op), shape, reason)

    def _reason(self, node: fx.Node) -> str:
        tree, value = self._tree(node, _SHOWN_LEVELS), self._numbers[node]
        if isinstance(tree, Expr):
            return f"{tree} = {value}"
        if node.target is torch.ops.aten.sym_size.int:
            return f"{node.args[0]}.size({node.args[1]}) = {value}"
        return f"{node.name} = {value}"

    def _tree(self, node: fx.Node, levels: int) -> Any:
        if levels and arithmetic.is_arithmetic(node):
            with suppress(UnreadableError, KeyError):
                operands = fx.map_arg(node.args, lambda operand: self._tree(operand, levels - 1))
                return arithmetic.formula(node, operands)
        return self._numbers[node]


def _tied_again(state: dict[Any, Any]) -> dict[Any, Any]:
    """A file gives tied weights back as distinct tensors over the same memory."""
    first: dict[Any, Any] = {}

    def tied(value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or value.layout is not torch.strided:
            return value
        key = value.data_ptr(), value.shape, value.stride(), value.dtype
        return first.setdefault(key, value) if value.data_ptr() else value

    return {name: tied(value) for name, value in state.items()}
