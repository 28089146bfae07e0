"""The rules of padding, one file for each family. Each gives its op's results as `Padded`."""

from torch_mlir_static.passes.pad.rules import (
    creation,
    elementwise,
    indexing,
    losses,
    norms,
    numbers,
    pads,
    products,
    reductions,
    resizing,
    samples,
    scatters,
    searching,
    selection,
    slices,
    sorting,
    suppression,
    views,
    windows,
)
from torch_mlir_static.rewrite import Rules, rules_in

RULES = Rules(
    *rules_in(numbers, creation, elementwise, views, slices, pads, reductions, norms, products),
    *rules_in(windows, resizing, sorting, indexing, scatters, selection, suppression, samples),
    *rules_in(searching, losses),
)
