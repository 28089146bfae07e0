"""Expressions over tensors with two axes of length `n`, which between them meet every rule."""

import sympy
import torch
from op_modes import expressions
from op_programs import NAMES

_MATRICES = {
    **dict.fromkeys("fg", torch.float32),
    **dict.fromkeys("ij", torch.int64),
    **dict.fromkeys("pq", torch.bool),
    **{"d": torch.float64, "h": torch.float16, "i32": torch.int32},
    **{"i8": torch.int8, "u8": torch.uint8},
}
INPUTS = {
    **{name: (("n", "n"), dtype) for name, dtype in _MATRICES.items()},
    "v": (("n",), torch.float32),
    "rows": (("n",), torch.int64),
    "x3": ((2, "n", "n"), torch.float32),
    "x4": ((1, 2, "n", "n"), torch.float32),
    "x5": ((1, 2, 3, "n", "n"), torch.float32),
    "x7": ((2, 1, 2, 1, 2, "n", "n"), torch.float32),
    "wide": ((1, 64, "n", "n"), torch.float32),
    "grid": ((1, "n", "n", 2), torch.float32),
    "image": ((1, 2, "n", "n"), torch.int8),
    "boxes": (("n", 4), torch.float32),
    "s": ((), torch.float32),
    "one": ((), torch.int64),
}

