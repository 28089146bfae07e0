"""One-op programs by family, as expressions over the tensors in `INPUTS`."""

import re

import numpy as np
import torch
import torch.ao.quantization.fx._decomposed  # Registers the ops in `Q`.
from torch.nn import functional as F

_rng = torch.Generator().manual_seed(0)
inf = float("inf")


def _normal(*shape):
    return torch.randn(shape, generator=_rng)


INPUTS = {
    "v": _normal(7),
    "m": _normal(4, 6),
    "m2": _normal(4, 6),
    "sq": _normal(5, 5),
    "x3": _normal(2, 4, 9),
    "x4": _normal(2, 4, 7, 6),
    "x5": _normal(1, 4, 5, 4, 6),
    "wide": _normal(1, 64, 4, 4),
    "s": torch.tensor(1.5),
    "empty": torch.zeros(4, 0),
    "d": _normal(4, 6).double() / 3,
    "h": _normal(4, 6).half(),
    "masked": torch.tensor([[-inf, 1, 2], [3, -inf, inf], [-inf, -inf, 0]]),
    "special": torch.tensor([float("nan"), inf, -inf, 0, -1.5, 2.5, 0.5, 0.1]),
    "f": torch.tensor([-7, 7, -7, 7, 49, 1, -2.5, 0, 0.3, 123456789, -0.5, 41]),
    "g": torch.tensor([2, -2, -2, 2, 49, 0.1, 0.5, 3, 0.1, 7, 4, 41]),
    "i": torch.tensor([-7, 7, -7, 7, 49, 6, -6, 0, 1, 100, -1, 41]),
    "j": torch.tensor([2, -2, -2, 2, 49, 3, 3, 5, -3, 7, 4, 41]),
    "big": torch.tensor([2**40 + 1, -(2**40) - 3, 2**53 + 1, 5, -(2**31) - 1, 2**31] * 2),
    "i32": torch.tensor([-7, 7, 70000, -70000, 0, 1] * 2, dtype=torch.int32),
    "i16": torch.tensor([-7, 7, 30000, -30000, 0, 1] * 2, dtype=torch.int16),
    "i8": torch.tensor([-128, 127, -7, 7, 0, 100] * 2, dtype=torch.int8),
    "u8": torch.tensor([0, 1, 127, 128, 200, 255] * 2, dtype=torch.uint8),
    "p": torch.tensor([1, 0, 1, 1, 0, 0] * 2, dtype=torch.bool),
    "q": torch.tensor([1, 1, 0, 1] * 3, dtype=torch.bool),
    "keep": _normal(4, 6) > 0,
    "rows": torch.tensor([3, 0, 2]),
    "signed": torch.tensor([-1, 0, -3]),
    "repeated": torch.tensor([1, 3, 1]),
    "picks": torch.tensor([[2, 0, 1], [1, 3, 0], [3, 2, 2]]),
    "one": torch.tensor(2),
    "ties": torch.tensor([[1.0, 3, 3, 0], [2, 2, 2, 2], [-1, -5, -1, -5]]),
    "grid": _normal(2, 3, 5, 2),
}

NAMES = {
    "torch": torch,
    "F": F,
    "Q": torch.ops.quantized_decomposed,
    "C": torch.tensor,
    "inf": inf,
    "attend": F.scaled_dot_product_attention,
    "W": lambda *shape: torch.tensor(np.random.default_rng(0).uniform(-1, 1, shape).astype("f")),
}

