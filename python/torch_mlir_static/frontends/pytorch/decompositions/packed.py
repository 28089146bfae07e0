"""Packed sequences whose lengths are data. Each keeps its padded form at hand."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.decompositions import recurrent


@dataclass(frozen=True)
class _Packing:
    batch_sizes: Tensor
    lengths: Tensor
    is_within: Tensor
    """By step, then by sequence: the order of the packed rows."""


class PackedSequences:
    def __init__(self) -> None:
        self._packings: dict[int, _Packing] = {}
        self._padded: dict[int, tuple[Tensor, Tensor]] = {}
        self.rules: internals.Table = {
            internals.PACK: self._pack,
            internals.UNPACK: self._unpack,
            Tensor.__getitem__: self._batch_size,
            **{getattr(torch, k): partial(self._run, cell) for k, cell in recurrent.CELLS.items()},
        }
        """For torch functions. One that gives NotImplemented leaves the call as it is."""

    def _pack(self, x: Tensor, lengths: Tensor, is_batch_first: bool) -> Any:
        x = x.transpose(0, 1) if is_batch_first else x
        steps = x.shape[0]
        if internals.most(steps) is None:
            return NotImplemented
        in_range = (lengths > 0) & (lengths <= steps)
        internals.assert_tensor(in_range.all(), "each length is from 1 to the number of steps")
        in_order = lengths == lengths.sort(descending=True).values
        internals.assert_tensor(in_order.all(), "the lengths are sorted, longest first")
        x = recurrent.at_bound(x)
        is_within = torch.arange(x.shape[0]).unsqueeze(1) < lengths
        packing = _Packing(is_within.sum(1)[is_within.any(1)], lengths, is_within)
        self._packings[id(packing.batch_sizes)] = packing
        return self._rows(x, packing), packing.batch_sizes

    def _unpack(
        self, rows: Tensor, batch_sizes: Tensor, is_batch_first: bool, fill: Any, steps: Any
    ) -> Any:
        if (packing := self._packings.get(id(batch_sizes))) is None:
            return NotImplemented
        x = self._as_padded(rows, packing)
        is_within = packing.is_within[(..., *[None] * (x.dim() - 2))]
        x = torch.cat([x.masked_fill(~is_within, fill), torch.full_like(x[:1], fill)])
        x = x.index_select(0, torch.arange(steps).clamp(max=x.shape[0] - 1))
        return x.transpose(0, 1) if is_batch_first else x, packing.lengths.clone()

    def _run(self, cell: recurrent.Cell, rows: Tensor, batch_sizes: Any, *options: Any) -> Any:
        if (packing := self._packings.get(id(batch_sizes))) is None:
            return NotImplemented
        x, *last = recurrent.run(cell, self._as_padded(rows, packing), packing.is_within, *options)
        return self._rows(x, packing), *last

    def _batch_size(self, tensor: Tensor, index: Any) -> Any:
        """`batch_sizes[0]`, which torch's layers take for a size."""
        packing = self._packings.get(id(tensor))
        is_first = packing is not None and isinstance(index, int) and index == 0
        return packing.lengths.shape[0] if packing and is_first else NotImplemented

    def _rows(self, x: Tensor, packing: _Packing) -> Tensor:
        rows = x[packing.is_within]
        self._padded[id(rows)] = rows, x
        return rows

    def _as_padded(self, rows: Tensor, packing: _Packing) -> Tensor:
        if id(rows) in self._padded and not internals.was_changed(rows):
            return self._padded[id(rows)][1]
        is_within = packing.is_within
        return rows[(is_within.flatten().cumsum(0) - 1).view_as(is_within)]