FIXED = {
    "tables": """
        f.unfold(0, 16, 16).unfold(1, 16, 16); f.flatten().unfold(0, n, 8); f.diagonal(1)
        f.diagonal_scatter(v); f[K[:, None], K]; f.index_put((K[:, None], K), g); f.tril()
        f.index_put((K, K), v, True); F.max_pool2d(x4, 3, 1, return_indices=True)[1]
        F.fold(x4.view(1, 2, -1), (n + 1, n), (2, 1)); torch.arange(n * n).view(n, n) + i
        f.masked_select(EVERY_THIRD); torch.eye(n) + f; f.gather(1, i)
        f.gather(1, torch.ones_like(i))
    """,
    "arithmetic": """
        i % j; f % g; torch.fmod(f, g); i // j; f // g; i32 // i32; i / j; f / 41; i + j; i32 + i32
        i32.abs(); -i; i < 0.5; 1.5 - i; i.sqrt(); i8.sum(); i8 + i8; u8 > 3; u8 == u8; u8 * u8
        u8.float(); f.int(); torch.cat([u8, u8]); torch.where(p, i, f); i.clamp(-2, 5); i**3
        f**g; j**j; f * 0.0; i << j; i32 >> i32; i & 6; A.__or__.Scalar(i, 5); f.relu(); h.sum(1)
        torch.{logaddexp|hypot|atan2|copysign|isclose|maximum}(f, g); F.logsigmoid(f)
        f.{erfc|expm1|sinh|asinh|asin|log1p|signbit|isfinite|reciprocal|tan}(); 1 / f.sqrt()
        F.gelu(f, approximate="tanh"); F.dropout(f, 1.0); torch.rand_like(f); f.bernoulli(0.3)
        i32[:, :7].prod(); f * one.item(); f + torch.empty(n, n)
        torch.full((n, n), one.item()); torch.randn(n, n) + f; torch.linspace(0, 1, n * n) + s
        Q.quantize_per_tensor(f, 0.1, 3, 0, 255, torch.uint8)
        Q.dequantize_per_tensor(i8, 0.1, 3, -128, 127, torch.int8)
        Q.quantize_per_channel(f, v, rows, 1, 0, 255, torch.uint8)
        torch.fake_quantize_per_channel_affine(f, v, rows.int(), 0, -128, 127)
    """,
    "numbers": """
        f.select(0, one.item()); rows << i
        (lambda k: torch.arange(k, k + n))(one.item()) + i
    """,
    "unrolled": """
        torch._int_mm(u8, i8); i32 @ i32
    """,
    "reductions": """
        f.mean(1); f.var(); F.layer_norm(f, (n,)); F.group_norm(x4, 2); F.instance_norm(x4)
        p.{all|any}((0, 1)); f.cumsum(0); f.flatten().cumsum(0); f.{cumprod|logcumsumexp}(1)
        f.cummax(1)[1]; f.flatten().cummin(0)[1]; f.max(1)[1]; i32.min(1)[1]; f.argmax(); i.argmax()
        torch.cdist(boxes, boxes); torch.linalg.norm(f); A.norm.Scalar(f, 3)
        F.cross_entropy(f, rows); attend(x4, x4, x4, is_causal=True)
        torch.linalg.det(f.view(-1, 2, 2)); f.softmax(0); f[:, :0].sum(1) + v; torch.cat([f[:0], g])
        F.pad(f[:0], (0, 0, 1, 0)) + f; f.slice_scatter(g[:0], 0, 2, 2); f.trace()
        torch.fft.rfft(f.repeat(1, 2)).real; torch.fft.rfft(f, PRIME).real
        torch.stft(f.flatten(), 64, 16, window=W(64), return_complex=True).imag
    """,
    "sorting": """
        f.sort(stable=True)[1]; f.view(-1, 4).{kthvalue(2)|median(1)|topk(3)}[1]
        torch.searchsorted(v, f); torch.nonzero_static(p, size=n)
    """,
    "indexing": """
        f[rows]; f[i, j]; x4[:, i, :, j]; x3[:, K[:, None], K]; x4[0, :, K[:, None], K]; f.take(i)
        x5[:, :, C([0, 1]).view(2, 1, 1), K[:, None], K]; f.index_select(1, rows)
        f.index_select(0, one); f[:, EVERY_THIRD]; F.embedding(rows, f, sparse=True); f.roll(5, 1)
        f.roll(5); f.flip(0, 1); A.slice(f, 1, None, 3); f[::2, 1::3]; f.repeat(2, 3)
        f.repeat_interleave(2, 1); x3.triu(1); f.repeat_interleave(2)
        v.repeat_interleave(rows, output_size=n); F.one_hot(rows, n); v.diag()
        f.as_strided((n - 1, n - 1), (1, n), 1); F.pixel_unshuffle(x4, 2); f.rot90()
        F.unfold(x4, 3, padding=1); F.pad(x4, (1, 2, 3, 0), "{reflect|replicate|circular}")
        A.reflection_pad2d(x4, [1, -1, 2, 0]); F.pad(f, (-1, 2)); F.pad(d, (1, 1), value=0.1)
        F.grid_sample(x4, grid, "{bilinear|bicubic}", align_corners=False)
        F.affine_grid(f[None, :2, :3], [1, 1, n, n], False); x7.flip(2) + x7; x7.transpose(0, 4)[:1]
        torch.stack(torch.meshgrid(torch.arange(n), torch.arange(n), indexing="ij")) + i
        torch.ones(n, n).tril() * f; f.masked_fill(torch.ones(n, n, dtype=torch.bool).triu(1), 0)
    """,
    "scatters": """
        f.index_put((rows,), g, {False|True}); f.index_put((rows, rows), v); f.index_put((K, K), v)
        f.index_put((p,), s); f.masked_scatter(p, g); f.scatter(1, K[None], g)
        f.scatter_add(1, i, g); f.scatter_reduce(1, {i[:, :2]|K[None]}, g, "amax")
        f.index_add(0, rows, g); f.slice_scatter(g[:, ::2], 1, None, None, 2)
        f.select_scatter(v, 1, 3); f.index_fill(1, K, 0)
        F.fold(f[None], (1, 9 * n - 8), (1, n), stride=8); F.embedding_bag(i[:, :2], f)
        F.max_unpool2d(x4[:, :1, :8], i[None, None, :8], 2, output_size=None)
    """,
    "windows": """
        F.conv_transpose2d(x4, W(2, 1, 3, 3), None, 2, groups=2); F.conv2d(x4, W(2, 2, 3, 3))
        F.conv3d(x5, W(2, 1, 2, 2, 2), groups=2); F.conv2d(wide, W(64, 2, 1, 1), groups=32)
        F.max_pool2d(x4, 2, 1, 0, 2); F.max_pool2d(x4, 3, 2, ceil_mode=True); F.max_pool3d(x5, 2)
        F.avg_pool2d(x4, 3, 2, 1, True, {False|True}); F.avg_pool2d(x4, 3, 1, 1)
        F.avg_pool3d(x5, 2); F.{avg|max}_pool1d(x3, n // 2, 1)
        F.adaptive_{avg|max}_pool2d(x4, {7|n - 3})
        F.adaptive_max_pool2d(x4, 7, return_indices=True)[1]
        F.max_pool1d(x3.repeat(1, 1, 4), n, 1, 0, 2)
        F.avg_pool2d(x4.repeat(1, 1, 1, 4), (1, n), 1, divisor_override=2)
        F.interpolate(x4, scale_factor={2|1.7}, mode="{nearest|bilinear|bicubic}")
        F.interpolate(x4, 7, mode="bilinear", antialias=True); F.interpolate(x5, scale_factor=2)
    """,
}
"""`K` is a constant permutation of `n` places, and `EVERY_THIRD` a constant mask of as many.

`PRIME` is the first one above `2 * n`.
"""

