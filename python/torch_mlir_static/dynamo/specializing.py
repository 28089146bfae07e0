"""The back end: one static module for each set of input shapes that a graph is called with."""

import logging
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from torch_mlir_static.dynamo import readable
from torch_mlir_static.dynamo.running import Options, compile_static, interpret
from torch_mlir_static.frontends.pytorch.internals import dynamo as internals
from torch_mlir_static.frontends.pytorch.internals import writes
from torch_mlir_static.guards import Guard, Guards
from torch_mlir_static.guards.collection import logger
from torch_mlir_static.guards.expressions import make
from torch_mlir_static.guards.guard import tensor_guards

MAX_SPECIALIZATIONS = 16
"""For each graph. Each holds a process, so the least recently used one is dropped."""
_OTHER_LAYOUT = "the strides differ, or which inputs share memory"


def backend(
    graph: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """What `torch.compile(model, backend="torch_mlir_static")` calls. Every `mode` is the same."""
    return _Specializer(graph, Options.parse(options or {}), _why_traced_again())


def _why_traced_again() -> str:
    """Which of Dynamo's guards for the frame's last compilation fail now."""
    frame = internals.frame_being_traced() if logger.isEnabledFor(logging.INFO) else None
    entries = internals.cache_entries(frame[0]) if frame else []
    if frame is None or not entries:
        return "it is the first call"
    return f"for Dynamo's [{entries[-1].compile_id}], {readable.check(entries[-1], frame[1])}"


@dataclass(frozen=True)
class _Specialization:
    guards: Guards
    function: Callable[..., Any]


def _overlaps(tensors: Sequence[torch.Tensor]) -> Hashable:
    """Which tensors share memory, and where. A write into one of them shows in the others."""
    sharing: dict[int, list[tuple[int, ...]]] = {}
    for position, tensor in enumerate(tensors):
        storage = tensor.untyped_storage()
        place = position, int(tensor.storage_offset()), storage.nbytes()
        sharing.setdefault(writes.address(tensor), []).append(place)
    return tuple(tuple(group) for group in sharing.values() if len(group) > 1)


class _Specializer:
    """Dynamo passes the weights as arguments, so a module stays right when they are updated."""

    def __init__(self, graph: torch.fx.GraphModule, options: Options, reason: str) -> None:
        self._graph, self._options, self._first_reason = graph, options, reason
        sources = internals.argument_sources(graph)
        self._names = [readable.spell(source) for source, _ in sources]
        self._wraps_number = [wraps for _, wraps in sources]
        self._writes = internals.writes_into_arguments(graph)
        self._cache: OrderedDict[Hashable, _Specialization] = OrderedDict()

    def __call__(self, *arguments: Any) -> Any:
        values = [
            argument.item() if wraps else argument
            for argument, wraps in zip(arguments, self._wraps_number, strict=True)
        ]
        tensors = [value for value in values if isinstance(value, torch.Tensor)]
        forms = ((v.shape, v.stride()) if isinstance(v, torch.Tensor) else v for v in values)
        key = (*forms, _overlaps(tensors) if self._writes else ())
        found = self._cache.pop(key, None) or self._specialize(arguments, values)
        self._cache[key] = found
        if len(self._cache) > MAX_SPECIALIZATIONS:
            self._cache.popitem(last=False)
        return found.function(*tensors)

    def _specialize(self, arguments: Sequence[Any], values: Sequence[Any]) -> _Specialization:
        guards = self._guards(values)
        if logger.isEnabledFor(logging.INFO):
            logger.info("[%s] compiling a static module: %s", guards.compile_id, self._why(values))
        # Only the numbers are kept, since tensors would stay alive with the cache.
        numbers = {n: v for n, v in enumerate(values) if not isinstance(v, torch.Tensor)}
        wrapped = {n: a.dtype for n, a in enumerate(arguments) if self._wraps_number[n]}
        graph, count = self._graph, len(values)

        def with_numbers(*tensors: torch.Tensor) -> Any:
            rest = iter(tensors)
            full = [numbers[n] if n in numbers else next(rest) for n in range(count)]
            for position, dtype in wrapped.items():
                full[position] = torch.tensor(full[position], dtype=dtype)
            return interpret(graph, full)

        return _Specialization(guards, compile_static(with_numbers, self._options))

    def _why(self, values: Sequence[Any]) -> str:
        if not self._cache:
            return self._first_reason
        last = next(reversed(self._cache.values())).guards
        result = last.check(*values)
        # A free size is both an argument of the graph and a dim of a tensor.
        unique = {str(failure): failure for failure in result.failures}
        result = replace(result, failures=tuple(unique.values()))
        return _OTHER_LAYOUT if result else f"for [{last.compile_id}], {result}"

    def _guards(self, values: Sequence[Any]) -> Guards:
        guards: list[Guard] = []
        for position, (name, value) in enumerate(zip(self._names, values, strict=True)):
            argument = make("argument", name, position)
            if isinstance(value, torch.Tensor):
                guards += tensor_guards(argument, tuple(value.shape), None)
            else:
                guards.append(Guard.of("argument", name, make("==", argument, value)))
        return Guards(guards)
