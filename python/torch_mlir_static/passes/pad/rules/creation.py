"""Tensors that are made from sizes and numbers."""

from typing import Any

from torch_mlir_static.passes.pad import sizes
from torch_mlir_static.passes.pad.reals import precise, real, whole
from torch_mlir_static.passes.pad.sizes import Dim, Size, most
from torch_mlir_static.passes.pad.values import Op, Padded, Scalar, again, as_tensor, extents
from torch_mlir_static.rewrite import forms, rule
from torch_mlir_static.rewrite.tensor import INDEX, cat, where


def _full(node: Op, dims: Any, fill: Scalar) -> Padded:
    scope = node.result.scope
    shape = tuple(map(scope.size, dims))
    tensor = as_tensor(scope, fill, node.result.dtype).expand(extents(scope, shape))
    fills = dict.fromkeys(range(len(shape)), fill) if isinstance(fill, int | float) else {}
    return Padded(scope, tensor, shape, fills)


@rule(
    forms("zeros ones full", "{}", "new_{}", "{}_like")
    + "empty.memory_format new_empty empty_like empty_strided new_empty_strided fill.Scalar zero",
    scalars=True,
)
def full(node: Op, *operands: Any) -> Padded:
    """ones([n, 4]) -> ones at the bounds"""
    first, second, *_ = *operands[node.name.startswith("new_") :], None
    fill = second if node.name.startswith("fill") or "full" in node.name else "ones" in node.name
    return _full(node, first.shape if isinstance(first, Padded) else first, fill)


@rule(
    "prim.NumToTensor.Scalar "
    + forms("scalar_tensor tensor.int tensor.float tensor.bool", "aten.{}"),
    dialect="",
    scalars=True,
)
def from_number(node: Op, number: Scalar, *_: Any) -> Padded:
    """NumToTensor(n) -> the true size, as a tensor"""
    result = _full(node, (), number)
    result.scope.wrapped[result.stored.value] = number
    return result


@rule("tensor _shape_as_tensor", scalars=True)
def from_list(node: Op, items: Any, *_: Any) -> Padded:
    """tensor([n, 4]) -> cat of the true sizes"""
    scope, dtype = node.result.scope, node.result.dtype

    def stacked(item: Any) -> Any:
        if not isinstance(item, list | tuple):
            return as_tensor(scope, item, dtype)
        return cat([stacked(element).unsqueeze(0) for element in item], 0)

    tensor = stacked(items.shape if isinstance(items, Padded) else items)
    return Padded(scope, tensor, tensor.shape)


@rule("rand randn randn.generator", scalars=True)
def random(node: Op, dims: list[Dim], *_: Any) -> Padded:
    """randn([n]) -> randn([bound])"""
    shape = tuple(map(node.result.scope.size, dims))
    return again(node, shape, list(extents(node.result.scope, shape)))


@rule("arange arange.start arange.start_step", scalars=True)
def arange(node: Op, *operands: Any) -> Padded:
    """arange(a, b, step) -> a + step * [0, 1, 2...], of the size ceil((b - a) / step)"""
    scope, dtype = node.result.scope, node.result.dtype
    start, stop = (0, operands[0]) if node.name == "arange" else operands[:2]
    step = operands[2] if node.name == "arange.start_step" else 1
    if all(isinstance(number, int | Size) for number in (start, stop, step)):
        count = sizes.ceil_div(stop - start, step)
        is_small = max(most(start), most(stop), most(-start), most(-stop)) < 1 << 30
        inner = INDEX if is_small else "si64"
    else:
        steps = real(scope, "div", real(scope, "sub", stop, start), step)
        count, inner = whole(scope, real(scope, "ceil", steps)), dtype if dtype == "f64" else "f32"
    scope.check_bounded(count)
    count = sizes.maximum(count, 0)
    values = scope.iota(most(count)).to(inner)
    values = values if step == 1 else values * as_tensor(scope, step, inner)
    values = values if start == 0 else values + as_tensor(scope, start, inner)
    return Padded(scope, values.to(dtype), (count,))


@rule("linspace", scalars=True)
def linspace(node: Op, start: Scalar, stop: Scalar, steps: Dim, *_: Any) -> Padded:
    """linspace(a, b, n) -> a + i * (b - a) / (n - 1), and the second half from b back"""
    scope = node.result.scope
    dtype = node.result.dtype if node.result.dtype == "f64" else "f32"
    count = scope.size(steps)
    span = real(scope, "sub", stop, start)
    step = precise(scope, real(scope, "div", span, sizes.maximum(count - 1, 1)), dtype)
    places = scope.iota(most(count))
    rising = places.to(dtype) * step + as_tensor(scope, start, dtype)
    falling = (places - scope.tensor(count - 1)).to(dtype) * step + as_tensor(scope, stop, dtype)
    values = where(places < scope.tensor(sizes.maximum(count // 2, 1)), rising, falling)
    return Padded(scope, values.to(node.result.dtype), (count,))


@rule("eye eye.m", scalars=True)
def eye(node: Op, rows: Dim, columns: Any, *_: Any) -> Padded:
    """eye(n) -> eye(bound)"""
    scope = node.result.scope
    shape = scope.size(rows), scope.size(columns if node.name == "eye.m" else rows)
    height, width = extents(scope, shape)
    return Padded(
        scope, scope.iota(height, 0, 2).eq(scope.iota(width)).to(node.result.dtype), shape
    )