FROM_IR = """
    A.rsub.Scalar(i, 1.5); A.dropout(f, 1.0, True); A.embedding(f, rows, -1, False, True)
    A.index_select(f, 0, one); A.threshold_backward(f, i, 0.5); A.std.dim(f, [1]); A.elu(f)
    A.logsumexp(f, [1]); A.linalg_vector_norm(s) + f
    A.scatter.reduce(f, 1, i[:, :1], g, reduce="add")
    A.topk(boxes, 2, 1, True, False)[0]
    A.max_unpool2d(x4[:, :1, :1, :2], i[None, None, :1, :2], [n, n]); A.empty([n, n]) + f
    A.scatter.src(f, -1, i[:, :1], g)
    A.native_dropout(f, 1.0, True)[0]; A.gelu(f, approximate="tanh")
"""
"""Ops that a decomposition of PyTorch's hides from their rules."""

LEVEL = """
    F.conv2d(x4.double(), W(2, 2, 3, 3).double())
    F.conv1d(f.view(1, 1, -1), W(1, 1, 2), None, 9000)
    (lambda y: {y.flip(2) + y|y.transpose(0, 4)[:1]|y.sum(2)})(f.view(*[2] * 6, -1)).flatten()
    f.int() << i32; i32.long() < 2**40; i // j; i + j; f.gather(1, i)
"""
"""For the limits of TOSA 1.0."""

QUANTIZED = """
    y.relu(); y.sigmoid() * y; y.flatten(2); y.permute(0, 2, 3, 1); y[:, :1].expand(1, 3, n, n)
    y[:, :, 1:]; y.flip(3); y[:, :, K]; y[:, :, K[:, None], K]; torch.cat([y, y], 1)
    F.pad(y, (1, 1)); F.{max|avg}_pool2d(y, 3, 1, 1); y @ y; y.mean(3); y.amax(2); y.softmax(3)
    F.conv2d(y, DQ(torch.ones(2, 2, 3, 3, dtype=torch.int8)))
    F.embedding(K, y[0, 0]); F.interpolate(y, scale_factor=2, mode="{nearest|bilinear}")
"""
"""Between a dequantize, which gives `y`, and a quantize."""

