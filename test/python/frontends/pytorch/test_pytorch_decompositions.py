"""Ops that no back end has, and that the trace takes apart."""

import pytest
import torch
from eager import Body, checked
from torch import fft, linalg, nn

import torch_mlir_static as tms

TURNS = torch.polar(torch.ones(12), torch.arange(12.0))
WINDOW = torch.hann_window(8)


def rotate(x):
    return torch.view_as_real(torch.view_as_complex(x.view(2, -1, 2)) * TURNS).flatten(1)


def filter_modes(x):
    spectrum, kept = fft.rfft(x), torch.zeros(2, 13, dtype=torch.complex64)
    kept[:, :4] = torch.einsum("bx,x->bx", spectrum[:, :4], TURNS[:4])
    kept[0] *= 1 + 1j
    return fft.irfft(kept / (spectrum + 3)), torch.exp(1j * x).sum(0), spectrum @ spectrum.mH / 99


def frames(x):
    spectrum = torch.stft(x, 8, 2, window=WINDOW, return_complex=True)
    return spectrum.abs() ** 2, torch.istft(spectrum * 0.5, 8, 2, window=WINDOW)


def transforms(x):
    odd = fft.irfft(fft.rfft(x, n=10) * 2j, n=9, norm="ortho")
    return odd, fft.fft2(x), fft.ifft(fft.fft(x).conj()).imag, fft.hfft(x), fft.fftfreq(6, 0.5)


def long_transform(x):
    return fft.irfft(fft.rfft(x.repeat(1, 25).cumsum(1).sin(), norm="ortho") ** 2) / 10


def matrices(x):
    matrix = x.view(3, 4, 4) + 4 * torch.eye(4).flip(0)
    factor = linalg.cholesky(matrix @ matrix.mT + torch.eye(4))
    return linalg.inv(matrix), linalg.solve(matrix, matrix[..., 0].sin()), factor


def triangles(x):
    matrix = x.view(3, 4, 4) / 2 + 2 * torch.eye(4)
    solved = linalg.solve_triangular(matrix, matrix.sin(), upper=True, left=False)
    unit = linalg.solve_triangular(matrix, matrix.sin(), upper=False, unitriangular=True)
    return solved, unit, torch.cholesky_inverse(matrix)


def searches(x):
    rows, index = x.round().sort().values, x.argsort()[0, :5]
    found = torch.searchsorted(rows, x), torch.searchsorted(rows[0], x.round(), right=True)
    medians = x.log().nanmedian(1).values, x.log().nanmedian()
    return *found, *medians, x.put(index, x[1, :5]), x.take(x.argmax()), x.angle()


def gammas(x):
    ends = torch.tensor([0, 1, 2, -3, 1e-20, 1e20, torch.inf, -7.5, 40])
    x = torch.cat([x.flatten() * 4, ends + x[0, 0] * 0])
    return x.lgamma(), x.digamma()


def only_lacking_in_tosa(x):
    matrix = x.view(3, 4, 4)
    found = [torch.nonzero_static(x > 1, size=size) for size in (2, 20)]
    return *found, matrix.det(), torch.fmax(x.log(), x.flip(0).log()), torch.view_copy(x, [-1])


QUICK = [rotate, filter_modes, frames, matrices]
SLOW = [transforms, long_transform, triangles, searches, gammas]


@pytest.mark.parametrize("model", QUICK)
def test_it_agrees_with_eager(model):
    torch.manual_seed(0)
    checked(model, torch.randn(2, 24))


@pytest.mark.long
@pytest.mark.parametrize("output_type", ["tosa", "stablehlo", "linalg-on-tensors"])
@pytest.mark.parametrize("model", QUICK + SLOW)
def test_it_agrees_on_each_back_end(model, output_type):
    torch.manual_seed(0)
    checked(model, torch.randn(2, 24), output_type=output_type)


@pytest.mark.long
def test_what_the_back_end_lacks_is_decomposed():
    torch.manual_seed(0)
    checked(only_lacking_in_tosa, torch.randn(2, 24))


def test_index_reduce():
    x, index = torch.arange(8.0).view(2, 4).sin(), torch.tensor([2, 0, 2])
    checked(lambda x, index: x.index_reduce(1, index, x[:, :3] * 2, "amax"), x, index)


def test_a_complex_output_is_a_pair_of_reals():
    compiled = checked(fft.rfft, torch.arange(8.0))
    assert [(port.shape, port.dtype) for port in compiled.outputs] == [((5, 2), "float32")]
    assert compiled.verify()


def test_a_gradient_for_each_row():
    def slopes(layer, x):
        return torch.vmap(torch.func.grad(lambda row: layer(row).tanh().sum()))(x)

    checked(Body(slopes, nn.Linear(3, 2)), torch.arange(6.0).view(2, 3) / 6)


def test_arange_into_a_tensor():
    def model(x):
        return x + torch.arange(1, 3.5, 0.5, out=torch.empty(0, dtype=torch.float64)).float()

    checked(model, torch.ones(5))


def test_a_complex_input_is_refused_with_the_way_out():
    with pytest.raises(tms.LoweringError, match=r"pass torch\.view_as_real"):
        tms.compile(lambda z: z.imag, (TURNS,), output_type="tosa")


def test_a_sparse_input_is_refused():
    with pytest.raises(tms.InputError, match="pass a dense tensor"):
        tms.compile(lambda x: x.to_dense(), (torch.eye(2).to_sparse(),))


@pytest.mark.parametrize("model", [lambda x: x.to(torch.uint64), lambda x: x.to_sparse(1)])
def test_a_result_that_has_no_type_is_refused_with_its_line(model):
    with pytest.raises(tms.LoweringError, match=r"decompositions.py:\d+: .* has no type"):
        tms.compile(model, (torch.eye(2),))


def test_a_histogram_takes_its_range_from_the_data():
    def model(x):
        return x.histc(3), x[:1].histc(3), x.histc(1, 2, 2)

    checked(model, torch.tensor([0.5, -2.0, 4.0, 0.25, 3.0]))
