"""`--torch-static-check`: an error at each op and argument whose tensor type is dynamic."""

from collections.abc import Iterator

from torch_mlir import ir

from torch_mlir_static.errors import Error
from torch_mlir_static.irtools.types import TensorType


def check_static(root: ir.Module | ir.Operation) -> None:
    complaints: list[tuple[ir.Location, str]] = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        complaints.extend(
            (location, f"{what} has the dynamic type '{type}'")
            for location, what, type in _types(op)
            if _is_dynamic(type)
        )
        return ir.WalkResult.ADVANCE

    root.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    for location, complaint in complaints:
        location.emit_error(complaint)
    if complaints:
        raise Error("not every shape is static")


def _types(op: ir.Operation) -> Iterator[tuple[ir.Location, str, ir.Type]]:
    """The type of each value that `op` brings into being, with its place and a name for it."""
    for index, result in enumerate(op.results):
        yield op.location, f"result #{index} of '{op.name}'", result.type
    for region in op.regions:
        for block in region.blocks:
            for index, argument in enumerate(block.arguments):
                yield argument.location, f"argument #{index} of '{op.name}'", argument.type


def _is_dynamic(type: ir.Type) -> bool:
    if isinstance(type, ir.ShapedType):
        return not type.has_static_shape
    tensor = TensorType.of(type)
    return tensor is not None and not tensor.is_static
