"""PyTorch's type promotion."""

from torch_mlir_static.rewrite.tensor import BOOL, Operand, Tensor, is_float

_BY_WIDTH = (BOOL, "ui8", "si8", "si16", "si32", "si64", "f16", "bf16", "f32", "f64")
_WIDER_THAN_BOTH = {("ui8", "si8"): "si16", ("f16", "bf16"): "f32"}


def result_type(*operands: Operand) -> str:
    """`torch.result_type`: a number or a 0-d tensor counts only where it is of a higher kind."""

    def weight(item: Operand) -> tuple[int, int]:
        dtype = _dtype_of(item)
        kind = 2 if is_float(dtype) else int(dtype != BOOL)
        return kind, 1 + bool(item.rank) if isinstance(item, Tensor) else 0

    top = max(map(weight, operands))
    dtypes = sorted({_dtype_of(x) for x in operands if weight(x) == top}, key=_BY_WIDTH.index)
    return _WIDER_THAN_BOTH.get((dtypes[0], dtypes[-1]), dtypes[-1])


def _dtype_of(item: Operand) -> str:
    if isinstance(item, Tensor):
        return item.dtype
    return {bool: BOOL, int: "si64", float: "f32"}[type(item)]


def tensor_form(name: str) -> str:
    """The op that takes tensors where `name` takes a number."""
    return "pow.Tensor_Tensor" if name.startswith("pow") else name.replace("Scalar", "Tensor")
