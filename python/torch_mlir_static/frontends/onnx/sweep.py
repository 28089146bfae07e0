"""One pass over a function's ONNX operators, in program order, that resolves all it can.

Each operator is either rewritten into simpler ones, which are visited at once, or gets a fact for
each result. Nothing is erased on the way: `emission` then walks back, and drops what is unused.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import onnx
from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends import signature
from torch_mlir_static.frontends.onnx import (
    control_flow,
    formulas,
    inference,
    masks,
    nodes,
    opsets,
    rewrites,
    sequences,
    values,
)
from torch_mlir_static.frontends.onnx.facts import (
    MAX_PARTLY_KNOWN,
    Array,
    Fact,
    Items,
    Tensor,
    fact_of_type,
)
from torch_mlir_static.frontends.onnx.nodes import Node, UnknownError, Values
from torch_mlir_static.frontends.onnx.sizes import Symbolic
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.types import TensorType

MAX_FOLDED_ELEMENTS = 2**16
"""A result with more elements is computed at run time."""
MAX_FOLDED_TOTAL = 2**25
"""After this many elements in all, only tensors as small as shapes are folded."""

_REWRITES: dict[str, Callable[[Node], Values]] = {
    **control_flow.REWRITES,
    **formulas.FORMULAS,
    **masks.REWRITES,
    **sequences.REWRITES,
    **rewrites.REWRITES,
}
_CAST = "torch.tensor_static_info_cast"
_FIT_ANY_TYPE = ("torch.constant.", "torch.vtensor.literal", "torch.operator_terminator", "func.")


class Sweep:
    def __init__(self, function: ir.Operation, arrays: Mapping[ir.Attribute, Array]) -> None:
        """`arrays` has the elements of those literals that an importer still holds."""
        self.facts: dict[ir.Value, Fact] = {}
        self.function = function
        self.model_opset: int = function.attributes[nodes.OPSET].value
        if self.model_opset < opsets.OLDEST:
            raise InputError(
                f"the model has opset {self.model_opset}, but the oldest that can be read is "
                f"{opsets.OLDEST}; upgrade it with onnx.version_converter"
            )
        if self.model_opset > (newest := onnx.defs.onnx_opset_version()):
            warnings.warn(
                f"the model has opset {self.model_opset}, but the installed onnx knows only "
                f"{newest}; an operator that has changed since is read in its older meaning",
                stacklevel=2,
            )
        self.current_opset = max(self.model_opset, opsets.CURRENT)
        self.ops_left_to_copy = control_flow.MAX_COPIED_OPS
        self.is_mixed = any(map(_is_foreign, ops.walk(function)))
        """Whether there are other ops than ONNX's, which may need a value's type to stay."""
        self.courses: dict[ir.Operation, tuple[str, str]] = {}
        """What became of each If and Loop that was inlined, and why."""
        self._arrays = arrays
        self._folded = 0
        self._types: dict[TensorType, ir.Type] = {}

    @property
    def max_elements(self) -> int:
        return MAX_FOLDED_ELEMENTS if self._folded < MAX_FOLDED_TOTAL else MAX_PARTLY_KNOWN

    def run(self, batch_names: Sequence[str | None] = ()) -> None:
        """`batch_names` has the name of each argument's first dim."""
        block = self.function.regions[0].blocks[0]
        self._share_batch(block.arguments, batch_names)
        self.block(block, self.model_opset)

    def _share_batch(self, arguments: Values, names: Sequence[str | None]) -> None:
        """Free first dims of one name are equal. Files reuse the names of other dims too freely."""
        batches: dict[str, Symbolic] = {}
        for argument, name in zip(arguments, names, strict=False):
            fact = self.fact(argument)
            if (
                name
                and isinstance(fact, Tensor)
                and fact.shape
                and isinstance(fact.shape[0], Symbolic)
            ):
                batch = batches.setdefault(name, fact.shape[0])
                self.facts[argument] = Tensor(fact.dtype, (batch, *fact.shape[1:]))

    def block(self, block: ir.Block, opset: int) -> None:
        for op in nodes.operations(block):
            self.visit(op, opset)

    def fact(self, value: ir.Value) -> Fact:
        if value not in self.facts:
            self.facts[value] = fact_of_type(value.type)
        return self.facts[value]

    def visit(self, op: ir.Operation, opset: int) -> Values:
        """Resolve `op`, which was written for `opset`. Gives what now holds its results."""
        kind = nodes.kind_of(op)
        if kind is None or nodes.REFUSAL in op.attributes:
            self._visit_other(op, opset)
            return list(op.results)
        node = Node(self, op, kind, opset)
        inference.check_attributes(node)
        for rewrite in (
            opsets.upgrade,
            formulas.in_float32,
            _REWRITES.get(kind),
            control_flow.refuse_subgraphs,
        ):
            try:
                replacements = nodes.known(rewrite)(node)
            except UnknownError:
                continue
            for old, new in zip(node.results, replacements, strict=False):
                self.replace(old, new)
            return replacements
        node.opset = self.current_opset
        for result, fact in zip(node.results, self._resolve(node), strict=True):
            self.assign(result, fact)
        return node.results

    def _resolve(self, node: Node) -> Sequence[Fact]:
        with suppress(UnknownError):
            return [sequences.built_by(node)]
        facts = inference.infer(node)
        tensors = [fact for fact in facts if isinstance(fact, Tensor)]
        if not facts or len(tensors) < len(facts):
            return facts
        try:
            tensors = values.evaluate(node, tensors, self.max_elements)
        except UnknownError:
            return [tensor.with_unknown_elements() for tensor in tensors]
        self._folded += sum(int(tensor.count) for tensor in tensors)
        return tensors

    def _visit_other(self, op: ir.Operation, opset: int) -> None:
        if op.name == "torch.vtensor.literal":
            self.facts[op.result] = self._literal_fact(op.attributes["value"], op.result)
        elif op.name == _CAST and _adds_nothing(op):
            self.replace(op.result, op.operands[0])
        for region in op.regions:
            for block in region.blocks:
                self.block(block, opset)

    def _literal_fact(self, attribute: ir.Attribute, value: ir.Value) -> Fact:
        array = self._arrays.get(attribute)
        fact = fact_of_type(value.type) if array is None else Tensor.holding(array)
        if array is None and isinstance(fact, Tensor) and fact.count <= MAX_FOLDED_ELEMENTS:
            array = literals.to_array(attribute)
        if array is None or not isinstance(fact, Tensor):
            return fact
        dtype = literals.numpy_dtype(fact.dtype)
        return Tensor(
            fact.dtype, array.shape, None if dtype is None else array.astype(dtype, copy=False)
        )

    def assign(self, value: ir.Value, fact: Fact) -> None:
        """Record what `value` is, and give it the type that follows."""
        self.facts[value] = fact
        if isinstance(fact, Tensor):
            self._set_type(value, self.type_of(fact))
        elif isinstance(fact, Items):
            self._set_type(value, ir.Type.parse("!torch.list<vtensor>", value.context))

    def replace(self, old: ir.Value, new: ir.Value) -> None:
        if isinstance(self.fact(new), Tensor):
            self._set_type(old, new.type)
        old.replace_all_uses_with(new)

    def type_of(self, tensor: Tensor) -> ir.Type:
        type = tensor.type
        if type not in self._types:
            self._types[type] = type.to_ir(self.function.context)
        return self._types[type]

    def _set_type(self, value: ir.Value, type: ir.Type) -> None:
        if self.is_mixed and TensorType.of(value):
            signature.retype(value, type)
        else:
            value.set_type(type)


def _is_foreign(op: ir.Operation) -> bool:
    return op.name == "func.call" or not (op.name.startswith(_FIT_ANY_TYPE) or nodes.kind_of(op))


def _adds_nothing(cast: ir.Operation) -> bool:
    source, result = TensorType.of(cast.operands[0]), TensorType.of(cast.result)
    if source is None or result is None or source.shape is None or source.dtype is None:
        return False
    return all(
        a is not None or b is None for a, b in zip(source.shape, result.shape or (), strict=False)
    )
