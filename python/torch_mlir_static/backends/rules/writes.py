"""Writing rows of a table by index, for targets whose scatter is slow, or cannot add.

A small write is turned round: each row of the result gathers the rows that land on it. A large one
becomes a scatter that hits no row twice.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torch_mlir_static.backends.rules.sorting import MAX_COMPARISONS
from torch_mlir_static.ir import literals
from torch_mlir_static.program import Feature, Target
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.selection import Index, fits_table, scan_shifts, take
from torch_mlir_static.rewrite.tensor import DTYPE_CODES, INDEX, Number, Tensor, cat, where

Combine = Callable[[Tensor, Tensor], Tensor]

_MAX_SLACK = 4
"""A table of arrivals may have this many places for each update."""

_COMBINE: dict[str, Combine] = {
    "sum": operator.add,
    "mean": operator.add,
    "prod": operator.mul,
    "amax": lambda a, b: a.binary("maximum", b),
    "amin": lambda a, b: a.binary("minimum", b),
}


def write(target: Target, table: Tensor, rows: Index, updates: Tensor, adds: bool) -> Tensor:
    """`table[rows] = updates`, or `+=`, for 2-d tensors. Of two plain writes, the later wins."""
    size, count = table.shape[0], updates.shape[0]
    if isinstance(rows, Tensor):
        work = count * (table.numel if adds else size)
        native = target.has(Feature.SCATTER) or work > MAX_COMPARISONS
    elif not fits_table(size, rows):
        return _on_rows_hit(table, rows, lambda part, at: write(target, part, at, updates, adds))
    else:
        work = table.numel * _longest_run(rows) if adds else 0
        native = target.has(Feature.SCATTER_ADD) and work > MAX_COMPARISONS
        native |= adds and _is_crowded(table, rows)
    if native and target.has(Feature.SCATTER_ADD):
        return _put(table, rows, updates, adds)
    if native:
        runs = _Runs(table, rows)
        updates = take(updates, 0, runs.order)
        if adds:
            updates = take(table, 0, runs.rows) + runs.totals(updates, operator.add)
        return runs.put(table, updates)
    if adds:
        return table + arrivals(size, rows, updates, 0).sum(1)
    if isinstance(rows, Tensor):
        writers = where(hits(size, rows), rows.iota(count) + size, rows.iota(size).unsqueeze(1))
        return take(cat([table, updates], 0), 0, writers.max(1)[0])
    source = np.arange(size)
    np.maximum.at(source, rows.ravel(), size + np.arange(count))
    return take(cat([table, updates], 0), 0, source)


def write_distinct(table: Tensor, rows: Tensor, updates: Tensor, adds: bool) -> Tensor:
    """`write`, where no row is hit twice."""
    return _put(table, rows, take(table, 0, rows.flatten()) + updates if adds else updates, False)


def reduce(table: Tensor, rows: Index, updates: Tensor, kind: str, with_table: bool) -> Tensor:
    """`table.index_reduce(0, rows, updates, kind)`. A row that nothing lands on stays."""
    size, ones = table.shape[0], updates.full((updates.shape[0], 1), 1).to(INDEX)
    if not isinstance(rows, Tensor) and not fits_table(size, rows):
        return _on_rows_hit(
            table, rows, lambda part, at: reduce(part, at, updates, kind, with_table)
        )
    if _is_crowded(table, rows):
        runs, combine = _Runs(table, rows), _COMBINE[kind]
        total = runs.totals(take(updates, 0, runs.order), combine)
        counts = runs.totals(ones, operator.add)
        if with_table:
            total, counts = combine(total, take(table, 0, runs.rows)), counts + 1
        return runs.put(table, _mean(total, counts) if kind == "mean" else total)
    values = arrivals(size, rows, updates, _neutral(kind, table))
    counts = arrivals(size, rows, ones, 0).sum(1)
    if with_table:
        values, counts = cat([table.unsqueeze(1), values], 1), counts + 1
    if kind in ("amax", "amin"):
        total = table.emit(kind, values, [1], False)
    elif kind == "prod":
        total = table.emit("prod.dim_int", values, 1, False, DTYPE_CODES[table.dtype])
    else:
        total = values.sum(1)
    return where(counts > 0, _mean(total, counts) if kind == "mean" else total, table)


def hits(size: int, rows: Tensor) -> Tensor:
    """For each of `size` rows, which of `rows` it is."""
    return rows.iota(size).unsqueeze(1).eq(rows.flatten())


def arrivals(size: int, rows: Index, updates: Tensor, neutral: Number) -> Tensor:
    """For each of `size` rows, the updates that go to it along dim 1, filled up with `neutral`."""
    if isinstance(rows, Tensor):
        return where(hits(size, rows).unsqueeze(2), updates, neutral)
    flat = rows.ravel()
    order = np.argsort(flat, kind="stable")
    turn = np.arange(flat.size) - np.searchsorted(flat[order], flat[order])
    senders = np.full((size, turn.max() + 1), flat.size)
    senders[flat[order], turn] = order
    return take(cat([updates, updates.full((1, updates.shape[1]), neutral)], 0), 0, senders)


def _longest_run(rows: NDArray[Any]) -> int:
    return int(np.bincount(rows.ravel()).max())


def _is_crowded(table: Tensor, rows: Index) -> bool:
    """Whether `arrivals` would be far larger than its operands, as when one row gets most."""
    if isinstance(rows, Tensor):
        return table.numel * rows.numel > MAX_COMPARISONS
    places = table.shape[0] * _longest_run(rows)
    return not fits_table(places) and places > _MAX_SLACK * rows.size


class _Runs:
    """Writes sorted by row. Those to one row are a run, and its last stands for it."""

    def __init__(self, table: Tensor, rows: Index) -> None:
        self.order: Index
        if isinstance(rows, Tensor):
            types = [((rows.numel,), INDEX), ((rows.numel,), "si64")]
            self.rows, self.order = rows.emit_many("sort", (rows.flatten(), 0, False), types)
        else:
            self.order = np.argsort(rows.ravel(), kind="stable")
            self.rows = table.constant(rows.ravel()[self.order], INDEX)

    def totals(self, values: Tensor, combine: Combine) -> Tensor:
        """Each of `values`, which are in order, combined with those before it in its run."""
        for shift in scan_shifts(self.rows.numel):
            is_same_run = self.rows.eq(self.rows.pad(0, shift, -shift, -1)).unsqueeze(1)
            values = where(is_same_run, combine(values, values.pad(0, shift, -shift)), values)
        return values

    def put(self, table: Tensor, values: Tensor) -> Tensor:
        """All but the last of each run go to spare rows."""
        size, count, rows = table.shape[0], self.rows.numel, self.rows
        rows = where(rows.eq(rows.pad(0, -1, 1, -1)), rows.iota(count) + size, rows)
        return _put(table.pad(0, 0, count), rows, values, False).slice(0, 0, size)


def _put(table: Tensor, rows: Index, updates: Tensor, adds: bool) -> Tensor:
    index = rows if isinstance(rows, Tensor) else table.constant(rows, "si64")
    flat = index.flatten().to("si64")
    return final(table.emit("index_put.hacked_twin", table, [flat], updates, adds))


def _on_rows_hit(
    table: Tensor, rows: NDArray[Any], change: Callable[[Tensor, Index], Tensor]
) -> Tensor:
    """Apply `change` to a table of only the rows that are hit, and put those back."""
    hit, places = np.unique(rows.ravel(), return_inverse=True)
    return _put(table, hit, change(take(table, 0, hit), places), False)


def _neutral(kind: str, like: Tensor) -> Number:
    limits = None if like.is_float else np.iinfo(literals.numpy_dtype(like.dtype) or np.int64)
    low, high = (limits.min, limits.max) if limits else (-math.inf, math.inf)
    return {"prod": 1, "amax": low, "amin": high}.get(kind, 0)


def _mean(total: Tensor, counts: Tensor) -> Tensor:
    divisor = counts.binary("maximum", 1).to(total.dtype)
    return total.binary("div.Tensor_mode", divisor, None if total.is_float else "floor")
