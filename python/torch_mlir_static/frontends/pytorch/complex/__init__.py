"""Computes with complex tensors as pairs of real ones.

Each rule ends by packing its result, and the next rule takes the parts from before the packing.
So a complex op stays in the graph only where a complex tensor is an input or an output.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.complex import fourier, rules
from torch_mlir_static.frontends.pytorch.complex.pair import Pair
from torch_mlir_static.frontends.pytorch.trace.constants import Constants

aten: Any = internals.aten


class Pairs:
    """The complex tensors of one trace."""

    def __init__(self, constants: Constants) -> None:
        self._constants = constants
        self._known: dict[int, tuple[Tensor, Pair]] = {}
        self._is_off = False

    def rules(self) -> internals.Table:
        """Each gives NotImplemented for a call that is about real numbers only."""
        return {op: partial(self._apply, op, rule) for op, rule in _rules().items()}

    def _apply(self, op: Any, rule: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        operands = internals.leaves((args, kwargs))
        if self._is_off or not (
            op in rules.MAKERS or op in fourier.RULES or any(map(_is_complex, operands))
        ):
            return NotImplemented
        tensors = [x for x in operands if isinstance(x, Tensor) and x.is_complex()]
        if op not in fourier.RULES and not all(map(self._is_known, tensors)):
            return NotImplemented
        if op in rules.ON_WHOLE:
            return rule(op, *args, **kwargs)
        args, kwargs = internals.map_leaves(self._unpacked, (args, kwargs))
        return internals.map_leaves(self._packed, rule(op, *args, **kwargs))

    def _is_known(self, tensor: Tensor) -> bool:
        """Whether the parts are at hand: the trace made it, or it is a constant."""
        if id(tensor) not in self._known:
            parts = self._constants.apply("aten.view_as_real", _parts, tensor)
            if parts is not NotImplemented:
                self._known[id(tensor)] = tensor, Pair(*map(internals.constant, parts))
        return id(tensor) in self._known

    def _unpacked(self, value: Any) -> Any:
        if isinstance(value, complex):
            return Pair(value.real, value.imag)
        if not isinstance(value, Tensor) or not value.is_complex():
            return value
        if self._is_known(value):
            return self._known[id(value)][1]
        return Pair(*self._as_it_is(aten.view_as_real.default, value).unbind(-1))

    def _packed(self, value: Any) -> Any:
        if not isinstance(value, Pair):
            return value
        value = Pair(*torch.broadcast_tensors(value.real, value.imag))  # type: ignore[no-untyped-call]
        tensor = self._as_it_is(aten.view_as_complex.default, value.stacked().contiguous())
        self._known[id(tensor)] = tensor, value
        return tensor

    def _as_it_is(self, op: Any, tensor: Tensor) -> Any:
        self._is_off = True
        try:
            return op(tensor)
        finally:
            self._is_off = False


@cache
def _rules() -> internals.Table:
    return {**rules.table(), **fourier.RULES}


def _is_complex(value: Any) -> bool:
    if isinstance(value, Tensor):
        return value.is_complex()
    return isinstance(value, complex) or (isinstance(value, torch.dtype) and value.is_complex)


def _parts(tensor: Tensor) -> tuple[Tensor, Tensor]:
    return tensor.real.clone(), tensor.resolve_conj().imag.clone()
