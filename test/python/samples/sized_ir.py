"""Torch IR over tensors with axes of length `n`, for the ops that no trace of PyTorch's gives."""

import re

from torch_mlir import ir

from torch_mlir_static.ir import ops

SHAPES = {0: ("n", "n"), 1: (1, 2, "n", "n"), 2: ("n", 4), 3: ("n",)}
_START = """
    (%f: T<[n,n],f32>, %x4: T<[1,2,n,n],f32>, %boxes: T<[n,4],f32>, %v: T<[n],f32>, %k: T<[],si64>)
    -> ({types}) {{
    %none = torch.constant.none  %no = torch.constant.bool false
    %i0 = torch.constant.int 0  %i1 = torch.constant.int 1  %two = torch.constant.float 2.0
    %mode = torch.constant.str "nearest"  %share = torch.constant.float 0.3
    %twice = torch.prim.ListConstruct %two, %two : (F, F) -> !torch.list<float>
    %n = torch.aten.size.int %v, %i0 : T<[n],f32>, I -> I
"""
_ENLARGED = """
    %r = torch.aten.__interpolate.size_list_scale_list %x4, %none, %twice, %mode, %none, %none, %no
        : T<[1,2,n,n],f32>, N, !torch.list<float>, !torch.str, N, N, B -> T<[1,2,?,?],f32>"""

FIXED = [
    _ENLARGED,
    """%r0, %r = torch.aten.max.dim %f, %i1, %no : T<[n,n],f32>, I, B -> T<[n],f32>, T<[n],si32>""",
    """%r0 = torch.aten.Int.Tensor %k : T<[],si64> -> I
    %r1 = torch.aten.add.int %r0, %i1 : I, I -> I
    %r2 = torch.aten.unsqueeze %v, %i0 : T<[n],f32>, I -> T<[1,n],f32>
    %r = torch.aten.slice_scatter %f, %r2, %i0, %r0, %r1, %i1
        : T<[n,n],f32>, T<[1,n],f32>, I, I, I, I -> T<[n,n],f32>""",
    """%r0 = torch.vtensor.literal(dense<[[[true]], [[false]]]> : tensor<2x1x1xi1>) : T<[2,1,1],i1>
    %r = torch.aten.masked_select %x4, %r0 : T<[1,2,n,n],f32>, T<[2,1,1],i1> -> T<[n*n],f32>""",
]
"""Each case gives the last value that it defines. Its own names start with `%r`."""

PADDED = [
    _ENLARGED,
    """%r = torch.aten.linspace %i0, %i1, %n, %none, %none, %none, %none
        : I, I, I, N, N, N, N -> T<[n],f32>""",
    """%r = torch.aten.contiguous %f, %i0 : T<[n,n],f32>, I -> T<[n,n],f32>""",
    """%r0 = torch.aten.sub.int %n, %i1 : I, I -> I
    %r1 = torch.prim.ListConstruct %i1, %r0 : (I, I) -> !torch.list<int>
    %r2 = torch.aten.split_with_sizes %f, %r1, %i1 : T<[n,n],f32>, !torch.list<int>, I -> L
    %r = torch.aten.__getitem__.t %r2, %i1 : L, I -> T<[n,?],f32>""",
    """%r0 = torch.torchvision.nms %boxes, %v, %share : T<[n,4],f32>, T<[n],f32>, F -> T<[?],si64>
    %r = torch.aten.slice.Tensor %r0, %i0, %i0, %i1, %i1
        : T<[?],si64>, I, I, I, I -> T<[?],si64>""",
]

_TYPES = {"T": "vtensor", "I": "int", "F": "float", "B": "bool", "N": "none", "L": "list<vtensor>"}


def module(cases, n):
    """`n` is a number, or "?"."""
    cases = [case.replace("%r", f"%case{place}_") for place, case in enumerate(cases)]
    names = ", ".join(re.findall(r"(%\w+) =", case)[-1] for case in cases)
    types = ", ".join(case.split()[-1] for case in cases)
    body = "\n".join([_START.format(types=types), *cases, f"return {names} : {types}"])
    body = re.sub(r"n\*n", lambda _: str(n * n), body)
    body = re.sub(r"(?<=[\[,])n(?=[\],])", str(n), body)
    body = re.sub(r"\b[TIFBNL]\b", lambda found: f"!torch.{_TYPES[found[0]]}", body)
    return ir.Module.parse(f"func.func @main{body} }}", ops.new_context())
