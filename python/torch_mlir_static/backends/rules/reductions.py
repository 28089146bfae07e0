"""Reductions and running reductions."""

from typing import Any

import numpy as np

from torch_mlir_static.rewrite import Node, Stage, rule
from torch_mlir_static.rewrite.aten import final
from torch_mlir_static.rewrite.selection import scan_shifts
from torch_mlir_static.rewrite.tensor import BOOL, INDEX, Tensor, cat, where

_HALVES = ("f16", "bf16")
_MAX_WINDOW = 256


@rule("all.dims")
def any_over_dims(node: Node, x: Tensor, dims: list[int] | None, _keep: bool) -> Tensor:
    """any.dims(x, [0, 1]) -> any.dim(any.dim(x, 0), 1)"""
    x = x.to(BOOL)
    for dim in range(x.rank) if dims is None else dims:
        x = x.emit(node.name.replace("dims", "dim"), x, dim, True, shape=x.resized(dim, 1))
    return x.reshape(*node.result.shape).to(node.result.dtype)


@rule("min.dim", dynamic=True)
def integer_min(node: Node, x: Tensor, dim: int, keep: bool) -> list[Tensor]:
    """min.dim(x: si64) -> ~max.dim(~x), as torch-mlir's TOSA negates, which overflows"""
    if x.is_float:
        node.decline("its operand is a float")
    types = [(result.shape, result.dtype) for result in node.results]
    values, places = x.emit_many("max.dim", (~x, dim, keep), types)
    return [~values, places]


@rule("max.dim min.dim", stage=Stage.TYPES, dynamic=True)
def wide_indices(node: Node, x: Tensor, dim: int, keep: bool) -> list[Tensor]:
    """max.dim(x) with si32 indices, as from ONNX's Hardmax -> with si64 ones, and a cast"""
    values, places = node.results
    if places.dtype == "si64":
        node.decline("its indices are si64")
    types = [(values.shape, values.dtype), (places.shape, "si64")]
    values, wide = x.emit_many(node.name, (x, dim, keep), types)
    return [values, wide.to(places.dtype)]


@rule("max.dim min.dim", dynamic=True)
def nan_first(node: Node, x: Tensor, dim: int, keep: bool) -> list[Tensor]:
    """max.dim(x) -> the first NaN and its place if there is one, which torch-mlir passes over"""
    shape = node.result.shape
    if not x.is_float or not node.results[1].is_used:
        node.decline("it has no NaN, or its indices are unused")
    values, places = x.emit_many(node.name, (x, dim, keep), [(shape, x.dtype), (shape, "si64")])
    flags = x.is_nan().to(INDEX)
    found, first = x.emit_many("max.dim", (flags, dim, keep), [(shape, INDEX), (shape, "si64")])
    values, places = where(found < 1, final(values), np.nan), where(found < 1, places, first)
    return [values, places.to(node.results[1].dtype)]


@rule("sum sum.dim_IntList cumsum", dynamic=True)
def sum_in_f32(node: Node, x: Tensor, *options: Any) -> Tensor:
    """sum(x: bf16) -> to(sum(to(x, f32)), bf16), as a 16-bit total soon stops growing"""
    if node.result.dtype not in _HALVES:
        node.decline("its result is no 16-bit float")
    wide = x.to(node.result.dtype).to("f32")
    total = wide.emit(node.name, wide, *options[:-1], None, shape=node.result.shape)
    return total.to(node.result.dtype)


