"""Compares a compiled PyTorch model with the model itself."""

import copy

import torch
from torch import nn

import torch_mlir_static as tms


class Body(nn.Module):
    """An expression over some layers and the inputs."""

    def __init__(self, body, *layers):
        super().__init__()
        self.body, self.layers = body, nn.ModuleList(layers)
        self.eval()

    def forward(self, *args):
        return self.body(*self.layers, *args)


def assert_agrees(compiled, model, *args):
    actual = compiled(*args)
    with torch.no_grad():
        expected = model(*copy.deepcopy(args))
    torch.testing.assert_close(actual, expected, atol=2e-4, rtol=2e-4, equal_nan=True)


def checked(model, *args, output_type="tosa", **options):
    compiled = tms.compile(model, args, output_type=output_type, **options)
    assert_agrees(compiled, model, *args)
    return compiled
