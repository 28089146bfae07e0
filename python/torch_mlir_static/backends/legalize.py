"""Runs a back end's rules on torch IR, in turn with decomposition, until none applies."""

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.backends.record import Backend
from torch_mlir_static.backends.rules import empties, quantization
from torch_mlir_static.ir import ops
from torch_mlir_static.rewrite import Rules, driver
from torch_mlir_static.rewrite.aten import TensorReader

_MAX_ROUNDS = 8
"""A bound on rewriting and cleaning up in turn, in case a fold undoes a rewrite."""


def run(module: ir.Module, backend: Backend) -> dict[ir.Operation, str]:
    """Rewrite `module` in place. Gives the ops that a rule refuses, each with the reason."""
    _remove_control_flow(module, backend)
    if backend.converts:
        empties.cut_off_results(module)
    refused = _rewrite_until_done(module, backend)
    driver.unmark(module)
    quantization.release_codes(module)
    for step in () if refused else backend.last_steps:
        step(module)
    return refused


def partly(module: ir.Module, backend: Backend, rules: Rules) -> None:
    """Apply only `rules`. What they refuse is left for `run` to report."""
    _remove_control_flow(module, backend)
    if driver.Driver(rules, backend, TensorReader()).run(ops.walk(module)):
        passes.decompose(module, backend.kept_ops)


def _remove_control_flow(module: ir.Module, backend: Backend) -> None:
    if backend.control_flow and ops.find(module, "torch.prim.Loop", "torch.prim.If"):
        for step in backend.control_flow:
            step(module)
        passes.decompose(module, backend.kept_ops)


def _rewrite_until_done(module: ir.Module, backend: Backend) -> dict[ir.Operation, str]:
    kept = backend.kept_ops
    for _ in range(_MAX_ROUNDS):
        rewriter = driver.Driver(backend.rules, backend, TensorReader())
        if not rewriter.run(ops.walk(module)):
            if rewriter.refused or set(kept).isdisjoint(map(ops.name_of, rewriter.declined)):
                return rewriter.refused
            kept = ()  # No rule wanted them, as for a dynamic shape: decomposing is the best left.
        passes.decompose(module, kept)
    return {}