PROGRAMS = {
    "division": """
        i % j; i % 3; i % -3; f % g; f % -2.5; i % 2.5; big % 1000003; i32 % 7; h % 0.5; d % 0.1
        torch.fmod(i, j); torch.fmod(f, g); torch.fmod(i, 4); torch.fmod(f, 3); i // j; i // -3
        f // g; f // 2; i // 2.5; big // j; i32 // i32.abs().add(50000); i8 // 3
        torch.div(i, j, rounding_mode="trunc"); torch.div(f, g, rounding_mode="trunc")
        torch.div(i, j, rounding_mode="floor"); torch.div(f, g, rounding_mode="floor")
        torch.div(i, 2, rounding_mode=None); i / j; i / 2.5; 3 / j; (i / j).long(); (f / 41).floor()
        (f / 41 * 8 + 1).long()
    """,
    "promotion": """
        i + f; i * 0.5; i + 0.5; 1.5 - i; 1 - i; 1 - f; i - s; i32 + big; i8 * i; h * s; h + m
        d + 0.1; d * 0.1; i < 0.5; i == 7.5; i >= f; special == 0.1; special != special
        special <= 0.5; i32 < 2**40; big > 2**40; big == big + 1; i16 + 1; i16 * 3; i8 + 100; i8 > 5
        torch.maximum(i, f); torch.minimum(i32, big); torch.where(p, i, f); torch.where(p, f, 0)
        torch.where(p, 1, 0); torch.cat([i, f]); torch.add(f, g, alpha=2.5)
        torch.sub(i, j, alpha=3); big + i; big - 1; big + 2**40; big * 3; -big; big.abs(); big.sum()
        big.max(); big.cumsum(0); i.clamp(-2, 5); i.clamp(min=0.5); big.clamp(max=2**35)
        f.clamp(g, g + 1); i.clamp(min=j); i.relu(); f.masked_fill(p, -inf); i.masked_fill(p, 2**40)
        d.clamp(max=0.1); i16.clamp(0, 9); torch.full_like(big, 2**40 + 1) + big
        torch.full_like(d, 0.1) - d; torch.arange(12) * i
    """,
    "powers": """
        i**2; i**3; f**2; f**3; f**-1; f.abs() ** 0.5; 2**g; 2 ** j.abs()
        f ** g.round().clamp(-2, 3); i.abs() ** 0.5; j ** j.abs().clamp(max=3); f**0; i.square()
        i.abs().sqrt(); j.reciprocal(); i.sin(); i.sigmoid(); i.tanh(); j.abs().log()
        j.abs().rsqrt(); i.clamp(max=5).exp()
    """,
    "casts": """
        f.long(); f.int(); f.bool(); i.bool(); (i * 256).bool(); p.float(); p.long(); p.half()
        big.int(); i32.to(torch.int8); big.double(); d.float(); m.half(); m.bfloat16().float()
        u8.float(); u8.long(); u8 / 255; i.to(torch.uint8); (g.abs() * 5).to(torch.uint8)
        i8.float(); m.to(torch.float32, copy=True); m.to(torch.float64, non_blocking=True)
        m.type_as(d); m.clone(); m.t().contiguous(); m.detach() + 1
        torch.empty_like(m).copy_(m2[0]); x4.contiguous(memory_format=torch.channels_last)
        torch.zeros(12).copy_(i)
    """,
    "quantization": """
        Q.quantize_per_tensor(m, 0.01, 100, 0, 255, torch.uint8)
        Q.quantize_per_tensor(m, 0.01, -3, -127, 127, torch.int8)
        Q.quantize_per_tensor(f, 2.0, 1, -32768, 32767, torch.int16)
        Q.quantize_per_tensor(h, 0.01, 3, -8, 7, torch.int8)
        Q.dequantize_per_tensor(u8, 0.1, 160, 0, 255, torch.uint8)
        Q.dequantize_per_tensor(i8, 0.1, -66, -128, 127, torch.int8)
        Q.dequantize_per_tensor(i32, 0.1, 0, -2**31, 2**31 - 1, torch.int32)
        Q.quantize_per_channel(m, v[:6].abs() / 50, j[:6] + 99, 1, 0, 255, torch.uint8)
        Q.quantize_per_channel(m, v[:4].abs().double() / 50, j[:4], 0, -128, 127, torch.int8)
        Q.dequantize_per_channel(u8.view(3, 4), v[:4], j[:4], 1, 0, 255, torch.uint8)
        Q.dequantize_per_channel(i8.view(3, 4), v[:3].double(), None, 0, -128, 127, torch.int8)
        Q.dequantize_per_channel(i8.view(3, 4), v[:3], j[:3].int(), 0, -128, 127, torch.int8)
        Q.quantize_per_tensor.tensor(m, s / 99, j[4], 0, 255, torch.uint8)
        torch.fake_quantize_per_tensor_affine(m, 0.01, 100, 0, 255)
        torch.fake_quantize_per_channel_affine(m, v[:4].abs() / 50, j[:4].int(), 0, -128, 127)
        Q.dequantize_per_tensor.tensor(u8, s.double() / 99, j[4], 0, 255, torch.uint8)
        Q.dequantize_per_tensor(i8, 0.5, -66, -128, 127, torch.int8, out_dtype=torch.half)
        torch.fake_quantize_per_channel_affine(m, v[:4].abs() / 9, v[3:].abs(), 0, -99, 99)
    """,
    "matrices": """
        torch.linalg.det(sq); torch.linalg.det(sq.triu().flip(0)); torch.linalg.det(x4[..., :3, :3])
        torch.ops.aten.norm.Scalar(m, 3); F.embedding(rows, m, sparse=True)
        F.embedding(picks, m, scale_grad_by_freq=True)
    """,
    "sorting": """
        ties.sort(stable=True, dim=1)[1]; ties.sort(stable=True, dim=0, descending=True)[1]
        i.sort(stable=True)[1]; i.sort(descending=True, stable=True)[1]; big.sort()[0]; u8.sort()[0]
        picks.sort(dim=0, stable=True)[1]; p.sort(stable=True)[1]; m.topk(3)[1]; m.topk(3)[0]
        m.median(); m.median(0)[0]; m.median(1, keepdim=True)[1]; ties.median(1)[1]; i.median()
        special.median(); special.view(2, 4).median(1)[1]; s.median(); m.kthvalue(2)[0]
        special.sort()[1]; special.sort(descending=True)[0]; special.kthvalue(1)[0]
        special.flip(0).topk(2)[1]; m.kthvalue(4, 0, True)[1]
        m.topk(2, sorted=False)[1].sum(1)
    """,
    "unsigned": """
        u8 > 100; u8 + u8; u8 * 3; u8 // 3; u8 % 7; u8 >> 1; u8.max(); u8.sum(); u8.argmax(); u8 + i
        u8.clamp(10, 201); torch.maximum(u8, u8.flip(0)); u8 == 200; u8.cumsum(0); ~u8; u8.abs()
        u8 & 15; F.pad(u8, (1, 1), value=200); u8[rows]; torch.where(p, u8, 250); 255 - u8
        u8.sqrt(); u8.sigmoid(); u8.log1p(); u8.tanh(); u8.sin(); u8.erf(); u8.rsqrt(); u8.log2()
        torch._int_mm(u8.view(3, 4), i8.view(4, 3))
    """,
    "logic": """
        p & q; p | q; p ^ q; ~p; p + q; p * q; p == q; p != q; p > q; p <= q; p == True; p & True
        p * f; p + 1; p.sum(); p.cumsum(0); p.max(); p.any(); p.all(); keep.any(1); keep.all(0)
        keep.any((0, 1)); i.any(); f.all(); m.any(1, keepdim=True); torch.maximum(p, q)
        keep.amax(1); torch.logical_and(f, i); torch.logical_or(i, p); torch.logical_xor(f, p)
        torch.logical_not(f); i & j; i | 5; i ^ j; ~i; i << 2; i >> 1; i & 6
        i << j.abs().clamp(max=9); i.count_nonzero(); torch.where(p, q, ~q); keep.t()
        torch.cat([p, q]); p[rows]; p[::2]; F.pad(p, (1, 2), value=True); keep.tril()
        p.masked_fill(q, False); keep.sum(1); p.flip(0); torch.isin(i, j)
    """,
    "functions": """
        special.round(); special.trunc(); special.floor(); special.ceil(); f.sign(); i.sign()
        g.frac(); i.round(); i.floor(); m.round(decimals=1); special.isnan(); special.isinf()
        special.isfinite(); special.nan_to_num(); special.relu()
        torch.maximum(special, special.flip(0)); special.reciprocal(); special.clamp(-1, 1)
        torch.isclose(f, g); f.signbit(); F.gelu(m); F.gelu(m, approximate="tanh"); F.silu(m)
        F.mish(m); F.softplus(f); F.elu(f); F.leaky_relu(m); F.hardswish(m); F.hardsigmoid(m)
        F.hardtanh(m); F.relu6(f); F.glu(m); F.prelu(x3, W(4)); F.logsigmoid(m); F.selu(m)
        F.softsign(m); F.threshold(m, 0.1, 2.0); m.erf(); m.expm1(); m.abs().log1p(); m.abs().log2()
        m.abs().log10(); m.tan(); m.atan(); m.sinh(); m.cosh(); m.exp2(); m.sigmoid().logit()
        torch.lerp(m, m2, 0.3); torch.atan2(m, m2); m.tanh().asin(); m.tanh().acos(); m.asinh()
        m.sin().atanh(); (m.abs() + 1).acosh(); torch.copysign(m, m2); torch.logaddexp(m, m2)
    """,
    "views": """
        m[:, :3]; m[1:]; m[:, -100:100]; m[:, 1::2]; m[::3, :-1:4]; m[-1]; m[..., None, 2]
        torch.ops.aten.slice(m, 1, None, 3); torch.ops.aten.slice(m, -1, 2, None)
        m.narrow(1, -3, 2); m.flip(0, 1); m.flip(-1); m.roll(2, 1); m.roll((-1, 8), (0, 1))
        m.roll(5); m.rot90(); m.unfold(1, 3, 2); x3.unfold(1, 2, 1); x3.unfold(-1, 4, 5)
        m.repeat(2, 1, 3); m.tile(2); m[:1].expand(3, -1, -1); s.expand(2, 2); s.reshape(1, 1)
        x4.permute(3, -2, 0, 1); x4.flatten(1); m.split([1, 5], 1)[1]; m.chunk(4, 1)[-1]
        m.unbind(0)[2]; torch.stack([m, m2], -1); x5.squeeze(); masked.tril(); masked.triu(1)
        x3.tril(-1); x3.triu(-2); picks.tril(); m.tril(9); sq.diagonal(); m.diagonal(2)
        x4.diagonal(-1, 3, 1); masked.diagonal(); v.diag(); sq.trace(); m.diag_embed(1)
        m.diag_embed(-1, 2, 0); F.pixel_shuffle(x4, 2); F.pixel_unshuffle(wide, 2)
        F.channel_shuffle(x4, 2); m.as_strided((3, 3), (2, 5), 1); x4.movedim(1, -1); x3.mT
        F.unfold(x4, (2, 3), padding=1, stride=2); F.unfold(x4[0], 2, dilation=2)
        F.fold(x3, (4, 4), 2); F.fold(x3, (5, 5), 2, dilation=2, padding=1, stride=2)
    """,
    "pads": """
        F.pad(m, (1, 2)); F.pad(m, (-1, 2)); F.pad(x4, (2, -3, -1, -1), value=1.5)
        F.pad(m, (-6, 3)); F.pad(m, (1, 0), value=-inf); F.pad(i, (2, -1), value=7)
        F.pad(x4, (0, 0, 0, 0, 1, 2)); F.pad(d, (1, 1), value=0.1); F.pad(h, (1, 1))
        F.pad(big, (1, 1), value=2**40)
    """
    + "".join(
        f"""F.pad({x}, {pads}, "{mode}");"""
        for mode in ("reflect", "replicate", "circular")
        for x, pads in [
            ("x3", (2, 3)),
            ("m", (0, 5)),
            ("x4", (1, 2, 3, 0)),
            ("x4", (-1, 2, 3, -2)),
            ("x5", (1, 2, 0, 3, 2, 1)),
        ]
    ),
    "empties": """
        torch.cat([empty, m], 1); torch.cat([m[:0], m2, m[4:]]); torch.cat([C([]), m], 1)
        torch.cat([empty.exp() * 2, m], -1); empty.sum(1); empty.sum(); empty.prod(1)
        empty @ empty.t(); F.pad(empty, (1, 2), value=3.0); (empty > 0).any(1); (empty > 0).all()
        m + m[:, 3:3].sum(); m.slice_scatter(empty, 1, 2, 2); m.index_put((rows[:0],), s)
        torch.cat([m[rows[:0]], m2]); F.linear(empty, W(3, 0), W(3))
    """,
    "indexing": """
        m[rows]; m[signed]; m[:, signed]; m[rows, signed]; m[picks]; m[one]
        m[rows[:, None], signed]; m[[2, 0]]; m[:, [-1, 0, 3, 3, 1, 5, 2, 0]]; x4[:, rows, :, signed]
        x4[:, rows, signed]; x4[..., picks]; x4[[1, 0, 1], :, rows]; x4[:, :, [0, 6], [1, -1]]
        i[rows]; big[signed]; m[:, C([True, False, True, True, False, False])]
        x3[C([[True, False] * 2, [False, True] * 2])]
        m.masked_select(C([True, False, True, True, False, False])); m.index_select(1, rows)
        m.index_select(0, one); x4.index_select(-1, C([5, 0])); m.gather(1, picks)
        m.gather(0, picks); m.gather(-1, C([[5, 0], [1, 1]])); keep.gather(0, picks); m.take(picks)
        F.embedding(picks, m); m.take_along_dim(m2.argmax(1, keepdim=True), 1); F.one_hot(rows, 5)
        F.embedding(one, m); m.repeat_interleave(2, 1); m.repeat_interleave(3)
        m.repeat_interleave(C([1, 0, 3, 2]), 0); v[:3].repeat_interleave(rows, output_size=5)
        torch.bucketize(m, C([-1.0, 0, 1])); F.embedding_bag(picks, m, mode="sum")
        F.embedding_bag(picks, m, mode="mean")
    """,
    "scatters": """
        m.index_put((rows,), m2[:3]); m.index_put((signed, rows), v[:3]); m.index_put((rows,), s)
        m.index_put((repeated,), m2[:3], True); m.index_put((C([1, 3, 1]),), m2[:3], True)
        m.index_put((C([-1, 0]),), m2[0]); m.index_put((keep,), s)
        m.index_put((keep[:, 0],), m2[0]); m.index_put((C([True, False, True, False]),), m2[:2])
        m.index_put((keep,), s, True)
        torch.ops.aten.index_put(x4, [None, rows, None, signed], x4[:, :3, :, 0].transpose(0, 1))
        torch.ops.aten.index_put(x4, [None, None, C([4, 1])], x4[:, :, :2] * 2)
        i.index_put((rows,), j[:3]); m.scatter(1, picks[:2], m2); m.scatter(1, picks, 2.5)
        i.index_put((p,), j[:6]); m.index_put((p[:4],), m2[:3])
        torch.ops.aten.index_put(x4, [None, p[:4]], x4[:, 1:] * 2)
        v.repeat(400).index_put((torch.arange(2000) + one,), v.repeat(300)[:2000])
        m.scatter(0, C([[3, 0], [1, 2]]), m2); m.scatter_add(1, picks, m2)
        m.scatter_add(0, C([[3, 0], [3, 2]]), m2); keep.scatter(1, picks, True)
        m.scatter_reduce(1, picks, m2, "amax"); m.scatter(-1, picks.int(), 2.5)
        m.scatter_add(-1, picks, m2); m.scatter_reduce(-1, picks, m2, "amin")
        m.scatter_reduce(1, picks, m2, "sum", include_self=False)
        m.scatter_reduce(1, picks, m2, "prod"); m.scatter_reduce(1, picks, m2, "mean")
        m.scatter_reduce(1, C([[3, 3], [0, 2]]), m2, "amin", include_self=False)
        m.index_add(0, repeated, m2[:3]); m.index_copy(1, rows, m2[:, :3])
        m.index_fill(1, rows, 2.0); m.slice_scatter(m2[:, :2], 1, 2, 4)
        m.slice_scatter(m2[:, :3], 1, None, None, 2); m.slice_scatter(m2[:1], 0, -1)
        m.select_scatter(m2[0], 0, -2); m.masked_scatter(keep, m2); sq.diagonal_scatter(v[:4], 1)
        F.max_unpool2d(*F.max_pool2d(wide, 2, return_indices=True), 2)
    """,
    "reductions": """
        m.sum(); m.sum((0, -1), keepdim=True); m.sum(1, dtype=torch.float64); i32.sum(); i8.sum()
        s.sum(0); m.mean(); x4.mean((-1, -2)); i.mean(dtype=torch.float32); m.var(1)
        m.std(0, correction=0); m.prod(); m.prod(1); i32[:2].prod(); m.amax((0, 1)); m.amin(-1)
        m.max(); i.min(); h.sum(1); ties.argmax(1); ties.argmin(1); ties.argmax()
        ties.argmin(0, keepdim=True); i.argmax(); big.argmin(); ties.max(1)[1]; ties.min(-1)[1]
        ties.min(0, keepdim=True)[0]; masked.max(1)[0]; i8.argmin(); special.max(); special.argmax()
        masked[:, :1].amax(1); masked.argmax(0); i32.max(0)[0]; m.cumsum(1); x3.cumsum(-2)
        x4.flatten().cumsum(0); i32.repeat(30).cumsum(0); torch.linalg.norm(x3)
        torch.linalg.norm(m, 1, 0)
        i32.cumsum(0); m.cumprod(1); j.cumprod(0); m.logcumsumexp(1); m.cummax(1)[0]
        ties.cummin(1)[1]; m.logsumexp(1); m.norm(); m.norm(1, 1); m.norm(inf, 0); m.norm(3)
        F.normalize(m); torch.cdist(m, m2); F.cosine_similarity(m, m2); m.diff()
        m.aminmax(dim=1)[0]; m.topk(2)[0]; m.topk(3, 0)[1]; m.topk(2, largest=False)[1]
        i.topk(4)[0]; masked.topk(3)[0]; u8.topk(3)[0]; special.flip(0).argmax()
        special.roll(2).argmin(); (h * 0 + 30).repeat(1, 700).mean(1)
        (h * 0 + 30).repeat(9, 99).mean()
        torch.ones_like(h).repeat(1, 700).add(h[0, 0] * 0).bfloat16().sum(1).float()
    """,
    "layers": """
        m.softmax(1); masked.clamp(max=9).softmax(-1); m.log_softmax(0); F.layer_norm(x3, (9,))
        F.layer_norm(x5, (4, 6), W(4, 6), W(4, 6)); F.group_norm(x4, 2, W(4), W(4))
        F.instance_norm(x4); F.batch_norm(x4, W(4), W(4) + 2, W(4), W(4))
        F.batch_norm(x3, W(4), W(4) + 2); F.rms_norm(m, (6,)); F.local_response_norm(x4, 3)
        F.linear(x4, W(5, 6), W(5)); F.linear(v, W(2, 7)); v @ v; m @ m2[0]; v @ x4
        x4 @ x4[0, :1].mT; x5 @ m.t(); picks @ picks; torch.outer(v, v); h @ h.t()
        torch.baddbmm(s, x3, x3.mT, beta=0.5, alpha=2); torch.addmm(v[:4], m, m2.t(), beta=2)
        d @ d.t(); torch.einsum("bhqd,bhkd->bhqk", x4, x4); torch.einsum("ii->i", sq)
        torch.einsum("ij->", m); torch.einsum("...d,ed->...e", x4, m)
        torch.einsum("ij,kj,kl->il", m, m2, m); torch.einsum("ii", sq)
        torch.einsum("i,j->ij", v, v); torch.linalg.cross(m[:, :3], m2[:, :3]); torch.kron(m, m2)
        attend(x4, x4, x4); attend(x4, x4, x4, is_causal=True)
        attend(m[None], m2[None], m[None], keep[:, :4].tril(-1), scale=0.3)
        attend(x4, x4[:, :2], x4[:, 2:], enable_gqa=True); F.cross_entropy(m[:3], rows)
        F.mse_loss(m, m2); m * m2.max().item(); m + i.sum().item()
        F.grid_sample(x4, grid, align_corners=False)
        F.grid_sample(x4, grid, "nearest", "border", True)
    """,
    "convolutions": """
        F.conv1d(x3, W(6, 4, 3), W(6), 2, 1); F.conv1d(x3, W(4, 1, 3), None, 1, 4, 2, 4)
        F.conv1d(x3[0], W(6, 2, 2), groups=2); F.conv1d(x3, W(6, 4, 4), padding="same")
        F.conv2d(x4, W(6, 4, 3, 2), W(6), (2, 3), (1, 0))
        F.conv2d(x4, W(8, 1, 3, 3), W(8), 2, 1, 1, 4); F.conv2d(x4, W(6, 2, 2, 2), W(6), 1, 2, 2, 2)
        F.conv2d(x4, W(3, 4, 1, 1), None, 4)
        F.conv2d(x4, W(3, 4, 2, 3), padding="same", dilation=2); F.conv2d(x4[0], W(3, 4, 2, 2))
        F.conv2d(wide, W(64, 2, 3, 3), W(64), 1, 1, 1, 32)
        F.conv2d(x4, W(2, 4, 3, 3), None, [2], [1], [1])
        F.conv2d(x4.double(), W(2, 4, 3, 3).double())
        F.conv2d(x4[:, :1], W(3, 1, 2, 2), None, 3, 3)
        F.conv3d(x5, W(3, 4, 2, 3, 2), W(3), (2, 1, 3), 1); F.conv3d(x5, W(4, 2, 2, 2, 2), groups=2)
        F.conv3d(x5, W(8, 1, 3, 3, 3), W(8), 1, 1, 1, 4); F.conv3d(x5, W(2, 4, 2, 2, 2), dilation=2)
        F.conv_transpose1d(x3, W(4, 3, 4), W(3), 2, 1)
        F.conv_transpose1d(x3, W(4, 1, 3), None, 3, 0, 2, 4)
        F.conv_transpose2d(x4, W(4, 3, 2, 2), W(3), 2)
        F.conv_transpose2d(x4, W(4, 3, 3, 3), W(3), 2, 1, 1)
        F.conv_transpose2d(x4, W(4, 3, 3, 2), W(6), (2, 1), (1, 0), (1, 0), 2)
        F.conv_transpose2d(x4, W(4, 2, 3, 3), None, 2, 1, 0, 1, 2)
        F.conv_transpose2d(x4, W(4, 2, 2, 2), None, 2, 3)
        F.conv_transpose3d(x5, W(4, 2, 2, 3, 2), W(2), 2, (0, 1, 0), (1, 0, 1))
        F.conv_transpose3d(x5, W(4, 1, 2, 2, 2), None, 2, groups=2)
        F.conv_transpose2d(x4, W(4, 2, 3, 3), None, 2, 1, (1, 0))
    """,
    "pools": """
        F.max_pool1d(x3, 2); F.max_pool1d(x3, 3, 2, 1, 2); F.max_pool1d(x3, 2, 2, ceil_mode=True)
        F.max_pool1d(m, 2); F.max_pool1d(x3, 3, return_indices=True)[1]; F.max_pool2d(x4, 2)
        F.max_pool2d(x4, 3, 2, 1); F.max_pool2d(x4, 3, 2, ceil_mode=True)
        F.max_pool2d(x4, 2, 1, 0, 2); F.max_pool2d(x4, 2, 2, 1, ceil_mode=True)
        F.max_pool2d(x3, (2, 3)); F.max_pool2d(x4, [3], [2], [1])
        F.max_pool2d(x4, 3, 2, 1, return_indices=True)[1]
        F.max_pool2d(x4, 2, return_indices=True)[0]; F.max_pool2d(x4.mul(9).int(), 2)
        F.max_pool3d(x5, 2); F.max_pool3d(x5, 3, 2, 1, ceil_mode=True)
        F.max_pool3d(x5, 2, return_indices=True)[1]; F.avg_pool1d(x3, 2); F.avg_pool1d(x3, 3, 2, 1)
        F.avg_pool1d(x3, 4, 3, 1, True, False); F.avg_pool1d(m, 2); F.avg_pool2d(x4, 2)
        F.avg_pool2d(x3, 2); F.avg_pool2d(x4, 3, 2, 1)
        F.avg_pool2d(x4, 3, 2, 1, count_include_pad=False); F.avg_pool2d(x4, 3, 2, 1, True)
        F.avg_pool2d(x4, 2, 2, 0, True); F.avg_pool2d(x4, 3, 3, 1, True, False)
        F.avg_pool2d(x4, (2, 3), divisor_override=5); F.avg_pool3d(x5, 2)
        F.avg_pool3d(x5, 3, 2, 1, True); F.avg_pool3d(x5, 3, 1, 1, count_include_pad=False)
        F.lp_pool2d(x4, 2, 2); F.adaptive_avg_pool1d(x3, 4); F.adaptive_avg_pool1d(x3, 1)
        F.adaptive_avg_pool2d(x4, 1); F.adaptive_avg_pool2d(x4, (3, 4))
        F.adaptive_avg_pool2d(x4, (9, None)); F.adaptive_avg_pool2d(x4, (7, 3))
        F.adaptive_avg_pool3d(x5, (2, 3, 4)); F.adaptive_avg_pool3d(x5, 1)
        F.adaptive_max_pool1d(x3, 4); F.adaptive_max_pool2d(x4, (3, 4))
        F.adaptive_max_pool2d(x4, 1); F.adaptive_max_pool3d(x5, 2)
        F.adaptive_max_pool2d(x4, (3, 4), return_indices=True)[1]
    """,
    "interpolation": "".join(
        f"""F.interpolate({x}, {size}, mode="{mode}"{options});"""
        for x, modes in [("x3", "linear"), ("x4", "bilinear bicubic"), ("x5", "trilinear")]
        for mode in ("nearest", "nearest-exact", "area", *modes.split())
        for options in (
            "",
            *[", align_corners=True"] * (mode in modes),
            *[", antialias=True", ", antialias=True, align_corners=True"] * mode.startswith("bi"),
        )
        for size in ("scale_factor=2", "scale_factor=1.7", "scale_factor=0.6", "size=11", "size=1")
    )
    + """
        F.interpolate(x4, scale_factor=1.1); F.interpolate(x4, scale_factor=2.1)
        F.interpolate(x3, scale_factor=1.1); F.interpolate(x3, scale_factor=2.1)
        F.interpolate(x5, scale_factor=1.1); F.interpolate(x5, scale_factor=2.1)
        F.interpolate(x4, scale_factor=1.1, mode="nearest-exact")
        F.interpolate(u8.view(1, 1, 3, 4), 5); F.interpolate(x4, scale_factor=1.1, mode="bilinear")
        F.interpolate(x4, scale_factor=1.1, mode="bicubic")
        F.interpolate(x4, scale_factor=(1.1, 2), mode="bilinear")
        F.interpolate(x3, scale_factor=1.1, mode="linear")
        F.interpolate(x4, scale_factor=1.7, mode="bilinear", recompute_scale_factor=True)
        F.interpolate(x4, scale_factor=(1.1, 2), mode="bicubic", antialias=True)
    """,
}


LACKING = {
    "tosa": r"conv2d\(x4\.double",
}
"""The programs that a back end is known not to take: see docs/backends.md."""


def expressions(family, target=None):
    parts = [part.strip() for part in PROGRAMS[family].replace("\n", ";").split(";")]
    return [part for part in parts if part and not re.search(LACKING.get(target, "^$"), part)]


class Program(torch.nn.Module):
    """Gives the value of each expression. `inputs` are those of `INPUTS` that they name."""

    def __init__(self, *expressions):
        super().__init__()
        self.code = [compile(text, text, "eval") for text in expressions]
        self.names = [name for name in INPUTS if any(name in c.co_names for c in self.code)]
        self.inputs = tuple(INPUTS[name] for name in self.names)

    def forward(self, *inputs):
        scope = {**NAMES, **dict(zip(self.names, inputs, strict=True))}
        return tuple(eval(code, scope) for code in self.code)
