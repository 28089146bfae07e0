"""LSTM, GRU and RNN, step by step. torch-mlir ignores several of their inputs and attributes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from torch_mlir import ir

from torch_mlir_static.frontends.onnx.to_aten.algebra import (
    clamp,
    matmul,
    repeat,
    select,
    size_of,
    unary,
    zeros,
)
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Node, rule
from torch_mlir_static.rewrite.tensor import BOOL, DYNAMIC, Tensor, cat, where

MAX_STEPS = 2048
"""The longest sequence that is unrolled for the output types that take no loop."""

MAX_STEPS_WITH_LOOPS = 128
"""The same for the output types that can keep a loop."""

Activation = Callable[[Tensor], Tensor]
State = tuple[Tensor, ...]
"""The hidden state and, for an LSTM, the cell state: each [batch, hidden]."""
Step = Callable[[int | ir.Value, State], tuple[Tensor, State]]
"""Takes a time and the state before it; gives the output at that time and the next state."""

_ACTIVATIONS: dict[str, tuple[tuple[float, ...], Callable[..., Tensor]]] = {
    "relu": ((), partial(unary, "relu")),
    "tanh": ((), partial(unary, "tanh")),
    "sigmoid": ((), partial(unary, "sigmoid")),
    "softsign": ((), lambda x: x / (abs(x) + 1)),
    "softplus": ((), lambda x: unary("softplus", x, 1, 20)),
    "leakyrelu": ((0.01,), lambda a, x: where(x >= 0, x, x * a)),
    "thresholdedrelu": ((1.0,), lambda a, x: where(x > a, x, 0)),
    "elu": ((1.0,), lambda a, x: unary("elu", x, a, 1, 1)),
    "affine": ((1.0, 0.0), lambda a, b, x: x * a + b),
    "scaledtanh": ((1.0, 1.0), lambda a, b, x: unary("tanh", x * b) * a),
    "hardsigmoid": ((0.2, 0.5), lambda a, b, x: clamp(x * a + b, 0.0, 1.0)),
}
"""The default alpha and beta of each activation, as far as it has them, and its formula."""


@dataclass(frozen=True)
class _Cell:
    """One direction. Its methods take the input's share of the gates, and give the next state.

    In each product a value of this step comes first, since that decides where the op is inserted.
    """

    node: Node
    recurrence: Tensor
    """[hidden, gates * hidden]"""
    bias: Tensor | None
    peepholes: Sequence[Tensor] | None
    activations: Sequence[Activation]

    def rnn(self, x: Tensor, h: Tensor) -> State:
        return (self._activate(0, x + self._recur(h)),)

    def gru(self, x: Tensor, h: Tensor) -> State:
        (xz, xr, xn), size = _split(x, 3), h.shape[1]
        before_reset = self.node.attributes.get("linear_before_reset", 0)
        gates = 3 if before_reset else 2
        hz, hr, *hn = _split(self._recur(h, 0, gates * size), gates)
        update, reset = self._activate(0, xz + hz), self._activate(0, xr + hr)
        recalled = reset * hn[0] if before_reset else self._recur(reset * h, 2 * size, 3 * size)
        new = self._activate(1, xn + recalled)
        return (new + update * (h - new),)

    def lstm(self, x: Tensor, h: Tensor, c: Tensor) -> State:
        into, out, forget, new = _split(x + self._recur(h), 4)
        if self.peepholes:
            into, forget = into + c * self.peepholes[0], forget + c * self.peepholes[2]
        into = self._activate(0, into)
        coupled = self.node.attributes.get("input_forget", 0)
        forget = into.constant(1) - into if coupled else self._activate(0, forget)
        c = forget * c + into * self._activate(1, new)
        if self.peepholes:
            out = out + c * self.peepholes[1]
        return self._activate(0, out) * self.activations[2](c), c

    def _recur(self, h: Tensor, start: int = 0, stop: int | None = None) -> Tensor:
        """The hidden state's share of the gates in the columns from `start` to `stop`."""
        stop = stop or self.recurrence.shape[1]

        def columns(x: Tensor) -> Tensor:
            return replace(x, builder=h.builder).slice(-1, start, stop)

        product = matmul(h, columns(self.recurrence))
        return product + columns(self.bias) if self.bias else product

    def _activate(self, which: int, x: Tensor) -> Tensor:
        limit = self.node.attributes.get("clip")
        return self.activations[which](x if limit is None else clamp(x, -limit, limit))


_KINDS: dict[str, tuple[Callable[..., State], list[str]]] = {
    "RNN": (_Cell.rnn, ["Tanh"]),
    "GRU": (_Cell.gru, ["Sigmoid", "Tanh"]),
    "LSTM": (_Cell.lstm, ["Sigmoid", "Tanh", "Tanh"]),
}
"""The step of each op, and its default activations."""


