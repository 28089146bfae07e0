"""Which roots the shape and the contents of each value depend on.

One sweep in program order hands sets of roots from operands to results. The plugin's symbols make
it exact where they reach: a dim that is a polynomial in known symbols depends on their roots and
no others. Only where a symbol is born do the operands' roles decide.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from operator import or_

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.analysis import Analysis, Fact, Unknown
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.program import Port, Program
from torch_mlir_static.report import control, roles
from torch_mlir_static.report.roots import DATA, Roots, Site, Why, place_key
from torch_mlir_static.support.dim_names import names_in


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


class Flow:
    def __init__(self, source: Program, analysis: Analysis) -> None:
        self.roots = Roots()
        self.shapes: dict[ir.Value, int] = {}
        self.contents: dict[ir.Value, int] = {}
        self.ops = ops.walk(source.module)
        self.forwarded = control.forwarded(self.ops)
        self.takers: dict[ir.Value, list[ir.Value]] = {}
        for taker, given in self.forwarded.items():
            for value in given:
                self.takers.setdefault(value, []).append(taker)
        self.analysis = analysis
        self.main = source.function(source.main)
        self.inputs: dict[ir.Value, Port] = {}
        for entry in source.entries:
            arguments = ops.block_arguments(source.function(entry))
            self.inputs.update(zip(arguments, entry.inputs, strict=False))
        # A frontend that has a source model infers shapes by that model's rules, once pinned.
        self._frontend_has_rules = any(entry.reference for entry in source.entries)
        self._symbols: dict[int, int] = {}
        self._births: dict[int, ir.Value] = {}
        self._changed = False

        # Blame nothing for want of a better cause until loops have carried every cause around.
        self._may_blame = False
        while self.forwarded and self._sweep(source.module):
            pass
        self._may_blame = True
        while self._sweep(source.module) and self.forwarded:
            pass

    def fact(self, value: ir.Value) -> Fact:
        return self.analysis.facts.get(value) or Fact()

    def holds_data(self, value: ir.Value) -> bool:
        return bool(self.contents.get(value, 0) & DATA)

    def first_axis(self, value: ir.Value, bit: int) -> int | None:
        """The first dim of a tensor that depends on the root `bit`."""
        dims = enumerate(self.fact(value).shape or ())
        return next((axis for axis, dim in dims if self._roots_of([dim]) & bit), None)

    def _sweep(self, module: ir.Module) -> bool:
        self._changed = False
        self._visit(module.operation)
        return self._changed

    def _visit(self, op: ir.Operation) -> None:
        for block in control.blocks(op):
            for argument in block.arguments:
                if op.name == "func.func" and (
                    argument in self.inputs or argument not in self.forwarded
                ):
                    self._visit_input(op, argument)
                else:
                    self._visit_value(op, argument)
            for inner in block.operations:
                self._visit(inner.operation)
        for result in op.results:
            self._visit_value(op, result)

    def _visit_input(self, function: ir.Operation, value: ir.Value) -> None:
        if not roles.holds_tensors(value):
            bit = self.roots.add(Why.SCALAR_INPUT, Site(function, value))
            self._learn(value, self.fact(value).elements, bit)
            self._grow(self.contents, value, bit)
            return
        self._grow(self.contents, value, DATA)
        type, dims = TensorType.of(value), self.fact(value).shape
        if type is None or type.shape is None:
            self._grow(self.shapes, value, self.roots.add(Why.FREE_DIM, Site(function, value)))
            return
        for axis in (axis for axis, size in enumerate(type.shape) if size is None):
            mask = self._free_dim_roots(Site(function, value, axis))
            self._learn(value, dims and dims[axis : axis + 1], mask)
            self._grow(self.shapes, value, mask)

    def _free_dim_roots(self, site: Site) -> int:
        """Dims of one name share a root. A dim such as `past + seq` has those of its parts."""
        name = self.dim_name(site.value, site.axis)
        parts = names_in(name) - {name} if name else set()
        arguments = ops.block_arguments(site.op) if parts else []
        inputs = {value: self.inputs[value] for value in arguments if value in self.inputs}
        free = {
            part: Site(site.op, value, axis)
            for value, spec in inputs.items()
            for axis, size in enumerate(spec.shape or ())
            if size is None and (part := spec.dim_name(axis)) in parts
        }
        declared = {part for spec in inputs.values() for part in spec.dim_names}
        if free and parts <= declared:
            return union(self.roots.add(Why.FREE_DIM, at, part) for part, at in free.items())
        return self.roots.add(Why.FREE_DIM, site, name)

    def dim_name(self, value: ir.Value, axis: int | None) -> str | None:
        """The model's own name for a dim of an input."""
        spec = self.inputs.get(value)
        return None if spec is None or axis is None else spec.dim_name(axis)

    def _visit_value(self, op: ir.Operation, value: ir.Value) -> None:
        if op.name.startswith("torch.constant."):
            return
        fact, type = self.fact(value), TensorType.of(value)
        if roles.holds_tensors(value) and not (type and type.is_static):
            if not self._is_explained(value, fact.shape):
                mask = self._shape_roots(op, value)
                self._learn(value, fact.shape, mask)
                self._grow(self.shapes, value, mask)
            self._grow(self.shapes, value, self._roots_of(fact.shape))

        if fact.elements is not None and not _unknowns(fact.elements):
            return
        if self._is_explained(value, fact.elements):
            self._grow(self.contents, value, self._roots_of(fact.elements))
            return
        mask = self._content_roots(op, value)
        if not mask & DATA:
            self._learn(value, fact.elements, mask)
        self._grow(self.contents, value, mask)

    def _shape_roots(self, op: ir.Operation, value: ir.Value) -> int:
        """The roots of the dims that are born at `value`."""
        site = Site(op, value)
        if op in self.analysis.raising:
            return self.roots.add(Why.RAISES, Site(op, None), place_key(op))
        takers = list(filter(roles.is_dynamic, self.takers.get(value, ())))
        if op.name == "torch.tensor_static_info_cast" and takers:
            # It only forgets sizes to suit a branch or a loop, so their roots are its own.
            return union(self.shapes.get(v, 0) for v in [*op.operands, *takers])
        selectors = roles.selectors(op)
        if any(map(self.holds_data, selectors)):
            return self.roots.add(Why.SELECTS, site, place_key(op), self._data_key(op, selectors))

        sizers = selectors + roles.sizers(op) + control.conditions(op)
        if op.name == "func.call":  # Its results take over the callee's, and no more.
            sizers = []
        mask = self._inherited(op, value, sizers)
        if mask & DATA:
            keys = place_key(op), self._data_key(op, sizers)
            return mask & ~DATA | self.roots.add(Why.READS_SIZE, site, *keys)
        lacks_rule = op in self.analysis.without_rule and not (selectors or len(op.regions))
        is_onnx = roles.user_name(op).startswith("onnx.")
        if lacks_rule and not is_onnx and not self._frontend_has_rules:
            return mask | self.roots.add(Why.NO_RULE, site, place_key(op))
        if mask or not self._may_blame or not roles.is_dynamic(value):
            return mask
        return self._blame(site, sizers)

    def _blame(self, site: Site, sizers: list[ir.Value]) -> int:
        """A root for a dynamic shape that nothing before it explains."""
        op = site.op
        if len(op.regions) and ops.name_of(op).endswith(("Loop", "Scan")):
            return self.roots.add(Why.VARIES, site, op)
        is_computed = any(roles.holds_tensors(v) and not self.fact(v).elements for v in sizers)
        return self.roots.add(
            Why.NOT_EVALUATED if is_computed else Why.NO_RULE, site, place_key(op)
        )

    def _inherited(self, op: ir.Operation, value: ir.Value, sizers: list[ir.Value]) -> int:
        """What the operands bring to a new dim: not the dims that pass through beside it."""
        operands = self.forwarded.get(value) or list(op.operands)
        if ops.name_of(op) in roles.KEEPS_SHAPE:
            operands = operands[:1]
        parts = [
            *((self.fact(v).shape, self.shapes.get(v, 0)) for v in operands),
            *((self.fact(v).elements, self.contents.get(v, 0)) for v in sizers),
        ]
        passing = {dim.text for dim in _unknowns(self.fact(value).shape)}
        narrow = 0
        for numbers, mask in parts:
            if mask & DATA or not self._is_explained(value, numbers):
                narrow |= mask
            else:
                narrow |= self._roots_of([n for n in _unknowns(numbers) if n.text not in passing])
        return narrow or union(mask for _, mask in parts)

    def _content_roots(self, op: ir.Operation, value: ir.Value) -> int:
        name = ops.name_of(op)
        if op in self.analysis.raising:
            return self.roots.add(Why.RAISES, Site(op, None), place_key(op))
        if roles.is_run_time_source(name):
            read, mask = [], DATA
        elif value in self.forwarded:
            read = self.forwarded[value] + roles.sizers(op) + control.conditions(op)
            mask = 0
        else:
            read = roles.read_operands(op)
            mask = union(self.shapes.get(operand, 0) for operand in op.operands)
        mask |= union(self.contents.get(operand, 0) for operand in read)
        if any(self.holds_data(operand) and not roles.is_small(operand) for operand in read):
            mask = DATA
        if roles.holds_tensors(value):
            return mask
        site = Site(op, value)
        if mask & DATA:
            keys = place_key(op), self._data_key(op, read)
            return mask & ~DATA | self.roots.add(Why.READS_SIZE, site, *keys)
        if not mask and self._may_blame and roles.is_number(value) and name not in roles.PLUMBING:
            return self.roots.add(Why.NOT_EVALUATED, site, place_key(op))
        return mask

    def _data_key(self, op: ir.Operation, operands: list[ir.Value]) -> Hashable:
        """Equal for ONNX nodes that use the same data: exporters repeat them for each use."""
        if not roles.user_name(op).startswith("onnx."):
            return None
        seen = set(filter(self.holds_data, operands))
        pending, sources = list(seen), set()
        while pending:
            maker = ops.producer(value := pending.pop())
            if maker is not None and (maker.location == op.location or roles.rearranges(maker)):
                fresh = set(filter(self.holds_data, maker.operands)) - seen
                seen |= fresh
                pending += fresh
            else:
                sources.add(value)
        return (roles.user_name(op), frozenset(sources)) if sources else None

    def _is_explained(self, value: ir.Value, numbers: Sequence[object] | None) -> bool:
        """Whether some of `numbers` are unknown, and all those are made of older symbols."""
        unknowns = _unknowns(numbers)
        return bool(unknowns) and all(
            number.symbols and all(self._births.get(s, value) != value for s in number.symbols)
            for number in unknowns
        )

    def _learn(self, value: ir.Value, numbers: Sequence[object] | None, mask: int) -> None:
        """Give the roots `mask` to the symbols among `numbers` that are born at `value`.

        A symbol without roots stays unborn, so that the op that makes a size of it is blamed.
        """
        for symbol in (symbol for number in _unknowns(numbers) for symbol in number.symbols):
            if mask and self._births.setdefault(symbol, value) == value:
                self._symbols[symbol] = self._symbols.get(symbol, 0) | mask

    def _roots_of(self, numbers: Sequence[object] | None) -> int:
        return union(self._symbols.get(s, 0) for n in _unknowns(numbers) for s in n.symbols)

    def _grow(self, table: dict[ir.Value, int], value: ir.Value, mask: int) -> None:
        known = table.get(value, 0)
        if mask & ~known:
            table[value] = known | mask
            self._changed = True


def _unknowns(numbers: Sequence[object] | None) -> list[Unknown]:
    return [number for number in numbers or () if isinstance(number, Unknown)]
