"""Recurrent layers run to the bound, and keep their state over the steps in the padding."""

from collections.abc import Sequence
from typing import Any

from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.values import Op, Padded
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.tensor import Tensor, cat, where


@rule(forms("lstm gru rnn_tanh rnn_relu", "{}.input"))
def layers(
    node: Op, x: Padded, first: Any, parameters: list[Padded], *options: Any
) -> list[Padded]:
    """lstm(x: [n, b, c]) -> for each step t up to the bound: state = cell(x[t]) if t < n"""
    has_biases, depth, dropout, trains, is_two_way, is_batch_first = options
    if dropout and trains:
        node.refuse("it has dropout")
    x = x.movedim(1, 0) if is_batch_first else x
    length, batch, _ = x.shape
    x.scope.require(sizes.at_least(length, 1))
    starts = [
        s.assuming(s.resized(1, batch)) for s in (first if isinstance(first, list) else [first])
    ]
    ways = 1 + is_two_way
    count, sequence, lasts = len(parameters) // (depth * ways), x.tensor, []
    for layer in range(depth):
        outputs = []
        for n in range(layer * ways, (layer + 1) * ways):
            weights = [weight.tensor for weight in parameters[n * count : (n + 1) * count]]
            cell = _Cell(node.name.partition(".")[0], weights, has_biases)
            state = [start.tensor.slice(0, n, n + 1) for start in starts]
            output, state = _sweep(x, cell, sequence, state, backward=n % ways == 1)
            outputs.append(output)
            lasts.append(state)
        sequence = cat(outputs, 2)
    result = x.like(sequence, (length, batch, sequence.shape[2]))
    states = (
        start.like(cat(parts, 0))
        for start, parts in zip(starts, zip(*lasts, strict=True), strict=True)
    )
    return [result.movedim(0, 1) if is_batch_first else result, *states]


def _sweep(
    x: Padded, cell: "_Cell", sequence: Tensor, state: list[Tensor], backward: bool
) -> tuple[Tensor, list[Tensor]]:
    inputs, outputs = cell.project(sequence), {}
    for step in range(sequence.shape[0])[:: -1 if backward else 1]:
        following = cell.step(inputs.slice(0, step, step + 1), *state)
        if step >= sizes.least(x.shape[0]):
            is_true = x.scope.tensor(x.shape[0]) > step
            following = [where(is_true, *pair) for pair in zip(following, state, strict=True)]
        state, outputs[step] = following, following[0]
    return cat([outputs[step] for step in sorted(outputs)], 0), state


class _Cell:
    def __init__(self, kind: str, weights: Sequence[Tensor], has_biases: bool) -> None:
        self._kind = kind
        matrices = [weight.movedim(0, 1) for weight in weights if weight.rank == 2]
        self._input, self._hidden, *self._projection = matrices
        self._biases = weights[2:4] if has_biases else (None, None)

    def project(self, sequence: Tensor) -> Tensor:
        """What the inputs add to the gates, for all steps at once."""
        return _linear(sequence, self._input, self._biases[0])

    def step(self, given: Tensor, hidden: Tensor, memory: Tensor | None = None) -> list[Tensor]:
        own = _linear(hidden, self._hidden, self._biases[1])
        if memory is not None:
            admit, keep, new, show = _gates(given + own, 4)
            memory = keep.unary("sigmoid") * memory + admit.unary("sigmoid") * new.unary("tanh")
            hidden = show.unary("sigmoid") * memory.unary("tanh")
            return [_linear(hidden, *self._projection) if self._projection else hidden, memory]
        if self._kind == "gru":
            reset, keep, _ = _gates((given + own).unary("sigmoid"), 3)
            new = (_gates(given, 3)[2] + reset * _gates(own, 3)[2]).unary("tanh")
            return [(hidden - new) * keep + new]
        return [(given + own).unary(self._kind.removeprefix("rnn_"))]


def _linear(x: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    rows = x.reshape(x.numel // x.shape[2], x.shape[2])
    result = rows.emit("mm", rows, matrix, shape=(rows.shape[0], matrix.shape[1]))
    return (result if bias is None else result + bias).reshape(*x.shape[:2], matrix.shape[1])


def _gates(x: Tensor, count: int) -> list[Tensor]:
    width = x.shape[2] // count
    return [x.slice(2, n * width, (n + 1) * width) for n in range(count)]
