"""What torch-mlir's own binary, without the plugin, makes of a traced program."""

import resource
import signal
import subprocess

import torch
from test_fold_property import folded_result, same
from torch_mlir import ir
from traced_ir import exact_type

from torch_mlir_static import passes
from torch_mlir_static.ir import analysis, ops, signatures
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static_opt import stock_binary

CPU_SECONDS = 2
"""For a program of a few ops, more than this is a hang."""

RIGHT, WRONG, FAILS, CRASHES, HANGS = "right", "wrong", "fails", "crashes", "hangs"


def run(text, *flags):
    """Gives FAILS, CRASHES or HANGS and None, or else None and the module."""
    ir.Module.parse(text, ops.new_context())  # So that a mistake in the test is no fault.
    done = subprocess.run(
        [stock_binary(), *flags],
        input=text,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS)),
        timeout=300,
    )
    if done.returncode == 0:
        return None, ir.Module.parse(done.stdout, ops.new_context())
    if done.returncode == 1:
        assert "error:" in done.stderr, done.stderr
        return FAILS, None
    return HANGS if done.returncode == -signal.SIGKILL else CRASHES, None


def outcome(trace, result, *flags):
    failure, module = run(trace.text([result]), *flags)
    return failure or judge(module, trace, result)


def evaluate(module, arguments):
    """The result for these arguments by our folds, or None if they give no constant."""
    block = ops.entry_function(module).regions[0].blocks[0]
    builder = Builder(block.operations[0].operation)
    for parameter, value in zip(block.arguments, arguments, strict=True):
        parameter.replace_all_uses_with(
            builder.value(value.numpy() if torch.is_tensor(value) else value)
        )
    passes.resolve(module)
    return folded_result(module)


def judge(module, trace, result):
    """RIGHT or WRONG, as `module` gives eager's result or another; None where we cannot tell.

    Where eager raises, it is right to give no constant.
    """
    got = evaluate(module, [argument.eager for argument in trace.arguments])
    if result.eager is None:
        return RIGHT if got is None else WRONG
    if got is not None:
        return RIGHT if same(got, result.eager, is_exact=True) else WRONG
    if analysis.raising(module, check_declared=True):
        return WRONG
    type = TensorType.of(signatures.results(module)[0])
    return WRONG if type is not None and type.contradicts(exact_type(result.eager)) else None
