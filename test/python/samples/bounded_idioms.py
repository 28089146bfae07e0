"""What people write with sizes that vary: short expressions, in families that share inputs."""

import math
from dataclasses import dataclass, replace

import torch
from bounded import Body, Case
from torch import nn
from torch.nn import functional as F


@dataclass(frozen=True)
class Family:
    inputs: Case
    """Its `make` is not used."""
    idioms: dict
    """Functions of the inputs, or pairs of such a function and what makes its first argument."""

    def case(self, *names):
        """One program that returns the results of these idioms, or of all."""

        def make():
            idioms = (self.idioms[name] for name in names or self.idioms)
            parts = [Body(f[0], f[1]()) if isinstance(f, tuple) else Body(f) for f in idioms]
            return Together(parts)

        return replace(self.inputs, make=make)


class Together(nn.Module):
    def __init__(self, parts):
        super().__init__()
        self.parts = nn.ModuleList(parts)

    def forward(self, *args):
        results = [part(*args) for part in self.parts]
        return tuple(x for r in results for x in (r if isinstance(r, tuple | list) else [r]))


def layer(make):
    return (lambda module, x: module(x)), make


def written(x, index, value):
    x = x.clone()
    x[index] = value
    return x


def causal(x):
    n = x.size(1)
    scores = (x @ x.mT / math.sqrt(6)).masked_fill(torch.ones(n, n).triu(1).bool(), -math.inf)
    return scores.softmax(-1) @ x


def rotary(x):
    angles = torch.outer(torch.arange(x.size(1)).float(), torch.tensor([1, 0.1, 0.01]))
    first, second = x.chunk(2, -1)
    return torch.cat([first * angles.cos() - second * angles.sin(), second * angles.cos()], -1)


def relative_shift(x):
    n = x.size(1)
    return F.pad(x @ x.mT, (1, 0)).view(2, n + 1, n)[:, 1:]


def in_blocks(x):
    return F.pad(x, (0, 0, 0, -x.size(1) % 4)).view(2, -1, 4, 6).mean(2)


def counted_rows(x):
    count = (x[:, 0] > 0).sum().item()
    torch._check(count >= 0)
    torch._check(count <= x.size(0))
    return x[:count] * 2, torch.arange(count), torch.ones(count, 2)


def best_of_those_above(x):
    scores = x[x > 0.8]
    return scores.topk(torch.sym_min(4, scores.size(0)))


def segment_means(x):
    groups, owner, counts = x.argmax(1).unique(return_inverse=True, return_counts=True)
    return x.new_zeros(groups.size(0), 5).index_add(0, owner, x) / counts[:, None]


def detections(x):
    scores, labels = x.sigmoid().max(1)
    boxes, scores, labels = (part[scores > 0.7] for part in (x[:, :4], scores, labels))
    best = scores.argsort(descending=True)[:5]
    return boxes[best], scores[best], labels[best]


def neighbours(x):
    source, target = ((x[:, None] - x).abs().sum(-1) < 4).nonzero().T
    return torch.zeros_like(x).index_add(0, target, x[source])


def lengths_to_mask(x, ids):
    lengths = ids.sum(1) % x.size(1) + 1
    mask = torch.arange(x.size(1)) < lengths[:, None]
    return (x * mask[..., None]).sum(1) / lengths[:, None], x[torch.arange(2), lengths - 1]


SEQUENCE = Case(Body, {0: (2, "n", 6)}, {"n": 11})
SIGNAL = Case(Body, {0: (2, 4, "n")}, {"n": 19}, 5)
IMAGE = Case(Body, {0: (1, 4, "h", "w")}, {"h": 11, "w": 9}, 4)
PAIR = Case(Body, {0: ("m", 4), 1: ("n", 4)}, {"m": 5, "n": 7})
TOKENS = Case(Body, {0: (2, "n", 6), 1: (2, "n")}, {"n": 9}, integers={1: range(6)})
BATCH = Case(Body, {0: ("b", 4, 6, 6)}, {"b": 3})
FIXED = Case(Body, {0: (12, 5)})
ROWS = Case(Body, {0: ("n", 5)}, {"n": 9})

