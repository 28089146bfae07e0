"""What one compilation costs, in counts that do not depend on the machine or its load."""

import ctypes
import gc
import io
import tracemalloc
from contextlib import ExitStack
from dataclasses import dataclass
from unittest import mock

from torch_mlir_static import compiler
from torch_mlir_static.ir import literals, ops, writing
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.rewrite import Rule


@dataclass
class Cost:
    file: int
    built: int
    """The ops that rules built, also those that did not stay. Time is spent on these."""
    peak: int
    """Of the bytes that Python and NumPy allocate in the passes."""
    kept: int
    """The bytes that the result holds. MLIR frees no constant, so each that a pass made counts."""
    results: list
    """For each, the number of ops and the bytes of constants that it is computed from."""
    fired: set


def rule_key(rule):
    return rule.name, rule.summary.partition("; else")[0]


def of(compile):
    fired, built, call, create = set(), [0], Rule.__call__, Builder.create

    def noting(rule, *arguments):
        result = call(rule, *arguments)
        fired.add(rule_key(rule))
        return result

    def counting(*arguments, **options):
        built[0] += 1
        return create(*arguments, **options)

    def tracing(*arguments, run_passes=compiler.run_passes):
        tracemalloc.start()
        run_passes(*arguments)

    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(Rule, "__call__", noting))
        stack.enter_context(mock.patch.object(Builder, "create", counting))
        gc.freeze()  # Only this compilation's garbage is to be collected.
        stack.callback(gc.unfreeze)
        before = _heap_bytes()
        stack.enter_context(mock.patch.object(compiler, "run_passes", tracing))
        stack.callback(tracemalloc.stop)
        module = compile().module
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        gc.collect()
        kept = _heap_bytes() - before
    writing.write_bytecode(module, file := io.BytesIO())
    results = ops.terminator(ops.entry_function(module)).operands
    return Cost(file.tell(), built[0], peak, kept, list(map(_ancestry, results)), fired)


def _heap_bytes():
    """What `malloc` has handed out, by the fields `hblkhd` and `uordblks`. 0 before glibc 2.33."""

    class Counts(ctypes.Structure):
        _fields_ = (("all", ctypes.c_size_t * 10),)

    if (info := getattr(ctypes.CDLL(None), "mallinfo2", None)) is None:
        return 0
    info.restype = Counts
    counts = info().all
    return counts[4] + counts[7]


def _ancestry(value):
    seen, todo, size = set(), [value], 0
    while todo:
        if (op := ops.producer(todo.pop())) is not None and op not in seen:
            seen.add(op)
            for inner in ops.walk(op) if len(op.regions) else [op]:
                todo += inner.operands
            if (constant := literals.attribute_of(op)) is not None:
                size += literals.elements(constant).nbytes
    return len(seen), size
