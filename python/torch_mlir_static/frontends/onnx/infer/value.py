"""How the rules of the sweep see an operand, and how they add operators."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from torch_mlir import ir

from torch_mlir_static.frontends.onnx import carriers, operators, protos
from torch_mlir_static.frontends.onnx.infer.facts import Array, Fact, Items, Known, Sizes
from torch_mlir_static.frontends.onnx.infer.sizes import Size
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite import DeclinedError, Node, RefusedError, RejectedError

if TYPE_CHECKING:
    from torch_mlir_static.frontends.onnx.sweep import Sweep

T = TypeVar("T")


def known(item: T | None, what: str) -> T:
    """`item`. If it is None, the rule declines, since `what` is not known."""
    if item is None:
        raise DeclinedError(f"{what} is not known")
    return item


@contextmanager
def refusing(reason: str) -> Iterator[None]:
    """For an operator that cannot be converted unless the block rewrites it."""
    try:
        yield
    except DeclinedError:
        raise RefusedError(reason) from None


@dataclass(frozen=True)
class Value:
    """An operand or result. Asking for what is not known declines the rule that asks."""

    site: Site = field(compare=False)
    value: ir.Value

    @property
    def fact(self) -> Fact:
        return self.site.sweep.fact(self.value)

    @property
    def tensor(self) -> Known:
        if not isinstance(fact := self.fact, Known):
            raise DeclinedError("an operand is no tensor")
        return fact

    @property
    def items(self) -> list[Value]:
        if not isinstance(fact := self.fact, Items):
            raise DeclinedError("the length of a sequence is not known")
        return [Value(self.site, value) for value in fact.values]

    @property
    def dtype(self) -> str:
        return known(self.tensor.dtype, "a dtype")

    @property
    def shape(self) -> Sizes:
        return known(self.tensor.shape, "a rank")

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def data(self) -> Array:
        """The elements, of which some may be symbolic."""
        return known(self.tensor.data, "the value of an operand")

    @property
    def array(self) -> Array:
        return known(self.tensor.constant, "the value of an operand")

    @property
    def sizes(self) -> list[Size]:
        if not self.tensor.is_integer:
            raise DeclinedError("an operand holds no integers")
        return list(self.data.reshape(-1).tolist())

    @property
    def ints(self) -> list[int]:
        return [int(number) for number in self.array.flat]

    @property
    def scalar(self) -> Any:
        if self.data.size != 1:
            raise RejectedError(f"an input has {self.data.size} elements, and must have one")
        return self.data.item()

    def size(self, axis: int) -> Value:
        """The size of a dim, as a 0-d tensor."""
        size: Value = self.op("Shape").op("Gather", axis)
        return size

    def axis(self, axis: int) -> int:
        """`axis` counted from the front."""
        if not -self.rank <= axis < self.rank:
            raise RejectedError(f"axis {axis} is out of range for rank {self.rank}")
        return axis % self.rank

    def axes(self, listed: Value) -> list[int]:
        return [self.axis(axis) for axis in listed.ints]

    def made_by(self, *kinds: str) -> Node[Value]:
        op = ops.producer(self.value)
        if op is None or operators.kind_of(op) not in kinds:
            raise DeclinedError(f"an operand is no result of {' or '.join(kinds)}")
        return self.site.sweep.node(op, self.site)

    def inferred(self, fact: Fact) -> Value:
        """Record what this result is."""
        self.site.sweep.facts[self.value] = fact
        return self

    def op(self, kind: str, /, *others: Any, **attributes: Any) -> Value:
        """The operator `kind`, with this as its first operand."""
        return self.site.emit(kind, [self, *others], attributes)[0]

    def constant(self, item: Any) -> Value:
        return self.site.operand(item)

    def like(self, number: float) -> Value:
        """A scalar of this dtype."""
        dtype = known(literals.numpy_dtype(self.dtype), "a dtype")
        with np.errstate(over="ignore"):
            return self.constant(np.array(number).astype(dtype))

    def to(self, dtype: str) -> Value:
        return self.op("Cast", to=protos.code_of(dtype))

    def encoded(self) -> Value:
        """In the type that stores this one: see `carriers`."""
        if self.dtype not in carriers.CARRIERS:
            return self
        return self.op(carriers.ENCODE, source=protos.code_of(self.dtype))

    def decoded(self, dtype: str) -> Value:
        """The elements of `dtype` that this stores."""
        if dtype not in carriers.CARRIERS:
            return self
        return self.op(carriers.DECODE, to=protos.code_of(dtype))


class Site(Builder):
    """The place before an operator that was written for `opset`."""

    def __init__(self, sweep: Sweep, op: ir.Operation, opset: int) -> None:
        super().__init__(op)
        self.sweep, self.anchor, self.opset = sweep, op, opset

    def undo(self) -> None:
        """Nothing is erased during a sweep. What is unused goes afterwards."""

    def value(self, item: Any) -> ir.Value:
        return item.value if isinstance(item, Value) else super().value(item)

    def nest(
        self, name: str, facts: Sequence[Known], operands: Sequence[Any], regions: int
    ) -> tuple[ir.Operation, list[Value]]:
        """Insert an op with empty regions. Gives it and its results."""
        types, values = list(map(self.sweep.type_of, facts)), list(map(self.value, operands))
        place = {"loc": self.anchor.location, "ip": ir.InsertionPoint(self.anchor)}
        op = ir.Operation.create(name, types, values, regions=regions, **place).operation
        pairs = zip(op.results, facts, strict=True)
        return op, [Value(self, new).inferred(fact.with_unknown_elements()) for new, fact in pairs]

    def literal(self, array: Array) -> ir.Value:
        fact = Known.holding(array)
        attribute = literals.to_attribute(carriers.carried(array), self.anchor.context)
        value = self.create("torch.vtensor.literal", [fact.type], (), {"value": attribute}).result
        self.sweep.facts[value] = fact
        return value

    def operand(self, item: Any) -> Value:
        """A value, None, an array, or an integer or list of them for an int64 tensor."""
        if isinstance(item, int | list | np.generic):
            item = np.asarray(item, None if isinstance(item, np.generic) else np.int64)
        return Value(self, self.value(item))

    def emit(
        self, kind: str, operands: Sequence[Any], attributes: Mapping[str, Any], count: int = 1
    ) -> list[Value]:
        """Insert an operator of the current opset, and resolve it."""
        op = self.create(
            "torch.operator",
            ["!torch.vtensor"] * count,
            [self.operand(operand) for operand in operands],
            operators.ir_attributes(kind, attributes, self.anchor.context),
        )
        return list(map(self.operand, self.sweep.visit(op, self.sweep.current_opset)))

    def inline(self, block: ir.Block, arguments: Sequence[Value], opset: int) -> list[Value]:
        """Move the ops of `block` here, resolve them, and give what the block yields."""
        if len(arguments) != len(block.arguments):
            raise RejectedError(
                f"its body has {len(block.arguments)} inputs instead of {len(arguments)}"
            )
        for argument, given in zip(block.arguments, arguments, strict=True):
            self.sweep.substitute(argument, given.value)
        *body, terminator = operators.in_block(block)
        for op in body:
            op.move_before(self.anchor)
            self.sweep.visit(op, opset)
        results = list(map(self.operand, terminator.operands))
        terminator.erase()
        return results


def only_if_padded(node: Node[Value], sizes: Iterable[Size]) -> None:
    """Decline unless one of `sizes` varies up to a bound."""
    if not node.result.site.sweep.pads or all(isinstance(size, int) for size in sizes):
        node.decline("it meets no dim that will be padded")


def again(node: Node[Value], *operands: Any, **changes: Any) -> list[Value]:
    """The same operator with these operands, and with `changes` to its attributes."""
    attributes = {k: v for k, v in {**node.attributes, **changes}.items() if v is not None}
    return node.result.site.emit(node.name, operands, attributes, len(node.results))
