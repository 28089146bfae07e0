"""Special functions, at tiny, huge and infinite operands too."""

import math

import pytest
import torch
from torch import special

import torch_mlir_static as tms

SIZES = [0, 1e-20, 1e-4, 0.2, 0.6, 0.999, 1, 1.7, 2.1, 4.7, 5.2, 9.3, 30.25, 80.5, 1e4]
ENDS = [1e30, math.inf, -math.inf, math.nan]
ORDERS = "i{}e i{} modified_bessel_k{} scaled_modified_bessel_k{}"
SMOOTH = {
    **{name: getattr(special, name) for n in "01" for name in ORDERS.replace("{}", n).split()},
    **{name: getattr(special, name) for name in ("erfinv", "ndtri", "erfcx", "log_ndtr")},
    "zeta": lambda x: special.zeta(x[:, None].clamp(max=10), x.new_tensor([0.3, 2, 40])),
    "trigamma": lambda x: special.polygamma(1, torch.where(x == x.floor(), x.abs(), x)),
    "tetragamma": lambda x: special.polygamma(2, x[:-4].clamp(min=-5.2)),
    "lgamma": lambda x: torch.stack([x, x + 1, x + 2]).lgamma(),
    **{
        f"chebyshev {kind}": lambda x, kind=kind: getattr(special, f"chebyshev_polynomial_{kind}")(
            x[:-4, None], x.new_tensor([0, 1, 3])
        )
        for kind in "tuvw"
    },
    "frexp": lambda x: torch.stack(x.frexp()),
    "nextafter": lambda x: (x.nextafter(x[:, None]) - x)[:, 1:],
}
WAVES = {name: getattr(special, f"bessel_{name}") for name in ("j0", "j1", "y0", "y1")}


@pytest.mark.long
@pytest.mark.parametrize(
    ("target", "dtype"),
    [("tosa", torch.float32), ("stablehlo", torch.float32), ("linalg-on-tensors", torch.float64)],
)
def test_they_agree_with_eager(target, dtype):
    x = torch.tensor([*SIZES, *(-size for size in SIZES[1:]), *ENDS], dtype=dtype)
    functions = SMOOTH | WAVES

    def model(x):
        return [f(x[:-4] if name in WAVES else x) for name, f in functions.items()]

    found, wrong = tms.compile(model, (x,), output_type=target)(x), {}
    for name, actual, expected in zip(functions, found, model(x), strict=True):
        # Near a root only the distance can be small, and eager's own waves have six digits.
        share = 3e-5 if dtype is torch.float32 else 1e-8
        floor = 2e-6 if name in WAVES else 1e-37
        is_right = torch.isclose(actual, expected, share, floor, equal_nan=True)
        if not is_right.all():
            wrong[name] = (
                (~is_right).nonzero()[:4].tolist(),
                actual[~is_right][:4].tolist(),
                expected[~is_right][:4].tolist(),
            )
    assert not wrong


@pytest.mark.long
@pytest.mark.parametrize("target", ["tosa", "stablehlo", "linalg-on-tensors"])
def test_the_slowest_greatest_common_divisor(target):
    """Pell's numbers take the most steps."""
    pell = [1, 2]
    while pell[-1] * 2 + pell[-2] < 2**63:
        pell.append(pell[-1] * 2 + pell[-2])
    a, b = torch.tensor([[pell[-2], 0, -12, 0, 2**62], [pell[-1], 5, 18, 0, 3 * 2**40]])
    assert tms.compile(torch.gcd, (a, b), output_type=target)(a, b).equal(a.gcd(b))


@pytest.mark.long
@pytest.mark.parametrize("target", ["tosa", "stablehlo", "linalg-on-tensors"])
def test_spectra_and_substitution_on_hard_matrices(target):
    """Graded, singular, clustered, and scaled so that their squares leave float32."""
    torch.manual_seed(0)
    left, right = torch.linalg.qr(torch.randn(2, 6, 6)).Q
    values = [torch.logspace(0, -7, 6), (torch.arange(6) < 3) * 1e30, 1e-30 + torch.rand(6) * 1e-34]
    x = left * torch.stack(values)[:, None] @ right
    lower = torch.randn(24, 24).tril() + torch.eye(24)

    def model(x, lower):
        solution = torch.linalg.solve_triangular(lower, lower[:, :2].cos(), upper=False)
        return torch.linalg.svdvals(x), torch.linalg.eigvalsh(x), solution.mT

    found = tms.compile(model, (x, lower), output_type=target)(x, lower)
    for ours, exact in zip(found, model(x.double(), lower.double()), strict=True):
        assert ((ours - exact).abs() <= 1e-5 * exact.abs().amax(-1, keepdim=True)).all()