PADDED = {
    "elements": """
        f.exp() * f.size(0); f.clone(); f.long(); torch.where(p, f, g); f.clamp(0, 1); f.tril()
        A.native_dropout(f, 0.5, True)[0]
        A.copy(f, v); F.prelu(x4, W(1)); f.new_ones(f.shape); torch.rand(f.shape)
        torch.eye(f.size(0)); torch.arange(f.numel())
        torch.scalar_tensor(f.size(0)); f * one.item(); f.view(-1); f.view_as(g); x3.flatten(1)
        x4.unflatten(1, (1, 2)); f.unsqueeze(0); x4.squeeze(0); f.permute(1, 0); f.t()
        x3.movedim(0, 2); v.expand(f.shape); f.repeat(2, 2); f.repeat_interleave(2, 1)
        f.unfold(1, 2, 1); f.diagonal(); F.pixel_shuffle(wide, 2); f[:, 1:]; f.narrow(0, 1, 1)
        f[-1]; f.slice_scatter(g[1:], 0, 1); f.select_scatter(v, 1, -1); torch.cat([f, g], 1)
        torch.stack([f, g]); f.flip(1); f.roll(1, 1); x3.split(1)[1]
        A.unflatten.int(f.flatten(), 0, f.shape); F.glu(x3, 0); F.pad(f, (1, 2))
        A.reflection_pad2d(x4, [1, 1, 1, 1])
    """,
    "layers": """
        f.{sum|mean|var}(); f.{sum|amax|logsumexp|softmax|cumsum}(1); torch.linalg.vector_norm(f)
        F.layer_norm(boxes, (4,)); F.rms_norm(boxes, (4,)); F.group_norm(x4, 2); F.instance_norm(x4)
        f @ g; F.linear(f, g); torch.einsum("ij,kj->ik", f, g)
        attend(*[boxes[None, None]] * 3, is_causal=True); A._cdist_forward(boxes, boxes, 2.0, None)
        A.linalg_det(x3.permute(1, 2, 0)[..., :1, None])
        A.convolution(x4, W(2, 2, 3, 3), None, [2, 2], [1, 1], [1, 1], False, [0, 0], 1)
        F.{max|avg}_pool2d(x4, 3, 1, 1); F.max_pool2d(x4, 3, 1, 1, return_indices=True)[1]
        F.adaptive_avg_pool2d(x4, 7)
        A.col2im(x4.flatten(2), f.shape, [1, 1], [1, 1], [0, 0], [1, 1])
        F.interpolate(x4, scale_factor=2.0, mode="{nearest|bilinear}")
        F.interpolate(x4, 7, mode="bilinear", antialias=True); A.grid_sampler(x4, grid, 0, 0, False)
        F.cross_entropy(f, rows); A.nll_loss_forward(f, rows, None, 1, -100)[0]
    """,
    "indices": """
        boxes.{sort(0)|topk(1)|kthvalue(1)|median(1)}[1]; f[rows]; F.embedding(rows, f)
        f.index_select(1, rows); f.take(i); f.gather(1, i); f.index_put((rows,), g)
        f.index_add(0, rows, g); f.masked_scatter(p, g); f.scatter(1, i[:, :1], g)
        torch.searchsorted(v, f); torch.bucketize(f, v); torch.nonzero_static(p, size=9)
    """,
    "selections": """
        p.nonzero(); f.masked_select(p); rows.clamp(0, 9).bincount()
        A.repeat_interleave.Tensor(rows.clamp(0, 2)); f.repeat_interleave(rows.clamp(0, 2), 0)
        A.embedding_bag.padding_idx(f, rows, rows, False, 0, False, None, False, None)[0]
        rows.unique(); i.unique_consecutive()
    """,
}


def texts(lines):
    return [text for line in lines.strip().splitlines() for text in expressions(line)]


def _dequantized(codes):
    return NAMES["Q"].dequantize_per_tensor(codes, 0.1, 0, -128, 127, torch.int8)


def quantized(text):
    return f"Q.quantize_per_tensor((lambda y: {text})(DQ(image)), 0.2, 1, -128, 127, torch.int8)"


class Program(torch.nn.Module):
    """Gives the value of each expression. `shapes` are those of `inputs`, with `n` as a name."""

    def __init__(self, texts, n):
        super().__init__()
        self.code = [compile(text, text, "eval") for text in texts]
        self.names = [name for name in INPUTS if any(name in c.co_names for c in self.code)]
        self.shapes = {place: INPUTS[name][0] for place, name in enumerate(self.names)}
        self.inputs = tuple(
            torch.zeros([n if size == "n" else size for size in shape], dtype=dtype)
            for shape, dtype in map(INPUTS.get, self.names)
        )
        self.n, self.order = n, torch.randperm(n, generator=torch.Generator().manual_seed(0))
        self.mask = self.order % 3 == 0

    def forward(self, *inputs):
        scope = {
            **NAMES,
            "n": self.n,
            "K": self.order,
            "EVERY_THIRD": self.mask,
            "DQ": _dequantized,
            "PRIME": sympy.nextprime(2 * self.n),
        }
        scope |= zip(self.names, inputs, strict=True)
        return tuple(eval(code, scope) for code in self.code)
