"""What the plugin knows of each value of a module, without changing it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from torch_mlir import ir

from torch_mlir_static.ir import guarded, ops
from torch_mlir_static.ir.native import Receiver, disabled_names, op_handle, plugin


@dataclass(frozen=True)
class Unknown:
    """A number that is not constant.

    An integer is a polynomial in `symbols`, and equal `text` means an equal value. A symbol is
    born at the first value in program order that holds it. Other numbers have no symbols.
    """

    symbols: frozenset[int]
    text: str


@dataclass(frozen=True)
class Fact:
    shape: tuple[int | Unknown, ...] | None = None
    """For a tensor of known rank."""
    elements: tuple[bool | int | float | Unknown, ...] | None = None
    """The one value of a scalar or a splat, or those of a list of scalars or a small tensor."""
    dtype: str | None = None
    """For a tensor, as the dialect spells it."""


@dataclass
class Analysis:
    facts: dict[ir.Value, Fact] = field(default_factory=dict)
    """For each result and block argument that can be reached."""
    raising: dict[ir.Operation, str] = field(default_factory=dict)
    """The ops that raise whenever they run, each with the reason."""
    without_rule: set[ir.Operation] = field(default_factory=set)
    """The ops with a dynamic result for which no shape rule exists."""


def analyze(module: ir.Module) -> Analysis:
    facts, raised, without_rule = _describe(module, with_facts=True, check_declared=False)
    walked = ops.walk(module)
    return Analysis(
        {
            value: Fact(_numbers(shape), _numbers(elements), dtype)
            for position, described in facts
            for value, (shape, elements, dtype) in zip(
                _defined_by(walked[position]), described, strict=True
            )
        },
        {walked[position]: reason for position, reason in raised},
        {walked[position] for position in without_rule},
    )


def raising(module: ir.Module, check_declared: bool = False) -> dict[ir.Operation, str]:
    """`analyze(module).raising`, at a fraction of the cost.

    With `check_declared`, an op whose results are declared static must also take its operands
    and give those results, as it may not after its inputs were pinned.
    """
    _, raised, _ = _describe(module, with_facts=False, check_declared=check_declared)
    walked = ops.walk(module) if raised else []
    return {walked[position]: reason for position, reason in raised}


def _describe(module: ir.Module, with_facts: bool, check_declared: bool) -> Any:
    """The plugin's description, in which an op is its position in a walk."""
    received: list[bytes] = []
    receiver = Receiver(received.append)
    options = with_facts, check_declared, disabled_names()
    guarded.interruptibly(plugin.tmsDescribe, op_handle(module), *options, receiver)
    return json.loads(received[0].decode(errors="replace"))


def _defined_by(op: ir.Operation) -> list[ir.Value]:
    return [*op.results, *ops.block_arguments(op)]


def _numbers(described: list[Any] | None) -> tuple[Any, ...] | None:
    if described is None:
        return None
    return tuple(
        Unknown(frozenset(number[1]), number[0]) if isinstance(number, list) else number
        for number in described
    )
