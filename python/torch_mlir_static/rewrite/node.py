"""The op that a rule is asked about, and the three ways to leave it as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NoReturn

from torch_mlir import ir
from typing_extensions import TypeVar

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.program import Target
from torch_mlir_static.rewrite.tensor import Tensor

Value = TypeVar("Value", default=Tensor)


class DeclinedError(Exception):
    """The rule does not apply, for this reason. The op goes on to the next rule or pass."""


class RefusedError(Exception):
    """The op is valid, but the next pass would get it wrong, for this reason."""


class RejectedError(Exception):
    """The model is at fault: the op cannot run on these operands, for this reason."""


@dataclass
class Node(Generic[Value]):
    """Its operands and results are in the form that the driver's `Reader` gives them."""

    op: ir.Operation
    builder: Builder
    """Inserts before the op, with its location."""
    target: Target
    operands: Sequence[Any]
    results: Sequence[Value]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    full_name: str = field(init=False)
    """As users know it: `aten.add.Tensor`, `onnx.Reshape`."""
    name: str = field(init=False)
    """Without the dialect: `add.Tensor`, `Reshape`."""

    def __post_init__(self) -> None:
        self.full_name = ops.name_of(self.op)
        self.name = self.full_name.partition(".")[2]

    @property
    def result(self) -> Value:
        return self.results[0]

    def again(self: "Node[Tensor]", *operands: Any) -> Tensor:
        """The same `aten` op with other operands."""
        return self.result.emit(self.name, *operands)

    def decline(self, reason: str) -> NoReturn:
        raise DeclinedError(reason)

    def refuse(self, reason: str) -> NoReturn:
        raise RefusedError(reason)

    def reject(self, reason: str) -> NoReturn:
        raise RejectedError(reason)

    def __str__(self) -> str:
        return describe(self.op)


def describe(op: ir.Operation) -> str:
    """Such as `aten.add.Tensor at model.py:14`."""
    return f"{ops.name_of(op)} at {Origin.of(op.location)}"
