"""What each operand of an op does for its result: tables of the ops that break the usual rule.

The usual rule: a result's shape follows from the shapes of the tensor operands and the values of
the other operands, and its contents follow from all of them.
"""

import math

from torch_mlir import ir

from torch_mlir_static.ir.ops import name_of, producer
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType

SHAPE_TENSOR_ELEMENTS = 16
"""A tensor up to this size may hold sizes beside data. A larger one with any data is all data."""


def _rows(prefix: str, rows: dict[tuple[int, ...], str]) -> dict[str, tuple[int, ...]]:
    return {prefix + name: operands for operands, names in rows.items() for name in names.split()}


def _names(prefix: str, names: str) -> frozenset[str]:
    return frozenset(prefix + name for name in names.split())


SELECTING = _rows(
    "aten.",
    {
        (0,): "nonzero nonzero_numpy argwhere where bincount _unique _unique2 unique_dim "
        "unique_consecutive unique_dim_consecutive one_hot repeat_interleave.Tensor",
        (1,): "masked_select repeat_interleave.self_Tensor _pack_padded_sequence",
    },
) | _rows("onnx.", {(0,): "NonZero Unique", (1,): "Compress", (0, 1): "NonMaxSuppression"})
SELECTING["torchvision.nms"] = (0, 1)
"""Ops that give as many elements as these operands' contents call for."""

SIZED_BY = _rows(
    "aten.",
    {
        (1,): "_reshape_from_tensor tensor_split.tensor_indices_or_sections",
        (2,): "narrow.Tensor",
    },
) | _rows(
    "onnx.",
    {
        (0,): "ConstantOfShape If BlackmanWindow HammingWindow HannWindow",
        (1,): "Reshape Expand Tile TopK OneHot Squeeze Unsqueeze Split SplitToSequence Upsample "
        "CenterCropPad AffineGrid SequenceAt ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp "
        "ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare",
        (2,): "MaxUnpool",
        (0, 1): "Loop MelWeightMatrix",
        (1, 2): "Col2Im DFT",
        (1, 3): "Pad STFT",
        (0, 1, 2): "Range",
        (1, 2, 3): "Resize",
        (1, 2, 3, 4): "Slice",
    },
)
"""Ops that take sizes, bounds or axes as the contents of these tensor operands."""

MEASURES = (
    _rows("aten.", {(0,): "size size.int sym_size.int numel sym_numel dim _shape_as_tensor len.t"})
    | _rows("aten.", {(0,): "len.Tensor zeros_like ones_like full_like empty_like fill.Scalar"})
    | _rows("aten.", {(0,): "new_zeros new_ones new_full new_empty new_empty_strided copy"})
    | _rows("aten.", {(1,): "expand_as view_as reshape_as type_as to.other"})
    | _rows("prim.", {(0,): "dtype device layout"})
    | _rows("onnx.", {(0,): "Shape Size EyeLike SequenceLength", (1,): "CastLike"})
)
"""Ops that look at the shape or type of these operands, and never at their contents."""

KEEPS_SHAPE = _names("onnx.", "ScatterND ScatterElements Scatter CastLike Trilu CumSum Clip")
"""Ops without a rule in the plugin whose result has the shape of their first operand."""

_RUN_TIME_SOURCES = (
    "aten.rand", "aten.bernoulli", "aten.multinomial", "aten.normal", "aten.uniform",
    "aten.exponential", "aten.poisson", "onnx.Random", "onnx.Bernoulli", "onnx.Multinomial",
    "global_slot.get", "prim.GetAttr",
)  # fmt: skip

_REARRANGES = _names("onnx.", "Cast Identity Reshape Squeeze Unsqueeze Concat Expand Flatten Not")
"""Ops that hand on the same information in another form."""

PLUMBING = _names("", "prim.ListConstruct tensor_static_info_cast derefine prim.NumToTensor.Scalar")
"""Ops that stand for nothing in the user's model."""

_NUMBERS = frozenset(
    f"!torch.{name}" for name in ("int", "float", "bool", "number", "list<int>", "list<float>")
)


def user_name(op: ir.Operation) -> str:
    """The op of the source model that `op` came from, or its own name."""
    name = Origin.of(op.location).op
    return name if "." in name and " " not in name else name_of(op)


def rearranges(op: ir.Operation) -> bool:
    return user_name(op) in _REARRANGES or name_of(op) in PLUMBING


def is_number(value: ir.Value) -> bool:
    """Whether `value` is a scalar or a list of them."""
    return str(value.type) in _NUMBERS


def holds_tensors(value: ir.Value) -> bool:
    """Whether `value` is a tensor, or a list, tuple or optional of them."""
    return "tensor" in str(value.type)


def is_dynamic(value: ir.Value) -> bool:
    type = TensorType.of(value)
    return type is not None and not type.is_static


def is_small(value: ir.Value) -> bool:
    type = TensorType.of(value)
    return type is None or (type.is_static and math.prod(type.sizes) <= SHAPE_TENSOR_ELEMENTS)


def is_condition(op: ir.Operation) -> bool:
    """Whether `op` branches, or gives a truth value to branch on."""
    return len(op.regions) > 0 or any(str(result.type) == "!torch.bool" for result in op.results)


def selects(name: str) -> bool:
    """Whether an op of the source model, named with or without its overload, selects by data."""
    return name == "aten.index" or any(f"{key}.".startswith(f"{name}.") for key in SELECTING)


def is_run_time_source(name: str) -> bool:
    """Whether the op gives random numbers or mutable state."""
    return name.startswith(_RUN_TIME_SOURCES)


def selectors(op: ir.Operation) -> list[ir.Value]:
    """The operands whose contents decide how many elements `op` selects."""
    name = name_of(op)
    if name.startswith("aten.index.Tensor"):
        indices = producer(op.operands[1])
        return [] if indices is None else [i for i in indices.operands if _is_mask(i)]
    return _pick(op, SELECTING.get(name, ()))


def sizers(op: ir.Operation) -> list[ir.Value]:
    """The operands whose values are sizes, bounds, axes or conditions of `op`."""
    scalars = [operand for operand in op.operands if not holds_tensors(operand)]
    return scalars + _pick(op, SIZED_BY.get(name_of(op), ()))


def read_operands(op: ir.Operation) -> list[ir.Value]:
    """The operands whose contents `op` reads."""
    measured = MEASURES.get(name_of(op), ())
    return [operand for index, operand in enumerate(op.operands) if index not in measured]


def _pick(op: ir.Operation, positions: tuple[int, ...]) -> list[ir.Value]:
    return [op.operands[index] for index in positions if index < len(op.operands)]


def _is_mask(value: ir.Value) -> bool:
    type = TensorType.of(value)
    return type is not None and type.dtype in ("i1", "ui8")
