"""From an ONNX graph to `torch.operator` ops, in the form that `torch-mlir-import-onnx` writes.

Unlike that tool, this passes weights by reference, inlines local functions, keeps foreign domains
apart from ONNX's own, and gives each op the `Origin` of its node.
"""

from __future__ import annotations

import copy
from collections import ChainMap, Counter
from collections.abc import Container, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import onnx
from onnx import helper
from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.onnx import carriers, operators, protos
from torch_mlir_static.frontends.onnx.infer.facts import Array
from torch_mlir_static.frontends.onnx.read.files import Weights
from torch_mlir_static.frontends.onnx.read.graphs import in_order
from torch_mlir_static.frontends.onnx.read.traces import origin_of
from torch_mlir_static.ir import literals
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import NUMPY_NAMES, TensorType
from torch_mlir_static.program import Port
from torch_mlir_static.support.arrays import is_small, to_bytes

STANDARD_DOMAINS = ("", "ai.onnx")
_SAME_IN_MICROSOFT = ("Gelu", "QuantizeLinear", "DequantizeLinear", "Trilu")


@dataclass(frozen=True)
class Scope:
    """Where ops go, and what the names in a graph or in the body of a function mean."""

    point: ir.InsertionPoint
    values: MutableMapping[str, ir.Value]
    declared: Mapping[str, onnx.TypeProto] = field(default_factory=dict)
    arguments: Mapping[str, onnx.AttributeProto] = field(default_factory=dict)
    """The attributes of the call that is being inlined."""
    caller: Origin = field(default_factory=Origin)
    absent: Container[str] = ()
    """The inputs of the function that its call leaves out."""