@rule("mean mean.dim", keep=True)
def mean(node: Node, x: Tensor, *options: Any) -> Tensor:
    """mean(x: f16) -> to(sum(to(x, f32)) / n, f16), as torch-mlir's sum in f16 overflows"""
    result = node.result
    if not x.numel or not result.is_float:
        node.decline("its operand is empty, or its result is no float")
    dims, keep = options[:2] if node.name == "mean.dim" else (None, False)
    wide = x.to("f32" if result.dtype in _HALVES else result.dtype)
    dims = dims or list(range(x.rank))
    total = wide.emit("sum.dim_IntList", wide, dims, keep, None, shape=result.shape)
    return (total / (x.numel // result.numel)).to(result.dtype)


@rule("_cdist_forward")
def distances(node: Node, x: Tensor, y: Tensor, order: float, _mode: Any) -> Tensor:
    """cdist(x, y, p) -> vector_norm(x[:, None] - y, p)"""
    gaps = x.unsqueeze(-2) - y.unsqueeze(-3)
    return node.result.emit("linalg_vector_norm", gaps, order, [gaps.rank - 1], False, None)


def _shifted(x: Tensor, dim: int, shift: int) -> Tensor:
    """The first elements, which have none that far back, meet themselves."""
    return cat([x.slice(dim, 0, shift), x.slice(dim, 0, x.shape[dim] - shift)], dim)


@rule("cumprod")
def running_product(node: Node, x: Tensor, dim: int, _dtype: Any) -> Tensor:
    """cumprod(x) -> x *= shift(x, 1); x *= shift(x, 2); x *= shift(x, 4)..."""
    x = x.to(node.result.dtype)
    for shift in scan_shifts(x.shape[dim] if x.rank else 1):
        x = x * x.pad(dim, shift, -shift, 1)
    return x


@rule("cumsum", stage=Stage.REST)
def long_running_sum(node: Node, x: Tensor, dim: int, _dtype: Any) -> Tensor:
    """cumsum(x) -> x += shift(x, 1); x += shift(x, 2)..., where a window would be quadratic"""
    if not x.rank or x.shape[dim] <= _MAX_WINDOW:
        node.decline("its dim is short")
    for shift in scan_shifts(x.shape[dim]):
        x += x.pad(dim, shift, -shift)
    return x


@rule("logsumexp")
def log_of_total(node: Node, x: Tensor, dims: list[int], _keep: bool) -> Tensor:
    """logsumexp(x) -> m = amax(x); m + log(sum(exp(x - m))), which torch-mlir lacks"""
    x, dims = x.to(node.result.dtype).to_working_float(), dims or list(range(x.rank))
    if not x.rank or not x.numel:
        node.decline("its operand is 0-d or empty")
    shape = [1 if dim in dims or dim - x.rank in dims else n for dim, n in enumerate(x.shape)]
    peak = x.emit("amax", x, dims, True, shape=shape)
    peak = where(abs(peak) < np.inf, peak, 0)
    total = x.emit("sum.dim_IntList", (x - peak).unary("exp"), dims, True, None, shape=shape)
    return (total.unary("log") + peak).reshape(*node.result.shape).to(node.result.dtype)


@rule("logcumsumexp", keep=True)
def running_log_of_sum(node: Node, x: Tensor, dim: int) -> Tensor:
    """logcumsumexp(x) -> x = logaddexp(x, shift(x, 1))..., where torch-mlir's overflows"""
    for shift in scan_shifts(x.shape[dim] if x.rank else 1):
        x = x.binary("logaddexp", x.pad(dim, shift, -shift, -np.inf))
    return x


@rule("cummax cummin")
def running_extreme(node: Node, x: Tensor, dim: int) -> list[Tensor]:
    """cummax(x) -> x = max(x, shift(x, 1)); x = max(x, shift(x, 2))..., and so the indices"""
    if not x.rank:
        node.decline("its operand is 0-d")
    trailing = [1] * (x.rank - 1 - dim % x.rank)
    places = x.iota(x.shape[dim]).reshape(x.shape[dim], *trailing).expand(x.shape)
    for shift in scan_shifts(x.shape[dim]):
        earlier = _shifted(x, dim, shift)
        stays = (x >= earlier if node.name == "cummax" else x <= earlier) | x.is_nan()
        x, places = where(stays, x, earlier), where(stays, places, _shifted(places, dim, shift))
    return [x, places.to("si64")]
