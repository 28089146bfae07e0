"""Creating torch-dialect ops from Python values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch_mlir import ir

from torch_mlir_static.ir import literals
from torch_mlir_static.ir.types import ELEMENT_TYPES, TensorType


class Builder:
    """Inserts ops before `anchor`, with its location.

    Operands may be IR values or Python ones: None, bool, int, float, str, lists and arrays.
    """

    def __init__(
        self, anchor: ir.Operation | ir.Block, location: ir.Location | None = None
    ) -> None:
        """A block, which has no terminator yet, is appended to, and needs a `location`."""
        self._point = ir.InsertionPoint(anchor)
        self._location = location or anchor.location
        self._context = self._location.context
        self.created: list[ir.Operation] = []

    def undo(self) -> None:
        """Erase all that was created. Nothing else may use it."""
        while self.created:
            self.created.pop().erase()

    def op(self, name: str, result: TensorType | ir.Type | str, *operands: Any) -> ir.Value:
        """`op("aten.relu", type, x)` creates `torch.aten.relu` and gives its one result."""
        return self.create(f"torch.{name}", [result], operands).result

    def create(
        self,
        name: str,
        results: Sequence[TensorType | ir.Type | str],
        operands: Sequence[Any] = (),
        attributes: dict[str, ir.Attribute] | None = None,
    ) -> ir.Operation:
        """Create any op, by its full name."""
        types = [
            result if isinstance(result, ir.Type) else ir.Type.parse(str(result), self._context)
            for result in results
        ]
        values = [self.value(operand) for operand in operands]
        op = ir.Operation.create(
            name, types, values, attributes, loc=self._location, ip=self._point
        )
        self.created.append(op.operation)
        return self.created[-1]

    def value(self, item: Any) -> ir.Value:
        """`item` as an IR value."""
        if isinstance(item, ir.Value):
            return item
        if isinstance(item, np.ndarray):
            return self.literal(item)
        if isinstance(item, list | tuple):
            return self._list([self.value(element) for element in item])
        if item is None:
            return self.op("constant.none", "!torch.none")
        return self._scalar(item.item() if isinstance(item, np.generic) else item)

    def literal(self, array: NDArray[Any]) -> ir.Value:
        """A `torch.vtensor.literal` that holds a copy of `array`."""
        type = TensorType(array.shape, ELEMENT_TYPES[array.dtype.name])
        value = literals.to_dense(array, array.shape, type.dtype or "", self._context)
        return self.create("torch.vtensor.literal", [type], (), {"value": value}).result

    def _list(self, elements: list[ir.Value]) -> ir.Value:
        types = {str(element.type).removeprefix("!torch.") for element in elements} or {"int"}
        element = min(types)
        if any(type.startswith("vtensor") for type in types):
            element = "optional<vtensor>" if "none" in types else "vtensor"
        return self.op("prim.ListConstruct", f"!torch.list<{element}>", *elements)

    def _scalar(self, item: bool | int | float | str) -> ir.Value:
        with self._context, self._location:
            if isinstance(item, bool):
                kind, value = "bool", ir.BoolAttr.get(item)
            elif isinstance(item, int):
                kind, value = "int", ir.IntegerAttr.get(ir.IntegerType.get_signless(64), item)
            elif isinstance(item, float):
                kind, value = "float", ir.FloatAttr.get(ir.F64Type.get(), item)
            else:
                kind, value = "str", ir.StringAttr.get(item)
        name = f"torch.constant.{kind}"
        return self.create(name, [f"!torch.{kind}"], (), {"value": value}).result