@rule("RNN GRU LSTM", "onnx", dynamic=True)
def recurrent(node: Node, x: Tensor, w: Tensor, r: Tensor, *rest: Tensor | None) -> State:
    """LSTM -> one product for all inputs, then its steps"""
    if DYNAMIC in (*w.shape, *r.shape) or 0 in x.shape:
        node.decline("its weights are dynamic, or its input is empty")
    bias, lengths, first_h, first_c, peepholes = (*rest, *[None] * 5)[:5]
    batch_first = node.attributes.get("layout", 0)
    x = x.movedim(0, batch_first)
    firsts = (first_h, first_c) if node.name == "LSTM" else (first_h,)
    outputs, lasts = [], []
    for side, activations in enumerate(_activations(node, w.shape[0])):
        gates = matmul(x, select(w, 0, side).permute([1, 0]))
        hidden_bias = None
        if bias:
            input_bias, hidden_bias = _split(select(bias, 0, side), 2)
            gates = gates + input_bias
        holes = _split(select(peepholes, 0, side), 3) if peepholes else None
        cell = _Cell(node, select(r, 0, side).permute([1, 0]), hidden_bias, holes, activations)
        state = tuple(
            select(first, batch_first, side) if first else zeros(x, size_of(x, 1), r.shape[2])
            for first in firsts
        )
        backwards = side == 1 or node.attributes.get("direction") == "reverse"
        run = _unrolled if _unrolls(node, x.shape[0]) else _looped
        output, state = run(partial(_step, cell, gates, lengths), gates, state, backwards)
        outputs.append(output.unsqueeze(1))
        lasts.append([part.unsqueeze(batch_first) for part in state])
    y = cat(outputs, 1).movedim(2, 0) if batch_first else cat(outputs, 1)
    return y, *(cat(parts, batch_first) for parts in zip(*lasts, strict=True))


def _activations(node: Node, directions: int) -> list[list[Activation]]:
    """Those of each direction. Each takes the next alpha and beta only if it has a use for them."""
    defaults = _KINDS[node.name][1]
    names = node.attributes.get("activations") or defaults * directions
    if len(names) < len(defaults) * directions:
        node.refuse(f"it needs {len(defaults) * directions} activations, and has {len(names)}")
    supplies = [iter(node.attributes.get(f"activation_{name}", ())) for name in ("alpha", "beta")]
    found: list[Activation] = []
    for name in names:
        if name.lower() not in _ACTIVATIONS:
            node.refuse(f"ONNX has no activation {name!r}")
        parameters, formula = _ACTIVATIONS[name.lower()]
        found.append(partial(formula, *map(next, supplies, parameters)))
    return [found[side * len(defaults) :][: len(defaults)] for side in range(directions)]


def _unrolls(node: Node, steps: int) -> bool:
    if node.target.has(Feature.CONTROL_FLOW):
        return 0 < steps <= MAX_STEPS_WITH_LOOPS
    if steps > MAX_STEPS:
        node.refuse(
            f"its {steps} steps are more than the {MAX_STEPS} that are unrolled for {node.target}; "
            "pin a shorter sequence, or use linalg-on-tensors, which keeps the loop"
        )
    return steps != DYNAMIC


def _step(
    cell: _Cell, gates: Tensor, lengths: Tensor | None, time: int | ir.Value, state: State
) -> tuple[Tensor, State]:
    here = state[0].builder
    new = _KINDS[cell.node.name][0](cell, select(replace(gates, builder=here), 0, time), *state)
    if lengths is None:
        return new[0], new
    # Past its length, a sequence keeps its state and gives zeros.
    running = replace(lengths, builder=here).emit("gt.Scalar", lengths, time, dtype=BOOL)
    running = running.unsqueeze(1)
    kept = tuple(where(running, after, before) for after, before in zip(new, state, strict=True))
    return where(running, new[0], 0), kept


def _unrolled(step: Step, gates: Tensor, state: State, backwards: bool) -> tuple[Tensor, State]:
    order = slice(None, None, -1 if backwards else 1)
    outputs = []
    for time in range(gates.shape[0])[order]:
        output, state = step(time, state)
        outputs.append(output.unsqueeze(0))
    return cat(outputs[order], 0), state


def _looped(step: Step, gates: Tensor, state: State, backwards: bool) -> tuple[Tensor, State]:
    """The same as a `prim.Loop`, which carries the outputs so far and the state."""
    steps = size_of(gates, 0)
    empty = zeros(gates, steps, size_of(state[0], 0), state[0].shape[1])

    def body(time: ir.Value, carried: list[Tensor]) -> State:
        outputs, *before = carried
        if backwards:
            last = outputs.builder.op("aten.sub.int", "!torch.int", steps, 1)
            time = outputs.builder.op("aten.sub.int", "!torch.int", last, time)
        output, after = step(time, tuple(before))
        return outputs.emit("select_scatter", outputs, output, 0, time), *after

    outputs, *last_state = repeat(steps, [empty, *state], body)
    return outputs, tuple(last_state)


def _split(x: Tensor, count: int) -> list[Tensor]:
    size = x.shape[-1] // count
    return [x.slice(-1, part * size, (part + 1) * size) for part in range(count)]
