"""The structure of ONNX graphs: the order of their nodes, and how far their functions expand."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence

import onnx

from torch_mlir_static.errors import InputError

MAX_DEPTH = 64
"""How deep local functions and subgraphs may nest."""
MAX_INLINED_NODES = 1_000_000
"""How many nodes the inlining of local functions may add."""


def in_order(nodes: Sequence[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """`nodes` in their own order, except that none comes before one whose result it uses.

    ONNX demands that order, but onnxruntime does not, so some tools do not write it.
    Nodes on a cycle come last. (`onnx_ir` sorts too, but takes 0.4 s to import.)
    """
    nodes = list(nodes)
    producers = {name: index for index, node in enumerate(nodes) for name in node.output if name}
    users = defaultdict(list)
    waiting = []
    for index, node in enumerate(nodes):
        needed = {producers[name] for name in _used_names(node) if name in producers}
        waiting.append(len(needed))
        for producer in needed:
            users[producer].append(index)
    ready = [index for index, count in enumerate(waiting) if not count]
    while ready:
        index = heapq.heappop(ready)
        yield nodes[index]
        for user in users[index]:
            waiting[user] -= 1
            if not waiting[user]:
                heapq.heappush(ready, user)
    yield from (node for node, count in zip(nodes, waiting, strict=True) if count)


def _subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def _used_names(node: onnx.NodeProto) -> set[str]:
    names = set(node.input)
    for graph in _subgraphs(node):
        used = {info.name for info in graph.output}.union(*map(_used_names, graph.node))
        own = {item.name for item in (*graph.input, *graph.initializer)}
        names |= used - own.union(*(inner.output for inner in graph.node))
    return names


def check_expansion(model: onnx.ModelProto, owner: str) -> None:
    """Refuse, before any work is spent on it, a model that nests or inlines without bounds."""
    functions = {(f.domain, f.name, f.overload): f for f in model.functions}
    measured: dict[tuple[str, str, str], tuple[int, int]] = {}

    def measure(nodes: Sequence[onnx.NodeProto], depth: int) -> tuple[int, int]:
        """How many nodes these become, and how many levels they have."""
        count, levels = len(nodes), 0
        for node in nodes if depth <= MAX_DEPTH else ():
            inner = [measure(graph.node, depth + 1) for graph in _subgraphs(node)]
            key = node.domain, node.op_type, node.overload
            if key in functions:
                if key not in measured:
                    measured[key] = measure(functions[key].node, depth + 1)
                inner.append(measured[key])
            count += sum(size for size, _ in inner)
            levels = max([levels, *(below + 1 for _, below in inner)])
        if depth + levels > MAX_DEPTH:
            raise InputError(
                f"{owner}: its functions and subgraphs call themselves, "
                f"or nest deeper than the limit of {MAX_DEPTH}"
            )
        return count, levels

    if measure(model.graph.node, 0)[0] - len(model.graph.node) > MAX_INLINED_NODES:
        raise InputError(
            f"{owner}: its local functions expand to more than {MAX_INLINED_NODES} nodes"
        )
