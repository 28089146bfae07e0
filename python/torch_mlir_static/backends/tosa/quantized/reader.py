"""Walks over a function, and emits integer TOSA beside each op that it can.

Nothing is replaced on the way. The caller gives the new values to the users that need them, and
`sweep` then drops what is left without a use.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch_mlir import ir

from torch_mlir_static.backends.tosa.quantized import (
    codings,
    conversions,
    elementwise,
    integers,
    movement,
    pooling,
    products,
    reductions,
    resizing,
)
from torch_mlir_static.backends.tosa.quantized.integers import CODES
from torch_mlir_static.backends.tosa.quantized.layout import Laid
from torch_mlir_static.backends.tosa.quantized.reals import Coded, Constant, Real
from torch_mlir_static.backends.tosa.quantized.wide import Wide
from torch_mlir_static.backends.tosa.ranges import Ranges
from torch_mlir_static.backends.tosa.values import Value
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.program import Target
from torch_mlir_static.rewrite import DeclinedError, Driver, Node, Rule, Rules, rules_in
from torch_mlir_static.rewrite.aten import TensorReader, leaves
from torch_mlir_static.rewrite.tensor import DYNAMIC, Tensor, as_array
from torch_mlir_static.support.coding import Coding

RULES = Rules(*rules_in(conversions, elementwise, movement, pooling, products, reductions))

_WITHOUT_EFFECT = ("tosa.", "torch_c.", "torch.constant.", "torch.vtensor.", "torch.prim.List")
_PRODUCTS = {name for rule in rules_in(products) for name in rule.ops}
_TAKE_PLAIN_INTEGERS = ("where.self", "index_select", "embedding", "index.Tensor_hacked_twin")


class _Cursor(Builder):
    """All TOSA values share it, so that each new op comes before the op in hand."""

    def move(self, op: ir.Operation) -> None:
        super().__init__(op)


class IntegerReader(TensorReader):
    """Gives a tensor as a `Real` if it is one, as a `Laid` if it holds other integers."""

    def __init__(self, function: ir.Operation, names: Mapping[ir.Attribute, str]) -> None:
        super().__init__()
        self.ops = [op.operation for op in function.regions[0].blocks[0].operations]
        self.known: dict[ir.Value, Real] = {}
        self.declined: dict[ir.Operation, str] = {}
        self.codes: dict[ir.Value, ir.Value] = {}
        """For each tensor of codes or indices that integer ops now give, what replaces it."""
        self.sums: dict[ir.Value, ir.Value] = {}
        """For each product of quantized operands that no quantize follows, its sums in f32."""
        self.stand_ins: list[ir.Value] = []
        """For the inputs that have become codes, what their users have instead."""
        self._cursor, self._ranges, self._names = _Cursor(self.ops[0]), Ranges(), names
        self._inputs: dict[ir.Value, Real | Laid] = {}
        self._results: list[ir.Value] = []

    def run(self, target: Target) -> None:
        sums = resizing.bilinear.given(known=self.known).otherwise(reductions.total)
        others = (rule for rule in RULES if rule is not reductions.total)
        driver = Driver(Rules(sums, *others), target, self)
        for op in self.ops:
            self._cursor.move(op)
            self._results = list(op.results)
            if not RULES.for_op(ops.name_of(op)):
                continue
            node = driver.node(op, Builder(op))
            if results := driver.ask(node):
                self._record(op, results[0])
                for value, places in zip(list(op.results)[1:], results[1:], strict=False):
                    wide = places.holding(places.value.to(codings.dtype_of(value).lstrip("s")))
                    self.codes[value] = self.leave(wide, value.type)
        self.declined |= driver.declined

    def _record(self, op: ir.Operation, x: Real) -> None:
        value = op.results[0]
        try:
            if isinstance(x, Wide) and (coding := codings.ahead(value)):
                x = Coded.of(x.encode(coding), coding)
        except DeclinedError as declined:
            self.declined[op] = str(declined)
            return
        self.known[value] = x
        dtype, name = codings.dtype_of(value), ops.name_of(op)
        if isinstance(x, Coded) and dtype in codings.BYTES and name not in codings.MOVES:
            bits = integers.look_up(x.codes, x.table.view(np.int8))
            self.codes[value] = self.leave(bits, value.type)
        elif isinstance(x, Wide) and name in _PRODUCTS and dtype == "f32":
            self.sums[value] = self.leave(x.in_floats(), value.type)

    def read(self, builder: Builder, value: ir.Value) -> Any:
        if value in self.known:
            return self.known[value]
        item = super().read(builder, value)
        if not isinstance(item, Tensor) or value in self._results or not _is_full(item):
            return item
        if value not in self._inputs and (found := self._input(item)):
            self._inputs[value] = found
        return self._inputs.get(value, item)

    def _input(self, tensor: Tensor) -> Real | Laid | None:
        """What a tensor is that no rule gave."""
        if (array := tensor.literal()) is not None:
            return Constant(array, name=self._names.get(tensor.value.owner.attributes["value"]))
        if tensor.is_float:
            return None
        ints = self.enter(tensor.value)
        if tensor.dtype not in codings.BYTES:
            return ints
        table = as_array(CODES, tensor.dtype)
        grid = Coding.of_integers(table.dtype)
        return Coded(ints, table, grid, grid.encode(table).astype(np.int64))

    def admit(self, rule: Rule[Any], node: Node) -> None:
        if not all(isinstance(result, Tensor) and _is_full(result) for result in node.results):
            node.decline("it needs static shapes with elements")
        for place, operand in enumerate(node.operands):
            takes_ints = node.name in _TAKE_PLAIN_INTEGERS and bool(place) != ("where" in node.name)
            for item in leaves(operand):
                if isinstance(item, ir.Value):
                    node.decline(f"an operand of type {item.type} is not constant")
                if isinstance(item, Tensor) or (isinstance(item, Laid) and not takes_ints):
                    node.decline("an operand is not quantized")

    def enter(self, value: ir.Value) -> Laid:
        """An integer tensor of the torch dialect as one of TOSA."""
        type = TensorType.of(value)
        assert type is not None and type.dtype is not None
        dtype = type.dtype.lstrip("su")
        builtin = f"tensor<{''.join(f'{size}x' for size in type.sizes)}{dtype}>"
        op = self._cursor.create("torch_c.to_builtin_tensor", [builtin], [value])
        return Laid.plain(Value(self._cursor, op.result, type.sizes, dtype, self._ranges))

    def leave(self, ints: Laid, type: ir.Type | TensorType) -> ir.Value:
        """The inverse of `enter`."""
        return self._cursor.create(
            "torch_c.from_builtin_tensor", [type], [ints.stored().value]
        ).result

    def sweep(self, function: ir.Operation) -> None:
        for view in reversed(list(function.regions[0].blocks[0].operations)):
            op = view.operation
            is_pure = op.name.startswith(_WITHOUT_EFFECT) or RULES.for_op(ops.name_of(op))
            if is_pure and not ops.is_used(op):
                op.erase()


def _is_full(tensor: Tensor) -> bool:
    return DYNAMIC not in tensor.shape and 0 not in tensor.shape
