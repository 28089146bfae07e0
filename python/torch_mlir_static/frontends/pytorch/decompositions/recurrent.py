"""Recurrent layers over sequences of a length that varies.

They run to its bound, and keep the old state past each sequence's end.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from torch_mlir_static.frontends.pytorch import internals

aten: Any = internals.aten

Cell = Callable[[Tensor, Tensor, Sequence[Tensor]], list[Tensor]]
"""The next state, from the products of the input and of the hidden state, and the old state."""


def _lstm(of_input: Tensor, of_hidden: Tensor, state: Sequence[Tensor]) -> list[Tensor]:
    admit, forget, new, emit = (of_input + of_hidden).chunk(4, -1)
    cell = forget.sigmoid() * state[1] + admit.sigmoid() * new.tanh()
    return [emit.sigmoid() * cell.tanh(), cell]


def _gru(of_input: Tensor, of_hidden: Tensor, state: Sequence[Tensor]) -> list[Tensor]:
    inputs, hiddens = of_input.chunk(3, -1), of_hidden.chunk(3, -1)
    reset, keep = ((inputs[gate] + hiddens[gate]).sigmoid() for gate in range(2))
    new = (inputs[2] + reset * hiddens[2]).tanh()
    return [new + keep * (state[0] - new)]


CELLS: dict[str, Cell] = {
    "lstm": _lstm,
    "gru": _gru,
    "rnn_tanh": lambda of_input, of_hidden, _: [(of_input + of_hidden).tanh()],
    "rnn_relu": lambda of_input, of_hidden, _: [(of_input + of_hidden).relu()],
}


def run(
    cell: Cell,
    x: Tensor,
    is_within: Tensor,
    first: Tensor | Sequence[Tensor],
    weights: Sequence[Tensor],
    has_biases: bool,
    layers: int,
    dropout: float,
    is_training: bool,
    is_two_way: bool,
) -> tuple[Tensor, ...]:
    """The output and the last states. `x` and `is_within` are by step, then by sequence."""
    states = [first] if isinstance(first, Tensor) else first
    ways = 1 + is_two_way
    width = len(weights) // (layers * ways)
    last = []
    for layer in range(layers):
        x = functional.dropout(x, dropout, is_training) if layer and is_training else x
        outputs = []
        for index in range(layer * ways, (layer + 1) * ways):
            own = weights[index * width : (index + 1) * width]
            state = [tensor[index] for tensor in states]
            output, state = _scan(cell, x, is_within, state, own, has_biases, index % ways == 1)
            outputs.append(output)
            last.append(state)
        x = torch.cat(outputs, -1)
    return x, *map(torch.stack, zip(*last, strict=True))


def _scan(
    cell: Cell,
    x: Tensor,
    is_within: Tensor,
    state: list[Tensor],
    weights: Sequence[Tensor],
    has_biases: bool,
    is_backwards: bool,
) -> tuple[Tensor, list[Tensor]]:
    biases = weights[2:4] if has_biases else (None, None)
    projection = weights[-1] if len(weights) % 2 else None
    of_inputs, outputs = functional.linear(x, weights[0], biases[0]), {}
    for step in range(x.shape[0])[:: -1 if is_backwards else 1]:
        new = cell(of_inputs[step], functional.linear(state[0], weights[1], biases[1]), state)
        if projection is not None:
            new[0] = functional.linear(new[0], projection)
        goes_on = is_within[step].unsqueeze(-1)
        state = [torch.where(goes_on, *pair) for pair in zip(new, state, strict=True)]
        outputs[step] = state[0]
    return torch.stack([outputs[step] for step in sorted(outputs)]), state


def at_bound(x: Tensor) -> Tensor:
    """`x` with a static dim 0. Past its true size, it repeats the last row."""
    length = x.shape[0]
    if isinstance(length, int):
        return x
    return x.index_select(0, torch.arange(internals.most(length) or 0).clamp(max=length - 1))


def _rule(cell: Cell) -> Callable[..., Any]:
    def rule(x: Tensor, *arguments: Any) -> Any:
        *options, is_batch_first = arguments
        length = x.shape[is_batch_first]
        if not internals.is_bounded(length):
            return NotImplemented
        steps = at_bound(x.transpose(0, 1) if is_batch_first else x)
        is_within = (torch.arange(steps.shape[0]) < length).unsqueeze(1)
        output, *last = run(cell, steps, is_within, *options)
        output = output.index_select(0, torch.arange(length))
        return output.transpose(0, 1) if is_batch_first else output, *last

    return rule


RULES: internals.Table = {getattr(aten, name).input: _rule(cell) for name, cell in CELLS.items()}
