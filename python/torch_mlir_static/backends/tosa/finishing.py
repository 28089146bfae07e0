"""From what torch-mlir's conversion emits to TOSA that other tools take, in order."""

from torch_mlir import ir

from torch_mlir_static.backends import names
from torch_mlir_static.backends.tosa import (
    comparisons,
    domains,
    dtypes,
    narrowing,
    overflow,
    powers,
    ranks,
    signs,
    simplifications,
)
from torch_mlir_static.backends.tosa.values import ValueReader
from torch_mlir_static.ir import ops, pass_runner
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.program import Program
from torch_mlir_static.rewrite import Rules, driver, rewrite_all, rules_in

# A sum in i64 that is narrowed is assumed to fit, so only those in i32 before it are made to wrap.
BEFORE_NARROWING = Rules(*rules_in(simplifications, overflow))
FOR_NARROWING = Rules(*rules_in(comparisons))
AFTER_NARROWING = Rules(*rules_in(dtypes, domains, powers))
LEVEL = Rules(*rules_in(ranks))


def finish(program: Program, is_versioned: bool) -> None:
    module = program.module

    def apply(rules: Rules) -> None:
        if rewrite_all(module, rules, program.target, ValueReader()):
            driver.unmark(module)
            ops.erase_unused(module)
            # Not `canonicalize`, which would join the concats and the transposes again.
            pass_runner.run(module, "func.func(cse)", "cleaning up")

    signs.guard_inputs(program)
    apply(BEFORE_NARROWING)
    if is_versioned:
        apply(FOR_NARROWING)
        narrowing.narrow(program)
    apply(AFTER_NARROWING)
    if is_versioned:
        apply(LEVEL)
    for function in ops.functions(module):
        _separate_results(ops.terminator(function))
    names.name_weights(program)


def _separate_results(end: ir.Operation) -> None:
    """In a flatbuffer an output is a tensor with a name, so it is no input and no other output."""
    seen: set[ir.Value] = set()
    for position, value in enumerate(end.operands):
        is_shared = value in seen or ops.producer(value) is None
        if is_shared and isinstance(value.type, ir.RankedTensorType):
            end.operands[position] = (
                Builder(end).create("tosa.identity", [value.type], [value]).result
            )
        seen.add(value)
