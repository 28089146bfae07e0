"""Which ops PyTorch decomposes before torch-mlir sees them."""

from collections.abc import Collection, Sequence
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from torch_mlir_static.frontends.pytorch import internals
from torch_mlir_static.frontends.pytorch.complex import fourier
from torch_mlir_static.frontends.pytorch.decompositions import (
    bessel,
    bounded,
    digits,
    experts,
    factors,
    fused,
    indexing,
    matrices,
    pooling,
    primitives,
    recurrent,
    special,
    spectra,
    statistics,
)
from torch_mlir_static.ir.ops import new_context
from torch_mlir_static.program import Target

aten: Any = internals.aten

_FOR_BACK_ENDS = (bessel, digits, factors, pooling, special, spectra, statistics)
"""Their ops stay whole in the output type `torch`."""


def table_for(target: Target, lacking: Collection[str]) -> internals.Table:
    """torch-mlir's table and our rules, without the ops that are rewritten better for `target`."""
    return {**_table_for(target), **experts.of_transformers(), **fallbacks(lacking)}


def fallbacks(lacking: Collection[str]) -> internals.Table:
    """Decompositions, mostly PyTorch's own, of some ops named without their overloads."""
    own = {**internals.all_decompositions(), **internals.composites()} if lacking else {}
    own |= {**matrices.FALLBACKS, **indexing.FALLBACKS}
    return {op: rule for op, rule in own.items() if str(op.overloadpacket) in lacking}


@cache
def _table_for(target: Target) -> internals.Table:
    table = {**_for_unknown_ops(), **get_decomposition_table(), **_RULES}
    for op in aten.upsample_linear1d, aten.upsample_bilinear2d, aten.upsample_trilinear3d:
        if op.vec in table:
            table[op.vec] = partial(_upsample_linear, table[op.vec])
    table |= fourier.decompositions() if target.converts else {}
    own = {**recurrent.RULES, **bounded.RULES, **experts.RULES, **matrices.RULES, **indexing.RULES}
    for family in _FOR_BACK_ENDS if target.converts else ():
        own |= family.RULES
    table = internals.preferring(own, table)
    ops = (op for op in table if not isinstance(op, internals.AbsentOp))
    return {op: table[op] for op in ops if name_of(op) not in target.kept_ops}


def name_of(op: object) -> str:
    """The name of an op in the torch dialect, such as `aten.add.Tensor`."""
    return str(op).removesuffix(".default")


def _for_unknown_ops() -> internals.Table:
    """PyTorch's decompositions of the ops that the torch dialect does not have."""
    context = new_context()
    return {
        op: rule
        for op, rule in internals.all_decompositions().items()
        if not context.is_registered_operation(f"torch.{name_of(op)}")
        and not name_of(op).startswith(("aten._assert", "aten.sym_", "aten.lift"))
    }


def _constrain(size: Any, *, min: int | None = None, max: int | None = None) -> None:
    if min is not None:
        internals.check(size >= min, f"expected a value >= {min}")
    if max is not None:
        internals.check(size <= max, f"expected a value <= {max}")


def _constrain_size(size: Any, *, min: int | None = None, max: int | None = None) -> None:
    _constrain(size, min=min or 0, max=max)


def _squeeze(tensor: torch.Tensor, dims: Any = None) -> Any:
    """Asks each free size whether it is 1, so that the answer becomes a guard."""
    if all(isinstance(size, int) for size in tensor.shape) and isinstance(dims, int):
        return NotImplemented
    chosen = range(tensor.dim()) if dims is None else [dims] if isinstance(dims, int) else dims
    ones = {dim % tensor.dim() for dim in chosen if tensor.dim() and tensor.shape[dim] == 1}
    return tensor.view([size for dim, size in enumerate(tensor.shape) if dim not in ones])


def _upsample_linear(rule: Any, x: torch.Tensor, size: Any, corners: bool, scales: Any) -> Any:
    """Eager copies a dim whose size stays as it is. PyTorch's decomposition still scales it."""
    if scales is not None:
        pairs = zip(x.shape[2:], scales, strict=True)
        scales = [1.0 if isinstance(n, int) and int(n * by) == n else by for n, by in pairs]
    return rule(x, size, corners, scales)


def _split(tensor: torch.Tensor, sizes: Sequence[Any], dim: int = 0) -> list[torch.Tensor]:
    """Slices, so that no list of tensors reaches the IR."""
    bounds = [0, *accumulate(sizes)]
    internals.check(bounds[-1] == tensor.shape[dim], "the sizes of a split add up to its dim")
    return [aten.slice(tensor, dim, start, end) for start, end in pairwise(bounds)]


_RULES: internals.Table = {
    **fused.RULES,
    **primitives.RULES,
    aten.split_with_sizes.default: _split,
    internals.ASSERT_SCALAR: internals.check,
    internals.ASSERT_METADATA: lambda *args, **kwargs: None,
    internals.PRINT: lambda text: None,
    internals.IS_ALL_TRUE: aten.all,
    internals.IS_ANY_TRUE: aten.any,
    aten.sym_constrain_range.default: _constrain,
    aten.sym_constrain_range_for_size.default: _constrain_size,
    aten.squeeze.default: _squeeze,
    aten.squeeze.dim: _squeeze,
    aten.squeeze.dims: _squeeze,
}
