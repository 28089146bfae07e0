"""One walk over a function's ONNX operators, in program order, that resolves all it can.

Each operator is either rewritten into simpler ones, which are visited at once, or gets a fact for
each result. Nothing is erased on the way: `emission` then walks back, and drops what is unused.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.onnx import boundary, carriers, operators, protos, to_onnx
from torch_mlir_static.frontends.onnx.infer import elements, inference, sources
from torch_mlir_static.frontends.onnx.infer.facts import (
    MAX_PARTLY_KNOWN,
    Fact,
    Items,
    Known,
    fact_of_type,
)
from torch_mlir_static.frontends.onnx.infer.sizes import Symbol
from torch_mlir_static.frontends.onnx.infer.value import Site, Value
from torch_mlir_static.frontends.onnx.to_onnx.control_flow import MAX_COPIED_OPS
from torch_mlir_static.ir import literals, ops, signatures
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType, format_shape
from torch_mlir_static.passes import pad
from torch_mlir_static.program import Program
from torch_mlir_static.rewrite import (
    DeclinedError,
    Driver,
    Node,
    Reader,
    RejectedError,
    Rule,
    Stage,
)

MAX_FOLDED_ELEMENTS = 2**16
"""A result with more elements is computed at run time."""
MAX_FOLDED_TOTAL = 2**25
"""After this many elements in all, only tensors as small as shapes are folded."""

_FIT_ANY_TYPE = ("torch.constant.", "torch.vtensor.literal", "torch.operator_terminator", "func.")


class Sweep(Reader):
    def __init__(self, program: Program, function: ir.Operation) -> None:
        self.program, self.function = program, function
        self.facts: dict[ir.Value, Fact] = {}
        self.model_opset: int = function.attributes[operators.OPSET].value
        self.current_opset = max(self.model_opset, operators.CURRENT_OPSET)
        self.ops_left_to_copy = MAX_COPIED_OPS
        self.is_mixed = any(map(_is_foreign, ops.walk(function)))
        """Whether there are other ops than ONNX's, which may need a value's type to stay."""
        self.pads = program.options.static and all(
            pad.has_bounded_inputs(program, entry) for entry in program.entries
        )
        """Whether the dims that stay dynamic go to the padding pass, rather than to the user."""
        self.courses: dict[ir.Operation, tuple[str, str]] = {}
        """What became of each If and Loop that was inlined, and why."""
        self._driver = Driver(to_onnx.RULES, program.target, self)
        self._folded = 0
        self._types: dict[TensorType, ir.Type] = {}
        self.inferred: dict[Hashable, list[Known | None]] = {}
        """ONNX's answers for static operands. The layers of a model repeat the questions."""

    def read(self, builder: Builder, value: ir.Value) -> Value | None:
        assert isinstance(builder, Site)
        is_left_out = self.facts.get(value) is None and operators.is_left_out(value)
        return None if is_left_out else Value(builder, value)

    def attributes(self, op: ir.Operation) -> Mapping[str, Any]:
        return operators.attributes_of(op)

    def admit(self, rule: Rule[Any], node: Node[Value]) -> None:
        is_current = rule.stage is not Stage.VERSION
        schema = protos.schema_of(node.name, self.current_opset) if is_current else None
        inference.check_operands(node, schema)

    def blame(self, node: Node[Value]) -> str:
        facts = (operand.fact for operand in node.operands if operand)
        shapes = [format_shape(fact.type.shape) for fact in facts if isinstance(fact, Known)]
        given = f"cannot take inputs of shape {', '.join(shapes[:6])}" if shapes else "is invalid"
        return f"{node} {given}"

    def node(self, op: ir.Operation, site: Site) -> Node[Value]:
        """Its results are values also where the model leaves them out."""
        operands = [self.read(site, operand) for operand in op.operands]
        results = [Value(site, result) for result in op.results]
        return Node(op, site, self.program.target, operands, results, self.attributes(op))

    @property
    def max_elements(self) -> int:
        return MAX_FOLDED_ELEMENTS if self._folded < MAX_FOLDED_TOTAL else MAX_PARTLY_KNOWN

    @cached_property
    def sources(self) -> dict[Symbol, sources.Source | None]:
        """For the time after the walk."""
        return sources.find(self.function, self.facts)

    def block(self, block: ir.Block, opset: int) -> None:
        for op in operators.in_block(block):
            self.visit(op, opset)

    def fact(self, value: ir.Value) -> Fact:
        try:
            return self.facts[value]
        except KeyError:
            return self.facts.setdefault(value, fact_of_type(value.type))

    def visit(self, op: ir.Operation, opset: int) -> Sequence[ir.Value]:
        """Resolve `op`, which was written for `opset`. Gives what now holds its results."""
        results = list(op.results)
        if operators.kind_of(op) is None or operators.REFUSAL in op.attributes:
            self._visit_other(op, opset)
            return results
        node = self.node(op, Site(self, op, opset))
        try:
            inference.check_attributes(node, opset)
            new = self._resolve(node) if results else []
        except RejectedError as fault:
            raise InputError(f"{self.blame(node)}: {fault}") from None
        for old, value in zip(results, new, strict=False):
            if old != value:
                self.substitute(old, value)
        return new

    def _resolve(self, node: Node[Value]) -> Sequence[ir.Value]:
        given = self._driver.ask(node)
        if given is not None and given[0] != node.result:
            return [result.value for result in given]
        if node.op in self._driver.refused or len(node.op.regions):
            reason = self._driver.refused.get(node.op, "what its subgraphs do is not known")
            return _stand_ins(node, reason)
        if given is None:
            for result, fact in zip(node.results, inference.infer(node), strict=True):
                result.inferred(fact)
        facts = [result.fact for result in node.results]
        with suppress(DeclinedError):
            facts = [result.tensor.with_unknown_elements() for result in node.results]
            tensors = elements.evaluate(node, self.max_elements)
            self._folded += sum(int(tensor.count) for tensor in tensors)
            facts = [*tensors]
        for result, fact in zip(node.results, facts, strict=True):
            self.assign(result.value, fact)
        return [result.value for result in node.results]

    def _visit_other(self, op: ir.Operation, opset: int) -> None:
        if op.name == "torch.vtensor.literal":
            self.facts[op.result] = self._literal_fact(op.attributes["value"], op.result)
        elif op.name == operators.CAST and _adds_nothing(op):
            self.substitute(op.result, op.operands[0])
        elif _is_foreign(op) and op.name != operators.CAST:
            for position, value in enumerate(op.operands):
                op.operands[position] = boundary.leave(Site(self, op, opset), value)
        for result in op.results:
            boundary.enter(self, result)
        for region in op.regions:
            for block in region.blocks:
                self.block(block, opset)

    def _literal_fact(self, attribute: ir.Attribute, value: ir.Value) -> Fact:
        array = self.program.arrays.get(attribute)
        fact = fact_of_type(value.type) if array is None else Known.holding(array)
        if array is None and isinstance(fact, Known) and fact.count <= MAX_FOLDED_ELEMENTS:
            array = literals.to_array(attribute)
        if array is None or not isinstance(fact, Known):
            return fact
        dtype = literals.numpy_dtype(fact.dtype)
        data = None if dtype is None else array.astype(dtype, copy=False)
        return Known(fact.dtype, array.shape, data)

    def assign(self, value: ir.Value, fact: Fact) -> None:
        """Record what `value` is, and give it the type that follows."""
        self.facts[value] = fact
        if isinstance(fact, Known):
            self._set_type(value, self.type_of(fact))
        elif isinstance(fact, Items):
            self._set_type(value, ir.Type.parse("!torch.list<vtensor>", value.context))

    def substitute(self, old: ir.Value, new: ir.Value) -> None:
        if isinstance(self.fact(new), Known):
            self._set_type(old, new.type)
        old.replace_all_uses_with(new)

    def type_of(self, tensor: Known) -> ir.Type:
        type = tensor.type
        if type not in self._types:
            self._types[type] = type.to_ir(self.function.context)
        return self._types[type]

    def _set_type(self, value: ir.Value, type: ir.Type) -> None:
        old = TensorType.of(value) if self.is_mixed else None
        if old and old.dtype not in carriers.CARRIERS:  # `boundary` casts those back.
            signatures.retype(value, type)
        else:
            value.set_type(type)


def _stand_ins(node: Node[Value], reason: str) -> list[ir.Value]:
    """The results of an operator without attributes and subgraphs, which says why it is refused."""
    types = [operators.without_sizes(result.type) for result in node.op.results]
    if not len(node.op.regions):  # Where the shapes are known, they are not to be blamed.
        with suppress(RejectedError):
            facts = zip(inference.infer(node), types, strict=True)
            types = [
                f.type if isinstance(f, Known) and f.static_shape is not None else t
                for f, t in facts
            ]
    attributes = operators.ir_attributes(node.name, {}, node.op.context)
    op = node.builder.create("torch.operator", types, list(node.op.operands), attributes)
    operators.refuse(op, reason)
    return list(op.results)


def _is_foreign(op: ir.Operation) -> bool:
    is_ours = op.name.startswith(_FIT_ANY_TYPE) or operators.kind_of(op)
    return op.name == "func.call" or not is_ours


def _adds_nothing(cast: ir.Operation) -> bool:
    source, result = TensorType.of(cast.operands[0]), TensorType.of(cast.result)
    if source is None or result is None or source.shape is None or source.dtype is None:
        return False
    return all(
        a is not None or b is None for a, b in zip(source.shape, result.shape or (), strict=False)
    )
