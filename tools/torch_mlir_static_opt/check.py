"""`--torch-static-check`: an error at each op and argument whose tensor type is dynamic."""

from collections.abc import Iterator

from torch_mlir import ir

from torch_mlir_static.errors import Error
from torch_mlir_static.ir.types import TensorType


def check_static(root: ir.Module | ir.Operation) -> None:
    found = dynamic_values(root)
    for what, value in found:
        value.location.emit_error(f"{what} has the dynamic type '{value.type}'")
    if found:
        raise Error("not every shape is static")


def dynamic_values(root: ir.Module | ir.Operation) -> list[tuple[str, ir.Value]]:
    """Each torch or builtin tensor with a dynamic dim or an unknown rank, with words for it."""
    found: list[tuple[str, ir.Value]] = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        for kind, index, value in _values(op):
            if _is_dynamic(value.type):
                found.append((f"{kind} #{index} of '{op.name}'", value))
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found


def _values(op: ir.Operation) -> Iterator[tuple[str, int, ir.Value]]:
    for index, result in enumerate(op.results):
        yield "result", index, result
    for region in op.regions:
        for block in region.blocks:
            for index, argument in enumerate(block.arguments):
                yield "argument", index, argument


def _is_dynamic(type: ir.Type) -> bool:
    if isinstance(type, ir.ShapedType):
        return not type.has_static_shape
    tensor = TensorType.of(type)
    return tensor is not None and not tensor.is_static
