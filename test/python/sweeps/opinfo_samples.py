"""Two seeded samples of each op of PyTorch's OpInfo database, and what eager makes of them."""

import copy
import random
import warnings
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from unittest.mock import patch

import numpy as np
import torch
from torch.utils import _pytree as pytree

# The import would forbid every later test of the process to set a flag of `torch.backends`.
with patch.object(torch.backends, "disable_global_flags"):
    from torch.testing._internal import common_methods_invocations as database

# The database seeds each random op anew, which would make every draw the same.
database.wrapper_set_seed = lambda op, *args, **kwargs: op(*args, **kwargs)

_DTYPES = (torch.float32, torch.int64, torch.complex64)
_SEEN, _MAX_ELEMENTS = 100, 5000
"""The choice is among an op's first samples, and passes over large ones."""

_NEED_A_GPU = ("jiterator", "torch._scaled_mm", "bmm.triton")
_UNINITIALIZED = ("empty", "new_empty")
_DRAWS = 200
_TOLERANCES = {torch.float64: 1e-7, torch.complex128: 1e-7}
_TOLERANCES |= {torch.float16: 2e-3, torch.complex32: 2e-3, torch.bfloat16: 2e-2}

OPS = {
    info.full_name: info
    for info in database.op_db
    if set(_DTYPES) & set(info.supported_dtypes("cpu"))
    and not info.full_name.startswith(_NEED_A_GPU)
}


def _tensors(tree):
    return [leaf for leaf in pytree.tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


@cache
def _samples(op):
    """One that is neither empty nor 0-d if there is such a one, and any other."""
    info = OPS[op]
    dtype = next(each for each in _DTYPES if each in info.supported_dtypes("cpu"))
    for seed in torch.manual_seed, random.seed, np.random.seed:
        seed(0)
    found = [
        ((sample.input, *sample.args), sample.kwargs)
        for sample in islice(info.sample_inputs_func(info, "cpu", dtype, False), _SEEN)
    ]
    random.Random(op).shuffle(found)

    def is_large(sample):
        return any(x.numel() > _MAX_ELEMENTS for x in _tensors(sample))

    def is_slight(sample):
        tensors = _tensors(sample)
        return any(not x.numel() for x in tensors) or all(x.numel() == 1 for x in tensors)

    found.sort(key=is_large)
    first = min(found, key=lambda sample: (is_large(sample), is_slight(sample)))
    return first, next((sample for sample in found if sample is not first), first)


@dataclass(frozen=True)
class Case:
    op: str
    number: int

    @property
    def name(self):
        return f"{self.op}-{self.number}"

    @property
    def inputs(self):
        """A fresh copy of each tensor of the sample, with its strides."""
        tensors = [x.detach() for x in _tensors(_samples(self.op)[self.number])]
        is_dense = all(x.layout is torch.strided for x in tensors)
        return copy.deepcopy(tensors) if is_dense else [x.clone() for x in tensors]

    def __call__(self, *tensors):
        """The op on its sample, with `tensors` in the place of the sample's own."""
        rest, sample = iter(tensors), _samples(self.op)[self.number]

        def swap(item):  # Unlike `tree_map`, it leaves a `torch.Size` what it is.
            if isinstance(item, torch.Tensor):
                return next(rest)
            if not _tensors(item):
                return item
            return pytree.tree_map_only(torch.Tensor, swap, item)

        args, kwargs = [swap(item) for item in sample[0]], swap(sample[1])
        return OPS[self.op].op(*args, **kwargs)

    @cached_property
    def _expected(self):
        """Eager's results: one, or many if the op draws random numbers."""
        inputs, before = self.inputs, torch.manual_seed(1).get_state()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            first = self(*inputs)
            count = 0 if torch.get_rng_state().equal(before) else _DRAWS
            return [first, *(self(*self.inputs) for _ in range(count))]

    @property
    def has_empty_result(self):
        return any(not x.numel() for x in _tensors(self._expected[0]))

    def check(self, actual):
        """Raises `AssertionError` unless `actual` is what eager gives, or might give."""
        draws = (pytree.tree_leaves(result) for result in self._expected)
        for ours, *theirs in zip(pytree.tree_leaves(actual), *draws, strict=True):
            expected = theirs[0]
            assert type(ours) is type(expected), f"a {type(ours)} for a {type(expected)}"
            if not isinstance(expected, torch.Tensor):
                assert ours == expected, f"{ours} instead of {expected}"
                continue
            kinds = [f"{x.dtype}{list(x.shape)}" for x in (ours, expected)]
            assert kinds[0] == kinds[1], " instead of ".join(kinds)
            if self.op.startswith(_UNINITIALIZED) or not expected.numel():
                continue
            if self.op.startswith("resize_"):  # What it adds is not initialized.
                kept = self.inputs[0].numel()
                ours, expected = ours.flatten()[:kept], expected.flatten()[:kept]
            if len(theirs) > 1:
                _check_draw(ours, torch.stack(theirs))
            else:
                _check_values(ours, expected)


def _check_values(ours, expected):
    """Sums that cancel are as exact as their terms, for whose size the mean stands in."""
    share = size = 0
    if expected.is_floating_point() or expected.is_complex():
        share = _TOLERANCES.get(expected.dtype, 1e-4)
        ours, expected = (
            x.to(torch.complex128 if x.is_complex() else float) for x in (ours, expected)
        )
        ordinary = expected.abs()[expected.abs() < 1e3]
        size = max(ordinary.mean().item(), 0.1) if ordinary.numel() else 0
    torch.testing.assert_close(ours, expected, rtol=share, atol=share * size / 5, equal_nan=True)


def _check_draw(ours, draws):
    """Each element is ranked among eager's draws of it. The ranks must look like a draw's."""
    draws = draws.double().reshape(len(draws), -1)

    def summary(values):
        margin = 1e-4 * values.abs() + 1e-5
        ranks = ((draws < values - margin).double() - (draws > values + margin).double()).mean(0)
        return torch.stack([ranks.mean(), ranks.abs().mean(), values.isfinite().double().mean()])

    spread, mean = torch.std_mean(torch.stack([summary(draw) for draw in draws]), 0)
    found = summary(ours.double().flatten())
    assert ((found - mean).abs() <= 5 * spread + 1e-9).all(), "it has another distribution"
