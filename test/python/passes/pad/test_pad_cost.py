"""What padding adds to a module: few fills, and no tensor that is quadratic in a bound."""

import math

import pytest
import torch
from bounded import Body
from torch.nn import functional as F

import torch_mlir_static as tms
from torch_mlir_static.ir import ops


def results(compiled):
    """The name and the number of elements of each op that gives a tensor."""
    found = ((op.name, result.type) for op in ops.walk(compiled.module) for result in op.results)
    return [(name, math.prod(type.shape)) for name, type in found if hasattr(type, "shape")]


def fills(body, shape, size):
    """How many more choices between `size` elements the padded module has than the fixed one."""
    x = torch.randn([16 if dim == "n" else dim for dim in shape])
    bounded = {"input_shapes": {0: shape}, "max_dims": {"n": 16}}
    fixed, padded = (
        results(tms.compile(Body(body), x, output_type="tosa", **options))
        for options in ({}, bounded)
    )
    return padded.count(("tosa.select", size)) - fixed.count(("tosa.select", size))


def test_one_fill_serves_several_sums_and_the_output():
    assert fills(lambda x: (x.sum(0), x.mean(0), x.relu().sum(), x), ("n", 3), 16 * 3) == 1


def test_attention_fills_its_scores_once():
    assert (
        fills(lambda x: F.scaled_dot_product_attention(x, x, x), (1, 2, "n", 3), 2 * 16 * 16) == 1
    )


def select_and_write(x):
    out, mask = x.clone(), x > 1
    out[mask] = x[mask].flip(0)
    return mask.nonzero(), x[mask], out


@pytest.mark.long
@pytest.mark.parametrize("output_type", ["tosa-1.0", "stablehlo", "linalg-on-tensors"])
def test_masks_on_a_million_elements_stay_linear(output_type):
    x = torch.randn(1000, 1000, generator=torch.Generator().manual_seed(0))
    compiled = tms.compile(Body(select_and_write), x, pad=True, output_type=output_type)
    assert max(size for _, size in results(compiled)) <= 3 * x.numel()
    torch.testing.assert_close(compiled(x), select_and_write(x))