FAMILIES = {
    "reductions": Family(
        SEQUENCE,
        {
            "sums": lambda x: (x.sum(), x.prod(1), x.mean((0, 1)), x.nansum(1), x.nanmean(1)),
            "extremes": lambda x: (*x.max(1), x.min(), x.argmin(1), x.argmax(), *x.aminmax(dim=1)),
            "truths": lambda x: ((x > 1).any(1), (x > -1).all(1), (x > 0).count_nonzero(1)),
            "moments": lambda x: (x.std(), *torch.var_mean(x, 1, correction=0), x.std((1, 2))),
            "norms": lambda x: (x.norm(dim=1), F.normalize(x, p=1, dim=1), torch.linalg.norm(x)),
            "softmaxes": lambda x: (x.log_softmax(1), x.logsumexp(1), F.softmin(x, 1)),
            "scans": lambda x: (x.cumprod(1), *x.cummax(1), x.logcumsumexp(1)),
            "cosine": lambda x: F.cosine_similarity(x, x.exp(), 1),
            "losses": lambda x: (F.mse_loss(x, x.tanh()), F.smooth_l1_loss(x, -x)),
            "entropies": lambda x: (
                F.binary_cross_entropy_with_logits(x, x.sigmoid()),
                F.kl_div(x.log_softmax(-1), x.sigmoid(), reduction="sum"),
                F.l1_loss(x, x * x),
            ),
        },
    ),
    "order": Family(
        SEQUENCE,
        {
            "sort": lambda x: (*x.sort(1, descending=True), x.argsort(1), x.sort(-1).values),
            "median": lambda x: (x.median(), *x.median(1), *x.kthvalue(1, 1)),
            "top_half": lambda x: x.topk((x.size(1) + 1) // 2, 1, largest=False),
            "quantile": lambda x: x.quantile(0.3, dim=1),
            "search": lambda x: torch.searchsorted(x[0, :, 0].sort().values, x[1]),
            "buckets": lambda x: torch.bucketize(x, torch.tensor([-1.0, 0.0, 1.0])),
            "histogram": lambda x: x.histc(4, -2, 2),
        },
    ),
    "slices": Family(
        SEQUENCE,
        {
            "ends": lambda x: (x[:, -3:], x[:, :4], x[:, 1:], x[:, :-1], x[:, 0], x[:, 1::2]),
            "halves": lambda x: (x[:, : x.size(1) // 2], x[:, x.size(1) // 2 :]),
            "middle": lambda x: x[:, x.size(1) // 2],
            "difference": lambda x: (x.diff(dim=1), torch.trapezoid(x, dim=1)),
            "roll": lambda x: (x.roll(2, 1), x.roll(-1), x.flip(0, 1), x.rot90(1, (1, 2))),
            "cat": lambda x: torch.cat([x.mean(1, True), x, x[:, :1], x], 1),
            "stack": lambda x: torch.stack([x, -x], 2).flatten(1, 2),
            "writes": lambda x: written(written(x, (slice(None), -1), 7), (0, slice(1, None)), 3),
            "strided_write": lambda x: written(x, (slice(None), slice(0, None, 2)), x[:, ::2] * 2),
            "splits": lambda x: (*x.split([2, 4], -1), *x.unbind(0), F.glu(x)),
        },
    ),
    "views": Family(
        SEQUENCE,
        {
            "merge": lambda x: (x.reshape(-1, 6), x.reshape(-1), x.reshape(2, 6, -1)),
            "heads": lambda x: x.view(2, -1, 2, 3).transpose(1, 2).reshape(4, -1, 3).sum(1),
            "repeat": lambda x: (x.repeat(1, 2, 1), x.repeat_interleave(2, 1), x.tile(2)),
            "expand": lambda x: x[:, :1].expand(-1, x.size(1), -1) + x.sum(1, True).expand_as(x),
            "square": lambda x: (x @ x.mT).flatten(1).softmax(1),
            "diagonals": lambda x: ((x @ x.mT).diagonal(0, 1, 2), x[0].trace(), x[0, :, 0].diag()),
            "triangles": lambda x: ((x @ x.mT).tril(-1), x.triu(1), x.mT.diag_embed()),
            "relative_shift": relative_shift,
            "blocks": in_blocks,
            "fixed_length": lambda x: F.pad(x, (0, 0, 0, 16 - x.size(1))),
        },
    ),
    "sizes": Family(
        SEQUENCE,
        {
            "scaled": lambda x: (x / x.size(1), x * x.size(1) ** -0.5, x.sum() / x.numel()),
            "root": lambda x: x / math.sqrt(x.size(1)),
            "shares": lambda x: (
                x[:, : math.ceil(x.size(1) / 3)],
                x[:, : torch.sym_int(x.size(1) * 0.7)],
            ),
            "ranges": lambda x: (torch.arange(x.size(1), 0, -2), torch.arange(0.5, x.size(1))),
            "filled": lambda x: (torch.full((x.size(1),), x.size(1)), torch.eye(x.size(1))),
            "as_tensor": lambda x: x + torch.tensor(x.size(1)).float().log(),
            "grid": lambda x: torch.meshgrid(x[0, :, 0], x[1, :, 1], indexing="ij"),
            "window": lambda x: x * torch.hann_window(x.size(1))[:, None],
            "table": lambda x: x + torch.arange(120.0).view(20, 6)[: x.size(1)],
            "branch": lambda x: x.sum(1) if x.size(1) > 4 else x.amax(1),
            "casts": lambda x: ((x * 3).long() % 3, 7 // ((x * 3).int().abs() + 1), x.half()),
        },
    ),
    "attention": Family(
        SEQUENCE,
        {
            "causal": causal,
            "fused_causal": lambda x: F.scaled_dot_product_attention(
                *[x[:, None]] * 3, is_causal=True
            ),
            "rotary": rotary,
            "einsum": lambda x: torch.einsum("bnd,bne->bde", x, x.exp()),
            "distances": lambda x: (torch.cdist(x, x + 1), torch.cdist(x.mT, x.mT + 1, p=1)),
            "encoder": layer(lambda: nn.TransformerEncoderLayer(6, 2, 8, batch_first=True)),
            "heads": (lambda m, x: m(x, x, x), lambda: nn.MultiheadAttention(6, 2)),
        },
    ),
    "recurrent": Family(
        replace(SEQUENCE, bounds={"n": 4}),
        {
            "gru": layer(lambda: nn.GRU(6, 3, batch_first=True)),
            "rnn": layer(lambda: nn.RNN(6, 3, 2, batch_first=True, bidirectional=True)),
            "lstm_state": (lambda m, x: m(x)[1], lambda: nn.LSTM(6, 3)),
        },
    ),
    "signals": Family(
        SIGNAL,
        {
            "strided": layer(lambda: nn.Conv1d(4, 2, 3, 2, 1)),
            "same": layer(lambda: nn.Conv1d(4, 4, 4, padding="same", dilation=2, groups=2)),
            "circular": layer(lambda: nn.Conv1d(4, 2, 3, padding=1, padding_mode="circular")),
            "transposed": layer(lambda: nn.ConvTranspose1d(4, 2, 4, 2, 1, output_padding=1)),
            "average": lambda x: (F.avg_pool1d(x, 3, 2, 1, True, False), F.avg_pool1d(x, 2)),
            "adaptive": lambda x: (F.adaptive_avg_pool1d(x, 3), F.adaptive_max_pool1d(x, 1)),
            "pads": lambda x: (F.pad(x, (1, 3), "replicate"), F.pad(x, (-1, 2), value=5)),
            "correlation": lambda x: F.conv1d(x, x[..., 2:], stride=2, padding=1),
            "rms_norm": lambda x: F.rms_norm(x, x.shape[1:]),
            "frames": lambda x: x.unfold(2, 4, 2),
            "norms": lambda x: (
                F.instance_norm(x),
                F.group_norm(x, 2),
                F.layer_norm(x, x.shape[1:]),
            ),
            "nearest": lambda x: (F.interpolate(x, scale_factor=2), F.interpolate(x, size=7)),
            "linear": lambda x: F.interpolate(x, scale_factor=1.5, mode="linear"),
        },
    ),
    "images": Family(
        IMAGE,
        {
            "conv": layer(lambda: nn.Sequential(nn.Conv2d(4, 4, 3, 2, 1), nn.BatchNorm2d(4))),
            "transposed": layer(lambda: nn.ConvTranspose2d(4, 2, 3, 2, 1)),
            "pools": lambda x: (*F.max_pool2d(x, 3, 2, 1, return_indices=True), F.avg_pool2d(x, 2)),
            "adaptive": lambda x: (F.adaptive_avg_pool2d(x, (2, 3)), F.adaptive_max_pool2d(x, 2)),
            "bilinear": lambda x: F.interpolate(x, size=(5, 6), mode="bilinear"),
            "back_up": lambda x: x + F.interpolate(F.max_pool2d(x, 2), size=x.shape[2:]),
            "bicubic": lambda x: F.interpolate(
                x, scale_factor=2, mode="bicubic", align_corners=True
            ),
            "tokens": lambda x: x.flatten(2).mT.softmax(1).mT.reshape(x.shape),
            "shuffle": lambda x: (F.pixel_shuffle(x, 2), F.pad(x, (1, 2, 2, 1), "reflect")),
            "patches": lambda x: F.unfold(x, 3, padding=1, stride=2),
            "overlap_add": lambda x: F.fold(
                F.unfold(x, (2, 3), 1, 1, 2), x.shape[2:], (2, 3), 1, 1, 2
            ),
            "sampled": lambda x: F.grid_sample(
                x, x[:, :2].permute(0, 2, 3, 1), align_corners=False
            ),
            "antialiased": lambda x: (
                F.interpolate(x, size=(3, 6), mode="bilinear", antialias=True),
                F.interpolate(x, size=(5, 4), mode="bicubic", antialias=True),
            ),
            "local_norm": lambda x: (F.local_response_norm(x, 2), F.lp_pool2d(x, 2, 2)),
        },
    ),
    "batches": Family(
        BATCH,
        {
            "network": layer(
                lambda: nn.Sequential(
                    nn.Conv2d(4, 2, 3),
                    nn.PReLU(2),
                    nn.GroupNorm(1, 2),
                    nn.Flatten(),
                    nn.Linear(32, 3),
                )
            ),
            "statistics": lambda x: F.batch_norm(x, None, None, training=True),
            "resized": lambda x: F.interpolate(x, scale_factor=2, mode="bilinear"),
            "folded": lambda x: F.fold(F.unfold(x, 2), 6, 2),
            "channels": lambda x: (F.channel_shuffle(x, 2), F.pixel_unshuffle(x, 2)),
            "determinant": lambda x: torch.linalg.det(x[:, 0, :2, :2]),
            "cross": lambda x: torch.linalg.cross(x[..., :3], x[..., 3:]),
            "activations": lambda x: F.mish(x) + F.hardswish(x) + F.elu(x) + F.logsigmoid(x),
        },
    ),
    "pairs": Family(
        PAIR,
        {
            "cross_attention": lambda a, b: (a @ b.T).softmax(-1) @ b,
            "nearest": lambda a, b: (a[:, None] - b).square().sum(-1).min(1),
            "merged": lambda a, b: (a[:, None] * b).reshape(-1, 4).cumsum(0),
            "split_again": lambda a, b: torch.cat([a, b]).flip(0).split([len(a), len(b)]),
            "shorter": lambda a, b: a[: len(b)].sum(0) + b[-len(a) :].sum(0),
            "members": lambda a, b: torch.isin(a.round(), b[:, 0].round()),
            "batched": lambda a, b: nn.utils.rnn.pad_sequence([a, b]),
            "resized": lambda a, b: F.interpolate(a.T[None], size=len(b), mode="linear"),
        },
    ),
    "tokens": Family(
        TOKENS,
        {
            "embedding": (lambda m, x, ids: m(ids) + x, lambda: nn.Embedding(6, 6)),
            "bag": (lambda m, x, ids: m(ids), lambda: nn.EmbeddingBag(6, 3)),
            "largest_in_bag": (
                lambda m, x, ids: m(ids),
                lambda: nn.EmbeddingBag(6, 3, mode="max", padding_idx=1),
            ),
            "extreme_ids": lambda x, ids: (
                ids.amax(1),
                ids.amin(),
                ids.sort().values,
                ids.argmin(1),
            ),
            "gather": lambda x, ids: (x.gather(2, ids[..., None]), F.one_hot(ids, 6)),
            "loss": lambda x, ids: F.cross_entropy(x.flatten(0, 1), ids.flatten(), ignore_index=0),
            "loss_by_place": lambda x, ids: F.cross_entropy(x.mT, ids, reduction="none"),
            "smooth_loss": lambda x, ids: (
                F.cross_entropy(x[0], ids[0], torch.arange(1.0, 7), label_smoothing=0.1),
                F.cross_entropy(x[..., 0], x[..., 1].softmax(1), label_smoothing=0.2),
                F.nll_loss(x[0], ids[0], reduction="sum"),
            ),
            "scatter": lambda x, ids: x.new_zeros(2, 6).scatter_add(1, ids, x[..., 0]),
            "scatter_max": lambda x, ids: x[:, 0].scatter_reduce(1, ids, x[..., 0], "amax"),
            "scatter_mean": lambda x, ids: x[:, 0].scatter_reduce(1, ids, x[..., 0], "mean"),
            "counts": lambda x, ids: ids.flatten().clamp(0, 5).bincount(minlength=3),
            "positions": lambda x, ids: (ids != 0).cumsum(1) * (ids != 0),
            "lengths": lengths_to_mask,
            "at_last_token": lambda x, ids: x[torch.arange(2), ids.argmax(-1)],
            "without_blanks": lambda x, ids: (x[ids != 0], ids[ids > 2], ids.unique()),
            "repeats": lambda x, ids: x[0].repeat_interleave(ids[0].clamp(0, 2), 0),
        },
    ),
    "selections": Family(
        FIXED,
        {
            "where": lambda x: (*torch.where(x > 1), x.argwhere(), x.masked_select(x < 0)),
            "columns": lambda x: x[:, x[0] > 0].softmax(1),
            "twice": lambda x: x[x[:, 0] > 0][:, x[1] > 0].sum(0),
            "sorted": lambda x: (x[x > 0].sort().values, x[x > 0].cumsum(0), x[x > -1].std()),
            "count": counted_rows,
            "best": best_of_those_above,
            "first_few": lambda x: (x[x > 1][:3], x[x > 0][-2:]),
            "joined": lambda x: torch.cat([x[x > 1], x[x < -1]]),
            "segments": segment_means,
            "unique_rows": lambda x: (x[:, :2] > 0).long().unique(dim=0),
            "runs": lambda x: x.argmax(1).unique_consecutive(return_counts=True),
            "classes": lambda x: x.argmax(1).bincount(),
            "from_best": lambda x: x[x[:, 0].argmax() :],
        },
    ),
    "after_selections": Family(
        FIXED,
        {
            "detections": detections,
            "neighbours": neighbours,
            "attention": lambda x: F.scaled_dot_product_attention(
                x[None], *[x[None, x[:, 0] > 0]] * 2
            ),
            "conv": lambda x: F.conv1d(F.pad(x[x > 0], (2, 2))[None], torch.ones(1, 1, 3)),
            "statistics": lambda x: (
                x[x > 0].median(),
                x[x > 0].mean(),
                x[x[:, 0] > 0].T.flatten(),
            ),
        },
    ),
    "selected_rows": Family(
        ROWS,
        {
            "nonzero": lambda x: ((x > 0).nonzero(), x[x > 0], x[x[:, 0] > 0].mean(0)),
            "fixed_count": lambda x: torch.nonzero_static(x > 1, size=8),
            "write": lambda x: written(x, x < 0, x[x < 0].exp()),
            "write_rows": lambda x: written(x, x[:, 0] > 0, x[x[:, 0] > 0].flip(0)),
            "write_number": lambda x: written(x, x > 1, 1.0),
            "scatter": lambda x: x.masked_scatter(x > 0, x.flip(0)),
            "permuted": lambda x: written(x, x[:, 0].argsort(), x),
            "index_ops": lambda x: x.index_fill(0, x.argmax(0), 9).index_select(0, x.argmin(0)),
            "take": lambda x: (x.take(x.argmax()), x.take_along_dim(x.argsort(0), 0)),
            "cond": lambda x: torch.cond(x.sum() > 0, lambda y: y.cumsum(0), torch.exp, [x]),
        },
    ),
}