class Importer:
    def __init__(
        self,
        context: ir.Context,
        opset: int,
        weights: Weights,
        functions: Iterable[onnx.FunctionProto] = (),
    ) -> None:
        self.arrays: dict[ir.Attribute, Array] = {}
        """The elements of each literal, which are slow to read back from IR."""
        self.initializers: dict[str, ir.Attribute] = {}
        self._context, self._opset, self._weights = context, opset, weights
        self._functions = {(f.domain, f.name, f.overload): f for f in functions}
        self._types: dict[str, ir.Type] = {}

    def module(self, graph: onnx.GraphProto) -> ir.Module:
        """A module whose function `main` is `graph`."""
        with self._context, ir.Location.unknown():
            module = ir.Module.create()
            inputs = real_inputs(graph)
            signature = ir.FunctionType.get(
                [self._type(info.type) for info in inputs],
                [self._type(info.type) for info in graph.output],
            )
            attributes = {
                "sym_name": ir.StringAttr.get("main"),
                "function_type": ir.TypeAttr.get(signature),
                operators.OPSET: ir.IntegerAttr.get(ir.IntegerType.get_signed(64), self._opset),
            }
            point = ir.InsertionPoint(module.body)
            function = ir.Operation.create("func.func", attributes=attributes, regions=1, ip=point)
            self._graph(graph, inputs, function.regions[0], Scope(point, {}), "func.return")
        return module

    def inline(
        self,
        function: onnx.FunctionProto,
        operands: Sequence[ir.Value],
        attributes: Iterable[onnx.AttributeProto],
        point: ir.InsertionPoint,
        caller: Origin,
    ) -> list[ir.Value]:
        """Insert the body of `function`, and give its results."""
        arguments = {item.name: item for item in (*function.attribute_proto, *attributes)}
        pairs = zip(function.input, operands, strict=False)
        values = {name: value for name, value in pairs if not operators.is_left_out(value)}
        scope = Scope(point, values, {}, arguments, caller, set(function.input) - set(values))
        self._nodes(function.node, scope)
        return [self._value(name, scope) for name in function.output]

    def _graph(
        self,
        graph: onnx.GraphProto,
        inputs: Sequence[onnx.ValueInfoProto],
        region: ir.Region,
        outer: Scope,
        terminator: str,
    ) -> None:
        block = region.blocks.append(
            *(self._type(info.type) for info in inputs),
            arg_locs=[ir.Location.name(info.name, context=self._context) for info in inputs],
        )
        values = dict(zip((info.name for info in inputs), block.arguments, strict=True))
        scope = replace(
            outer,
            point=ir.InsertionPoint(block),
            values=ChainMap(values, outer.values) if outer.values else values,
            declared={info.name: info.type for info in (*graph.value_info, *graph.output)},
        )
        for info in inputs if terminator == "func.return" else ():
            if carriers.passes_as_bytes(protos.element_of(info.type.tensor_type.elem_type)):
                self._decode(info.name, info.type.tensor_type.elem_type, scope)
        arrays = {tensor.name: self._weights.array(tensor) for tensor in graph.initializer}
        arrays |= {item.values.name: self._weights.dense(item) for item in graph.sparse_initializer}
        for name, array in arrays.items():
            self.initializers.setdefault(name, self._literal(name, array, Origin(name), scope))
        self._nodes(graph.node, scope)
        outputs = [self._value(info.name, scope) for info in graph.output]
        location = ir.Location.unknown(self._context)
        ir.Operation.create(terminator, operands=outputs, loc=location, ip=scope.point)

    def _nodes(self, listed: Sequence[onnx.NodeProto], scope: Scope) -> None:
        counts = Counter(name for node in listed for name in node.output if name)
        if twice := [name for name, count in counts.items() if count > 1]:
            raise InputError(f"{self._weights.owner}: more than one node computes {twice[0]!r}")
        for node in in_order(listed):
            self._node(node, scope)

    def _node(self, node: onnx.NodeProto, scope: Scope) -> None:
        kind = self._kind(node)
        origin = origin_of(node, kind, scope.caller)
        given = [name if name not in scope.absent else "" for name in node.input]
        operands = [self._value(name, scope) for name in _without_trailing_blanks(given)]
        attributes = _bound_attributes(node, scope.arguments)
        if function := self._functions.get((node.domain, node.op_type, node.overload)):
            results = self.inline(function, operands, attributes, scope.point, origin)
            scope.values.update(pair for pair in zip(node.output, results, strict=False) if pair[0])
            return
        graphs = sorted((a for a in attributes if a.HasField("g")), key=lambda a: a.name)
        plain = {a.name: value for a in attributes if (value := self._attribute(a)) is not None}
        if graphs and node.domain not in STANDARD_DOMAINS:
            plain["subgraphs"] = [attribute.name for attribute in graphs]
        outputs = _without_trailing_blanks(node.output)
        if kind == "Constant" and outputs and (array := constant_array(plain)) is not None:
            self._literal(outputs[0], array, origin, scope)
            return
        op = ir.Operation.create(
            "torch.operator",
            [self._type(scope.declared.get(name)) for name in outputs],
            operands,
            operators.ir_attributes(kind, plain, self._context),
            regions=len(graphs),
            loc=origin.to_location(self._context),
            ip=scope.point,
        )
        for attribute, region in zip(graphs, op.regions, strict=True):
            body = attribute.g
            self._graph(body, real_inputs(body), region, scope, "torch.operator_terminator")
        scope.values.update(pair for pair in zip(outputs, op.results, strict=True) if pair[0])

    def _kind(self, node: onnx.NodeProto) -> str:
        """torch-mlir knows some of onnxruntime's own operators, by their names without a domain."""
        kind: str = node.op_type
        if node.domain in STANDARD_DOMAINS:
            return kind
        is_taken = kind == "Attention" or protos.schema_of(kind, self._opset)
        is_clear = kind in _SAME_IN_MICROSOFT or not is_taken
        return kind if node.domain == "com.microsoft" and is_clear else f"{node.domain}.{kind}"

    def _attribute(self, attribute: onnx.AttributeProto) -> Any:
        if attribute.HasField("t"):
            return self._weights.array(attribute.t)
        if attribute.HasField("sparse_tensor"):
            return self._weights.dense(attribute.sparse_tensor)
        if attribute.type in (attribute.STRING, attribute.STRINGS):
            texts = [text.decode(errors="replace") for text in (attribute.s, *attribute.strings)]
            return texts[0] if attribute.type == attribute.STRING else texts[1:]
        is_numeric = attribute.type in (
            attribute.INT,
            attribute.INTS,
            attribute.FLOAT,
            attribute.FLOATS,
        )
        return helper.get_attribute_value(attribute) if is_numeric else None

    def _literal(self, name: str, array: Array, origin: Origin, scope: Scope) -> ir.Attribute:
        if is_small(array.dtype):
            value = self._literal(name, to_bytes(array), origin, scope)
            self._decode(name, helper.np_dtype_to_tensor_dtype(array.dtype), scope)
            return value
        value = literals.to_attribute(array, self._context, name)
        self.arrays[value] = array
        scope.values[name] = ir.Operation.create(
            "torch.vtensor.literal",
            [self._parse(str(TensorType(array.shape, literals.element_type(array.dtype))))],
            attributes={"value": value},
            loc=origin.to_location(self._context),
            ip=scope.point,
        ).result
        return value

    def _decode(self, name: str, code: int, scope: Scope) -> None:
        """Let `name`, which holds bytes, stand for the elements of the small type `code`."""
        scope.values[name] = ir.Operation.create(
            "torch.operator",
            [self._type(None)],
            [scope.values[name]],
            operators.ir_attributes(carriers.DECODE, {"to": code}, self._context),
            loc=Origin(name).to_location(self._context),
            ip=scope.point,
        ).result

    def _value(self, name: str, scope: Scope) -> ir.Value:
        if not name or name in scope.absent:
            none, location = self._parse("!torch.none"), ir.Location.unknown(self._context)
            return ir.Operation.create(
                "torch.constant.none", [none], loc=location, ip=scope.point
            ).result
        if name not in scope.values:
            raise InputError(f"{self._weights.owner}: nothing computes {name!r} before it is used")
        return scope.values[name]

    def _type(self, type: onnx.TypeProto | None) -> ir.Type:
        if type is not None and type.HasField("sequence_type"):
            return self._parse("!torch.list<vtensor>")
        if type is not None and type.HasField("optional_type"):
            return self._parse("!torch.optional<vtensor>")
        tensor = TensorType(None, None) if type is None else _tensor_type(type)
        as_bytes = carriers.passes_as_bytes(tensor.dtype)
        return self._parse(str(replace(tensor, dtype="si8") if as_bytes else tensor))

    def _parse(self, text: str) -> ir.Type:
        if text not in self._types:
            self._types[text] = ir.Type.parse(text, self._context)
        return self._types[text]


