"""Seeded random programs over the families of ops that padding has rules for."""

import random

import torch
from bounded import Body, Case
from torch.nn import functional as F

MAX_ELEMENTS = 4000


def along(step):
    """A step on the last dim of a tensor of rank 3, for any dim."""
    return lambda x, y, d, k: step(x.movedim(d, -1), k).movedim(-1, d)


def convolved(x, k):
    weight = torch.linspace(-1, 0.7, k + 1).view(1, 1, -1)
    return F.conv1d(x.flatten(0, 1)[:, None], weight, None, k, k).unflatten(0, x.shape[:2])[:, :, 0]


def spread(x, k):
    weight = torch.linspace(-1, 0.7, 3).view(1, 1, -1)
    rows = F.conv_transpose1d(x.flatten(0, 1)[:, None], weight, None, k, 1)
    return rows.unflatten(0, x.shape[:2])[:, :, 0]


def overwritten(x, y, d, k):
    x = x.clone()
    x.movedim(d, 0)[k - 1 :: 2] = 0.5
    return x


def rewritten(x, y, d, k):
    x, mask = x.clone(), x > 0.137
    x[mask] = x[mask].cumsum(0).sin()
    return x


def selected(x, y, d, k):
    rows = x.movedim(d, 0)
    kept = rows[rows.sum((1, 2)) > 0.137]
    return x + (
        kept.flip(0).cumsum(0).sum(0) if k > 1 else kept.softmax(0).square().sum(0)
    ).unsqueeze(d)


STEPS = {
    "tanh": lambda x, y, d, k: x.tanh() + k,
    "relu": lambda x, y, d, k: x.relu(),
    "add": lambda x, y, d, k: x + y,
    "where": lambda x, y, d, k: torch.where(x > 0.137, y, x),
    "transpose": lambda x, y, d, k: x.transpose(d, k - 1),
    "sum": lambda x, y, d, k: x.sum(d, keepdim=True),
    "center": lambda x, y, d, k: x - x.mean((d, (d + 1) % 3)[:k], keepdim=True),
    "variance": lambda x, y, d, k: x + x.var(d, correction=0, keepdim=True),
    "amax": lambda x, y, d, k: x - x.amax(d, keepdim=True),
    "softmax": lambda x, y, d, k: x.softmax(d),
    "cumsum": lambda x, y, d, k: x.cumsum(d),
    "sort": lambda x, y, d, k: x.sort(d, k > 1).values,
    "topk": lambda x, y, d, k: x.topk(1, d, k > 1).values,
    "matmul": lambda x, y, d, k: (x @ y.mT).tanh(),
    "mix": lambda x, y, d, k: (x @ x.mT).softmax(-1) @ x,
    "cat": lambda x, y, d, k: torch.cat([x, y], d),
    "flip": lambda x, y, d, k: x.flip(d),
    "roll": lambda x, y, d, k: x.roll(k, d),
    "tril": lambda x, y, d, k: x.tril(k - 2),
    "merge": lambda x, y, d, k: x.flatten(d % 2, d % 2 + 1).unsqueeze(k - 1),
    "reshape": lambda x, y, d, k: x.reshape(x.shape[::-1]),
    "repeat": lambda x, y, d, k: x.repeat([2 if n == d else 1 for n in range(3)]),
    "interleave": lambda x, y, d, k: x.repeat_interleave(2, d),
    "scale": lambda x, y, d, k: x / x.size(d),
    "positions": along(lambda x, k: x + torch.arange(x.size(-1)) / 8),
    "tail": along(lambda x, k: x[..., -k - 1 :]),
    "head": along(lambda x, k: x[..., : k + 1]),
    "stride": along(lambda x, k: x[..., :: k + 1]),
    "last": along(lambda x, k: x[..., -1, None] * x),
    "pad": along(lambda x, k: F.pad(x, (k - 1, 2), value=k - 1)),
    "replicate": along(lambda x, k: F.pad(x, (k, 1), "replicate")),
    "max_pool": along(lambda x, k: F.max_pool1d(x, 3, k, 1, ceil_mode=k > 1)),
    "avg_pool": along(lambda x, k: F.avg_pool1d(x, 3, k, 1, k > 1, k < 3)),
    "adaptive": along(lambda x, k: F.adaptive_avg_pool1d(x, k)),
    "resize": along(lambda x, k: F.interpolate(x, scale_factor=k, mode="linear")),
    "layer_norm": along(lambda x, k: F.layer_norm(x, x.shape[-1:], eps=0.1)),
    "conv": along(convolved),
    "transposed_conv": along(spread),
    "gather": lambda x, y, d, k: x.gather(d, (x.abs() * 7.31 + 0.137).long() % x.size(d)),
    "overwrite": overwritten,
    "rewrite": rewritten,
    "select": selected,
}
"""Each takes two tensors of rank 3, a dim, and a number from 1 to 3."""


def program(seed, length=6):
    """A case, and the text of its steps. Each runs in PyTorch at the least and largest sizes."""
    rng = random.Random(seed)
    shape = rng.sample(["n", rng.choice(["m", 2, 3]), rng.choice([1, 2, 4])], 3)
    other = [rng.choice([dim, dim, "m"]) for dim in shape]
    bounds = {name: rng.randint(3, 10) for name in ("m", "n") if name in shape + other}
    steps = []

    def run(*values):
        values = list(values)
        for name, first, second, dim, k in steps:
            values.append(STEPS[name](values[first], values[second], dim, k))
        return tuple(values[2:])

    case = Case(lambda: Body(run), {0: tuple(shape), 1: tuple(other)}, bounds)
    corners = [{"m": m, "n": n} for m in (1, 2, bounds.get("m", 1)) for n in (1, 3, bounds["n"])]
    while len(steps) < length:
        count = len(steps) + 2
        first = count - 1 if rng.random() < 0.7 else rng.randrange(count)
        name = rng.choice(list(STEPS))
        steps.append((name, first, rng.randrange(count), rng.randrange(3), rng.randint(1, 3)))
        if not all(_runs(run, case.sample(sizes)) for sizes in corners):
            steps.pop()
    return case, f"{case.shapes} {bounds}: {steps}"


def _runs(run, args):
    try:
        return run(*args)[-1].numel() <= MAX_ELEMENTS
    except RuntimeError:
        return False
