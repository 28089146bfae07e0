"""Brings several tensors to integers of one meaning, for an op that only chooses among them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from torch_mlir_static.backends.tosa.quantized import codings, reals, wide
from torch_mlir_static.backends.tosa.quantized.integers import CODES
from torch_mlir_static.backends.tosa.quantized.layout import Laid
from torch_mlir_static.backends.tosa.quantized.reals import Coded, Constant, Real
from torch_mlir_static.rewrite import Node
from torch_mlir_static.rewrite.tensor import as_array
from torch_mlir_static.support.coding import Coding

Meaning = Callable[[Laid], Real]

_WHOLE_NUMBERS = [Coding.of_integers(np.dtype(name)) for name in ("int8", "uint8")]
"""For codes that the model handles as numbers."""


def shared_coding(node: Node, parts: Sequence[Real]) -> Coding | None:
    """One that has all values of `parts`, or else the one that the node's result is bound for."""
    grids = [*(part.grid for part in parts if isinstance(part, Coded)), *_WHOLE_NUMBERS]
    exact = (grid for grid in grids if all(reals.lies_on(part, grid) for part in parts))
    return next(exact, None) or codings.ahead(node.result.value)


def comparable(
    node: Node, parts: Sequence[Real], like: Laid | None = None
) -> tuple[list[Laid], Meaning]:
    """Integers that rise with the values of `parts`, and what any choice among them stands for."""
    like = next((reals.storage(x) for x in parts if not isinstance(x, Constant)), like)
    if like is None:
        node.decline("its operands are constants")
    like = like.with_rank(max(like.ndim, node.result.rank))
    if coding := shared_coding(node, parts):
        table = as_array(coding.decode(CODES), node.result.dtype)
        known = next((x.coding for x in parts if isinstance(x, Coded)), coding)
        meant = Coded(like, table, known if coding in _WHOLE_NUMBERS else coding)
        return [reals.encode(x, coding, like) for x in parts], lambda x: replace(meant, codes=x)
    first = parts[0]
    line = first.linear() if isinstance(first, Coded) and len(parts) == 1 else None
    if isinstance(first, Coded) and line and line.unit > 0:
        table = np.asarray((CODES - line.zero) * line.unit + line.offset, first.table.dtype)
        return [line.ints], lambda codes: Coded(codes, table, first.coding)
    if not node.result.is_float:
        node.decline("its integers do not fit in 8 bits")
    return wide.alike([reals.widen(part, like) for part in parts])