def constant_array(attributes: Mapping[str, Any]) -> Array | None:
    """The value of a Constant with these attributes, unless it is text."""
    for name, value in attributes.items():
        if name in ("value", "sparse_value") and isinstance(value, np.ndarray):
            return value
        if name.startswith(("value_int", "value_float")):
            return np.array(value, np.int64 if name.startswith("value_int") else np.float32)
    return None


def real_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """The inputs of `graph`, without the initializers that old files list among them."""
    weights = {tensor.name for tensor in graph.initializer}
    weights.update(sparse.values.name for sparse in graph.sparse_initializer)
    return [info for info in graph.input if info.name not in weights]


def input_spec(info: onnx.ValueInfoProto) -> Port:
    if not info.type.HasField("tensor_type"):
        return Port(info.name, None, None, is_tensor=False)
    type = _tensor_type(info.type)
    # Some exporters call every free dim "?" or "None", which makes them no more alike.
    names = (dim.dim_param for dim in info.type.tensor_type.shape.dim)
    dim_names = tuple(None if name in ("", "?", "None", "-1") else name for name in names)
    return Port(info.name, type.shape, NUMPY_NAMES.get(type.dtype or ""), dim_names)


def _tensor_type(type: onnx.TypeProto) -> TensorType:
    tensor = type.tensor_type
    dims = tensor.shape.dim
    shape = tuple(
        d.dim_value if d.HasField("dim_value") and d.dim_value >= 0 else None for d in dims
    )
    return TensorType(
        shape if tensor.HasField("shape") else None, protos.element_of(tensor.elem_type)
    )


def _without_trailing_blanks(names: Sequence[str]) -> list[str]:
    kept = list(names)
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _bound_attributes(
    node: onnx.NodeProto, arguments: Mapping[str, onnx.AttributeProto]
) -> list[onnx.AttributeProto]:
    """The attributes of `node`, with those that refer to the caller's filled in."""
    bound = []
    for attribute in node.attribute:
        if not attribute.ref_attr_name:
            bound.append(attribute)
        elif attribute.ref_attr_name in arguments:
            bound.append(copy.copy(arguments[attribute.ref_attr_name]))
            bound[-1].name = attribute.name
    return bound
