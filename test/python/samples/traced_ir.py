"""Runs ATen ops in eager while writing the same ops as torch-dialect IR."""

import struct
from dataclasses import dataclass
from functools import cache

import torch

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.types import ELEMENT_TYPES, TensorType

DTYPE_CODES = {
    torch.uint8: 0,
    torch.int8: 1,
    torch.int16: 2,
    torch.int32: 3,
    torch.int64: 4,
    torch.float16: 5,
    torch.float32: 6,
    torch.float64: 7,
    torch.complex64: 9,
    torch.complex128: 10,
    torch.bool: 11,
    torch.bfloat16: 15,
}
SCALAR_TYPES = {bool: "!torch.bool", int: "!torch.int", float: "!torch.float"}


@dataclass(eq=False)
class Value:
    name: str
    type: str
    eager: object


class EagerRaisedError(Exception):
    """Eager refused an op. `result` is what the op gives in the IR."""

    def __init__(self, result):
        self.result = result


def element_type(dtype):
    return ELEMENT_TYPES[str(dtype).removeprefix("torch.")]


def exact_type(tensor):
    return TensorType(tuple(tensor.shape), element_type(tensor.dtype))


def raw_bytes(tensor):
    flat = torch.empty(tensor.numel(), dtype=tensor.dtype).copy_(tensor.reshape(-1))
    return flat.view(torch.uint8).numpy().tobytes() if flat.numel() else b""


_context = ops.new_context()


def is_registered(name):
    return _context.is_registered_operation(f"torch.{name}")


@cache
def overload(name):
    space, base, *rest = name.split(".")
    return getattr(getattr(getattr(torch.ops, space), base), rest[0] if rest else "default")


def call_eager(name, arguments):
    op = overload(name)
    named = list(zip(op._schema.arguments, arguments, strict=False))
    return op(
        *(value for parameter, value in named if not parameter.kwarg_only),
        **{parameter.name: value for parameter, value in named if parameter.kwarg_only},
    )


def eager_of(item):
    if isinstance(item, list | tuple):
        return [eager_of(element) for element in item]
    return item.eager if isinstance(item, Value) else item


class Trace:
    """`declare` gives the type that an op's tensor result is written with."""

    def __init__(self, declare=exact_type):
        self.declare = declare
        self.arguments, self.lines, self.resources = [], [], []

    def argument(self, eager, type=None):
        type = type or SCALAR_TYPES.get(eager.__class__) or exact_type(eager)
        self.arguments.append(Value(f"%arg{len(self.arguments)}", str(type), eager))
        return self.arguments[-1]

    def literal(self, tensor, resource=False):
        type, digits = exact_type(tensor), raw_bytes(tensor).hex().upper()
        data = f'dense<"0x{digits}">' if digits else "dense<>"
        if resource and digits:
            data = f"dense_resource<blob{len(self.resources)}>"
            self.resources.append(f'blob{len(self.resources)}: "0x08000000{digits}"')
        shaped = "x".join([*map(str, type.shape), type.dtype])
        return self._line(
            f"torch.vtensor.literal({data} : tensor<{shaped}>) : {type}", type, tensor
        )

    def call(self, name, *arguments, eager=None):
        """Apply an op, or take `eager` as its result. Several results come as a list."""
        operands = [self.value(argument) for argument in arguments]
        try:
            result = call_eager(name, eager_of(arguments)) if eager is None else eager
        except (RuntimeError, IndexError, TypeError, ValueError, ZeroDivisionError) as error:
            kinds = [str(result.type) for result in overload(name)._schema.returns]
            types = ["!torch." + ("vtensor" if kind == "Tensor" else kind) for kind in kinds]
            values = self.op(name, operands, types, [None] * len(types))
            raise EagerRaisedError(values[0]) from error
        results = result if isinstance(result, tuple) else [result]
        values = self.op(name, operands, [self._type(result) for result in results], results)
        return values if isinstance(result, tuple) else values[0]

    def op(self, name, operands, types, results):
        target = f"%{len(self.lines)}"
        head = f'"torch.{name}"' if is_registered(name) else f'torch.operator "torch.{name}"'
        self.lines.append(
            f"{target}:{len(types)} = {head}({', '.join(value.name for value in operands)}) : "
            f"({', '.join(value.type for value in operands)}) -> ({', '.join(types)})"
        )
        pairs = enumerate(zip(types, results, strict=True))
        return [Value(f"{target}#{index}", type, result) for index, (type, result) in pairs]

    def value(self, item):
        if isinstance(item, Value):
            return item
        if isinstance(item, list | tuple):
            elements = [self.value(element) for element in item]
            kinds = {element.type.removeprefix("!torch.").partition("<")[0] for element in elements}
            kind = "optional<vtensor>" if "none" in kinds else max(kinds, default="int")
            type = f"!torch.list<{kind}>"
            return self.op("prim.ListConstruct", elements, [type], [eager_of(item)])[0]
        if item is None:
            return self._line("torch.constant.none", "!torch.none", None)
        if isinstance(item, str):
            return self._line(f'torch.constant.str "{item}"', "!torch.str", item)
        item = DTYPE_CODES.get(item, item) if isinstance(item, torch.dtype) else item
        type, text = SCALAR_TYPES[item.__class__], str(item).lower()
        if isinstance(item, float):
            text = "0x" + struct.pack(">d", item).hex().upper()
        return self._line(f"torch.constant.{type.removeprefix('!torch.')} {text}", type, item)

    def text(self, results):
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        names, types = (", ".join(getattr(r, field) for r in results) for field in ("name", "type"))
        body = "\n  ".join([*self.lines, f"return {names} : {types}"])
        resources = "{-# dialect_resources: {builtin: {" + ", ".join(self.resources) + "}} #-}"
        return f"func.func @main({arguments}) -> ({types}) {{\n  {body}\n}}\n{resources}"

    def _type(self, result):
        if isinstance(result, torch.Tensor):
            return str(self.declare(result))
        if isinstance(result, list):
            return f"!torch.list<{'int' if isinstance(result[0], int) else 'vtensor'}>"
        return SCALAR_TYPES[result.__class__]

    def _line(self, text, type, eager):
        self.lines.append(f"%{len(self.lines)} = {text}")
        return Value(f"%{len(self.lines) - 1}", str(type), eager)
