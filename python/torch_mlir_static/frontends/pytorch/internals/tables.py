"""PyTorch's tables of decompositions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch._decomp import decomposition_table
from torch._export import utils as export_utils

Table = dict[Any, Callable[..., Any]]


def is_aten(op: Any) -> bool:
    return bool(op.namespace == "aten")


def all_decompositions() -> Table:
    """Every decomposition that PyTorch has for an `aten` op."""
    return {op: rule for op, rule in decomposition_table.items() if is_aten(op)}


def composites() -> Table:
    """The `aten` ops that PyTorch composes of others, and that a trace can also keep whole."""
    ops = export_utils._collect_all_valid_cia_ops_for_aten_namespace()
    return {op: export_utils._get_decomp_for_cia(op) for op in ops}


def preferring(rules: Table, table: Table) -> Table:
    """`table`, in which `rules` go first. Where one gives NotImplemented, the old rule applies."""

    def either(op: Any, *args: Any, **kwargs: Any) -> Any:
        result = rules[op](*args, **kwargs)
        return table[op](*args, **kwargs) if result is NotImplemented and op in table else result

    return {**table, **{op: partial(either, op) for op in rules}}
