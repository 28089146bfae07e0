"""What torch-mlir's conversion to linalg gets wrong about NaN."""

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.rewrite import Node, driver, forms, rule
from torch_mlir_static.rewrite.tensor import BOOL, DTYPE_CODES, Tensor

_ON_FLOATS = forms("eq ne lt le gt ge", "torch.aten.{}.float", "torch.aten.{}.float_int").split()


def compute_as_tensors(module: ir.Module) -> None:
    """eq.float(a, b) -> Bool(eq.Tensor(a, b)), and likewise other comparisons and division

    On numbers, torch-mlir takes NaN to be equal to all, and 0.0 / NaN to be 0.0. This step
    comes last, since folding would undo it.
    """
    for op in ops.find(module, *_ON_FLOATS, "torch.aten.div.float"):
        builder, name = Builder(op), op.name.split(".")[2]
        x, y = (_as_tensor(builder, number) for number in op.operands)
        result = x.binary(f"{name}.Tensor", y, dtype=None if name == "div" else BOOL)
        exit = "aten.Float.Tensor" if name == "div" else "aten.Bool.Tensor"
        driver.replace(op, [builder.op(exit, op.result.type, result.value)])


def _as_tensor(builder: Builder, number: ir.Value) -> Tensor:
    dtype = "f64" if str(number.type) == "!torch.float" else "si64"
    value = builder.op("prim.NumToTensor.Scalar", TensorType((), dtype), number)
    return Tensor(builder, value, (), dtype).to("f64")


@rule("signbit", keep=True, dynamic=True)
def sign_bit(node: Node, x: Tensor) -> Tensor:
    """signbit(x) -> the bits of x, as an integer, < 0"""
    if not x.is_float:
        return x < 0
    dtype = f"si{x.dtype.lstrip('bf')}"
    return x.emit("view.dtype", x, DTYPE_CODES[dtype], dtype=dtype) < 0
