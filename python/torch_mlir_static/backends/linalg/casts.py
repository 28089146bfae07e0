"""The casts that torch-mlir's conversion to linalg lacks. Folding would undo these rewrites."""

from torch_mlir import ir

from torch_mlir_static.ir import ops, pass_runner
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite.tensor import DTYPE_CODES, is_float

_UNNAMED = ("si4", "ui4", "ui16", "ui64")
"""The integer types on whose `ScalarType` the conversion crashes."""


def rename_integer_types(module: ir.Module) -> None:
    """Between integers the conversion goes by the type of the result, so any name will do."""
    for op in ops.find(module, "torch.aten.to.dtype"):
        source, result = TensorType.of(op.operands[0]), TensorType.of(op.result)
        if source and result and result.dtype in _UNNAMED and not is_float(source.dtype or "f"):
            op.operands[1] = Builder(op).value(DTYPE_CODES["si64"])


def reinterpret(module: ir.Module) -> None:
    """view.dtype(x) of one width -> arith.bitcast(x), in a linalg.generic"""
    for op in ops.find(module, "torch.aten.view.dtype"):
        source, result = TensorType.of(op.operands[0]), TensorType.of(op.result)
        if not (source and result and source.shape is not None and _have_one_width(source, result)):
            continue
        ops.load_back_end_dialects(op.context)
        builder = Builder(op)
        plain = builder.create("torch_c.to_builtin_tensor", [_builtin(source)], [op.operands[0]])
        cast = builder.create("arith.bitcast", [_builtin(result)], [plain.result])
        back = builder.create("torch_c.from_builtin_tensor", [result], [cast.result])
        op.result.replace_all_uses_with(back.result)
        op.erase()
    if ops.contains(module, "arith.bitcast"):
        pass_runner.run(module, "func.func(convert-elementwise-to-linalg)", "lowering a bitcast")


def _have_one_width(source: TensorType, result: TensorType) -> bool:
    """The shapes tell, unless they are dynamic."""
    bits = {str(type.dtype).lstrip("bfsui") for type in (source, result)}
    return source.shape == result.shape and (source.is_static or len(bits) == 1)


def _builtin(type: TensorType) -> str:
    sizes = ["?" if size is None else str(size) for size in type.shape or ()]
    return f"tensor<{'x'.join([*sizes, str(type.dtype).lstrip('su')])}>"
