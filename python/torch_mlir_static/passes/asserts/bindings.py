"""The constraints that `torch.bind_symbolic_shape` states in imported IR."""

from collections.abc import Iterator
from typing import Any

from torch_mlir import ir

from torch_mlir_static.guards.expressions import Expr, make, size
from torch_mlir_static.guards.symbols import Range, Symbols, symbol, symbols_in
from torch_mlir_static.ir import ops

_UNBOUNDED = 2**63 - 2

_AFFINE_OPS = {
    ir.AffineAddExpr: "+",
    ir.AffineMulExpr: "*",
    ir.AffineModExpr: "%",
    ir.AffineFloorDivExpr: "//",
}


def constraints(bindings: list[ir.Operation]) -> Iterator[tuple[ir.Operation, Expr]]:
    """Conditions on the sizes of IR values, each with the op before which it can be tested.

    A result's shape follows from its operands', so only one that brings a new symbol counts.
    """
    by_block: dict[ir.Block, list[ir.Operation]] = {}
    for op in bindings:
        by_block.setdefault(op.block, []).append(op)
    for group in by_block.values():
        symbols = Symbols({value: _range(value) for op in group for value in op.operands[1:]})
        on_inputs = [op for op in group if ops.producer(_tensor(op)) is None]
        for condition in symbols.bind(pair for op in on_inputs for pair in _sizes(op)):
            yield group[0], condition
        for op in group:
            new = [pair for pair in _sizes(op) if symbols_in(pair[1]) - symbols.definitions.keys()]
            for condition in symbols.bind(new):
                yield op, condition


def _tensor(binding: ir.Operation) -> ir.Value:
    value = binding.operands[0]
    while (op := ops.producer(value)) and op.name == "torch.tensor_static_info_cast":
        value = op.operands[0]
    return value


def _sizes(binding: ir.Operation) -> list[tuple[Expr, Any]]:
    values = list(binding.operands)[1:]

    def read(affine: ir.AffineExpr) -> Any:
        if isinstance(affine, ir.AffineConstantExpr):
            return affine.value
        if isinstance(affine, ir.AffineSymbolExpr):
            return symbol(values[affine.position])
        lhs, rhs = read(affine.lhs), read(affine.rhs)
        if isinstance(affine, ir.AffineCeilDivExpr):
            return make("//", make("+", lhs, make("-", rhs, 1)), rhs)
        return make(_AFFINE_OPS[type(affine)], lhs, rhs)

    formulas = binding.attributes["shape_expressions"].value.results
    return [(size(_tensor(binding), dim), read(formula)) for dim, formula in enumerate(formulas)]


def _range(value: ir.Value) -> Range:
    op = ops.producer(value)
    if op is None or op.name != "torch.symbolic_int":
        return None, None
    low, high = (op.attributes[name].value for name in ("min_val", "max_val"))
    if high >= _UNBOUNDED:  # Export writes [2, inf) for a dim that was given no range.
        return (low if low > 2 else None), None
    return (low if low > 0 else None), high
