"""Compiles a function of tensors of fixed shapes, and calls it on PyTorch's tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from torch_mlir_static import backends, compiler, run
from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch.internals import dynamo as internals
from torch_mlir_static.frontends.pytorch.internals import writes
from torch_mlir_static.program import Feature
from torch_mlir_static.run import engines
from torch_mlir_static.run.program import Resident
from torch_mlir_static.support.arrays import Array


@dataclass(frozen=True)
class Options:
    output_type: backends.Backend
    engine: str | None

    @staticmethod
    def parse(options: Mapping[str, Any]) -> Options:
        if unknown := sorted(set(options) - {"output_type", "engine"}):
            raise InputError(f"unknown option {unknown[0]!r}; use output_type and engine")
        if (engine := options.get("engine")) is not None:
            engines.check(engine)
        return Options(backends.named(options.get("output_type", "linalg")), engine)


def compile_static(function: Callable[..., Any], options: Options) -> Callable[..., Any]:
    """`function`, compiled on its first call.

    AOTAutograd gives us a pure graph, and itself replays writes into inputs and views of them.
    """
    traced = internals.functionalized(function, partial(_StaticGraph, options=options))

    def call(*tensors: Tensor) -> Any:
        if elsewhere := {str(t.device) for t in tensors if not t.is_cpu}:
            raise InputError(f"the back end runs on the CPU, but an input is on {min(elsewhere)}")
        with torch.no_grad():
            outputs = traced(*tensors)
        learned = [t for t in tensors if t.requires_grad] if torch.is_grad_enabled() else []
        return [_without_backward(output, learned) for output in outputs] if learned else outputs

    return call


def interpret(graph: torch.fx.GraphModule, inputs: Sequence[Any]) -> Any:
    """`graph(*inputs)`, in a way that lets a trace keep the source line of each node."""
    interpreter = torch.fx.Interpreter(graph)
    interpreter.extra_traceback = False
    with torch.fx.traceback.preserve_node_meta():
        return interpreter.run(*inputs)


class _StaticGraph:
    """A pure graph of `aten` ops, compiled.

    An input is passed with its dims in memory order, and the module puts them back. That spares
    a copy, and `as_strided` finds the layout that it was traced with.
    """

    def __init__(
        self, graph: torch.fx.GraphModule, examples: Sequence[Tensor], options: Options
    ) -> None:
        nodes = graph.graph.output_node().args[0]
        assert isinstance(nodes, Sequence)
        self._outputs = [n.meta["val"] if isinstance(n, torch.fx.Node) else n for n in nodes]
        _replace_strided_ops(graph)
        self._shapes = [example.shape for example in examples]
        orders = self._orders = [_memory_order(example) for example in examples]

        def tensor_outputs(inputs: Sequence[Tensor]) -> list[Tensor]:
            pairs = zip(inputs, orders, strict=True)
            outputs = interpret(
                graph, [x.permute(np.argsort(order).tolist()) for x, order in pairs]
            )
            return [output for output in outputs if isinstance(output, Tensor) and output.numel()]

        self._program = None
        if not any(isinstance(output, Tensor) and output.numel() for output in self._outputs):
            return
        blanks = [
            torch.empty([x.shape[dim] for dim in order], dtype=x.dtype, device="meta")
            for x, order in zip(examples, orders, strict=True)
        ]
        target = options.output_type
        has_asserts = target.has(Feature.ASSERTS)
        compiled = compiler.compile(
            tensor_outputs, (blanks,), output_type=target, runtime_asserts=has_asserts
        )
        self._program = run.Program(
            compiled.module, target, options.engine or "auto", prefer="iree"
        )

    def __call__(self, tensors: Sequence[Tensor]) -> list[Any]:
        if [x.shape for x in tensors] != self._shapes:  # AOTAutograd merged them otherwise.
            raise InputError(
                "the model writes into inputs that share memory, which cannot be traced under "
                "torch.inference_mode; use torch.no_grad, or pass a copy"
            )
        inputs = list(map(_input, tensors, self._orders))
        arrays = iter(self._program(inputs) if self._program else ())
        return [
            _next_tensor(arrays, like) if isinstance(like, Tensor) else like
            for like in self._outputs
        ]


def _input(x: Tensor, order: list[int]) -> Tensor | Resident:
    """A tensor that has not been written since the last call, such as a weight, is not sent."""
    if (stamp := writes.stamp(x)) is None:
        return x.permute(order)
    # NumPy gets a copy, since its view of `x` would count as a write.
    return Resident(
        stamp, lambda: x.detach().permute(order).clone(memory_format=torch.contiguous_format)
    )


def _replace_strided_ops(graph: torch.fx.GraphModule) -> None:
    for node in graph.graph.nodes:
        if node.target in (torch.ops.aten.view.default, torch.ops.aten._unsafe_view.default):
            node.target = torch.ops.aten.reshape.default  # A decomposition may change strides.
        elif node.target is torch.ops.aten.as_strided_scatter.default:
            base = node.all_input_nodes[0].meta["val"]
            if base.is_contiguous() and base.storage_offset() == 0:
                node.target = _as_strided_scatter
    graph.recompile()


def _as_strided_scatter(
    base: Tensor, new: Tensor, size: Sequence[int], stride: Sequence[int], offset: int | None = None
) -> Tensor:
    """AOTAutograd writes so into inputs that share memory, and no back end has the op."""
    places = torch.full((), offset or 0, device=base.device)
    for length, step in zip(size, stride, strict=True):
        places = places.unsqueeze(-1) + torch.arange(length, device=base.device) * step
    return base.flatten().index_put((places.flatten(),), new.flatten()).reshape(base.shape)


def _memory_order(x: Tensor) -> list[int]:
    dims = list(range(x.dim()))
    return dims if x.is_contiguous() else sorted(dims, key=lambda dim: -x.stride()[dim])


def _next_tensor(arrays: Iterator[Array], like: Tensor) -> Tensor:
    """With the strides that eager gives, on which the code after this graph may rely."""
    if not like.numel():  # The module leaves these out, since back ends lack many ops on them.
        return torch.empty_strided(like.shape, like.stride(), dtype=like.dtype)
    bits = torch.from_numpy(next(arrays).reshape(-1).view(np.uint8))
    tensor = bits.view(like.dtype).reshape(like.shape)
    if like.is_contiguous() or 0 in like.stride():
        return tensor
    return tensor.new_empty_strided(like.shape, like.stride()).copy_(tensor)


class _NoBackward(torch.autograd.Function):
    """Makes training fail, where it would otherwise go on without these gradients."""

    @staticmethod
    def forward(context: Any, output: Tensor, *learned: Tensor) -> Tensor:
        return output.detach()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        raise InputError("the torch_mlir_static back end is for inference: it has no backward pass")


def _without_backward(output: Any, learned: Sequence[Tensor]) -> Any:
    if isinstance(output, Tensor) and (output.is_floating_point() or output.is_complex()):
        return _NoBackward.apply(output, *learned)  # type: ignore[no-untyped-call]
    return output
