"""Ways into a running trace: its checks, its subgraphs and its modes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from traceback import walk_stack
from typing import Any

import torch
from torch._functorch import pyfunctorch
from torch._subclasses import fake_tensor, functional_tensor
from torch.fx.experimental import proxy_tensor, symbolic_shapes
from torch.utils import _python_dispatch

from torch_mlir_static.frontends.pytorch import frames

_LAYOUT_OPS = torch.ops.aten.sym_stride.int, torch.ops.aten.sym_storage_offset.default

DATA_DEPENDENT_ERRORS = (
    symbolic_shapes.GuardOnDataDependentSymNode,
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
)


def is_traced(tensor: torch.Tensor) -> bool:
    """Whether `tensor` stands for a value of a trace, and holds no data."""
    kinds = (functional_tensor.FunctionalTensor, fake_tensor.FakeTensor)
    is_transformed = torch._C._functorch.is_functorch_wrapped_tensor(tensor)
    return isinstance(tensor, kinds) or torch._is_functional_tensor(tensor) or is_transformed


def is_in_model_code() -> bool:
    """False while PyTorch handles an op that reached it unseen, as from `torch.from_numpy`."""
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FUNCTIONAL) is not None


def untransformed() -> AbstractContextManager[Any]:
    """Steps out of `torch.vmap`, `torch.func.grad` and their kin."""
    return pyfunctorch.temporarily_clear_interpreter_stack()


@contextmanager
def untraced() -> Iterator[None]:
    """Within a trace, compute on real tensors."""
    with (
        torch._C.DisableTorchFunction(),
        _python_dispatch._disable_current_modes(),
        untransformed(),
    ):
        yield


@contextmanager
def intercepting_checks(intercept: Callable[..., None]) -> Iterator[None]:
    """Send `torch._check` and its kin to `intercept(check, is_of_torch, message)`."""
    original = torch._check_with

    def check_with(error_type: type, cond: Any, message: Any) -> None:
        if cond is not True:
            files = (frame.f_code.co_filename for frame, _ in walk_stack(sys._getframe(1)))
            caller = next(file for file in files if file != torch.__file__)
            intercept(lambda: original(error_type, cond, message), frames.is_torch(caller), message)

    torch._check_with = check_with
    try:
        yield
    finally:
        torch._check_with = original


def mutates(op: Any) -> bool:
    return isinstance(op, torch._ops.OpOverload) and op._schema.is_mutable


def check(condition: Any, message: str) -> None:
    torch._check(condition, lambda: message)  # type: ignore[no-untyped-call]


def assert_tensor(condition: torch.Tensor, message: str) -> None:
    torch._assert_async(condition, message)


def share_size_arithmetic() -> None:
    """Have the running trace record each computation on sizes once.

    PyTorch works out the strides of every tensor anew, which would be most of the graph's nodes.
    """
    mode: Any = proxy_tensor.get_proxy_mode()
    dispatch = mode.__sym_dispatch__
    results: dict[tuple[Any, ...], Any] = {}
    from_layout: dict[Any, bool] = {}

    def reads_layout(node: Any) -> bool:
        """What follows from a stride must not stand for an equal size: IR has no strides."""
        if node not in from_layout:
            is_number = not isinstance(node.meta.get("val"), torch.Tensor)
            from_layout[node] = node.target in _LAYOUT_OPS or (
                is_number and any(map(reads_layout, node.all_input_nodes))
            )
        return from_layout[node]

    def identity(size: Any) -> Any:
        if not isinstance(size, torch.SymInt):
            return size
        slot: Any = proxy_tensor.get_proxy_slot(size, mode.tracer, None)
        return size.node.expr, slot is None or reads_layout(slot.force().node)

    def once(function: Any, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        is_plain = not kwargs and all(isinstance(x, torch.SymInt | int) for x in args)
        if not is_plain or any(isinstance(x, int) and x == 1 for x in args):  # `x * 1` is `x`.
            return dispatch(function, types, args, kwargs)
        key = function, *map(identity, args)
        if key not in results:
            results[key] = dispatch(function, types, args, kwargs)
        return results[key]

    mode.__sym_dispatch__ = once
