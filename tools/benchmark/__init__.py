"""Runs torch-mlir-static beside its peers. Start it with `scripts/benchmark`."""
