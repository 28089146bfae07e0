"""Corrects what stock's back ends emit, where no `aten` op could say it rightly beforehand."""

from collections.abc import Callable

from torch_mlir import ir

from torch_mlir_static.irtools import ops
from torch_mlir_static.irtools.builder import Builder
from torch_mlir_static.targets import Target

_UNORDERED = 14
_AT_MOST = 5
"""Predicates of `arith.cmpf`."""


def mend(module: ir.Module, target: Target) -> None:
    if table := _MENDS.get(target):
        for op in ops.walk(module):
            if op.name in table:
                table[op.name](op)


def _use_stablehlo_constant(op: ir.Operation) -> None:
    """Stock leaves `arith` for scalar operands, which a pure StableHLO consumer refuses."""
    if isinstance(op.result.type, ir.RankedTensorType):
        value = {"value": op.attributes["value"]}
        constant = Builder(op).create("stablehlo.constant", [op.result.type], (), value)
        op.result.replace_all_uses_with(constant.result)
        op.erase()


def _order_stablehlo_sort(op: ir.Operation) -> None:
    """Ties keep their order, as ONNX's TopK asks, and NaN is the largest number, as in PyTorch."""
    op.attributes["is_stable"] = ir.BoolAttr.get(True, op.context)
    test, end = op.regions[0].blocks[0].operations
    if not isinstance(test.operands[0].type.element_type, ir.FloatType):
        return
    builder, truth = Builder(end), [test.result.type]

    def with_itself(value: ir.Value, relation: str) -> ir.Value:
        direction = ir.Attribute.parse(f"#stablehlo<comparison_direction {relation}>", op.context)
        attributes = {"comparison_direction": direction}
        return builder.create("stablehlo.compare", truth, [value, value], attributes).result

    is_ascending = "LT" in str(test.attributes["comparison_direction"])
    smaller, larger = list(test.operands)[:: 1 if is_ascending else -1]
    by_nan = [with_itself(smaller, "EQ"), with_itself(larger, "NE")]
    either = [test.result, builder.create("stablehlo.and", truth, by_nan).result]
    end.operands[0] = builder.create("stablehlo.or", truth, either).result


def _order_linalg_sort(op: ir.Operation) -> None:
    """NaN is the largest number. The sort leaves two neighbours in place where its test holds."""
    test, end = op.regions[0].blocks[0].operations
    if test.operation.name != "arith.cmpf":
        return
    builder, truth, predicate = Builder(end), [test.result.type], test.attributes["predicate"]
    larger = test.operands[1 if predicate.value == _AT_MOST else 0]
    unordered = {"predicate": ir.IntegerAttr.get(predicate.type, _UNORDERED)}
    is_nan = builder.create("arith.cmpf", truth, [larger, larger], unordered).result
    end.operands[0] = builder.create("arith.ori", truth, [test.result, is_nan]).result


_MENDS: dict[Target, dict[str, Callable[[ir.Operation], None]]] = {
    Target.LINALG: {"tm_tensor.sort": _order_linalg_sort},
    Target.STABLEHLO: {
        "arith.constant": _use_stablehlo_constant,
        "stablehlo.sort": _order_stablehlo_sort,
    },
}
