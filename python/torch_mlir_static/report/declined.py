"""Why the folds and patterns left an op as it is. They are tried once more, on a copy."""

from collections import defaultdict
from functools import cached_property

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.ir import attempts, ops
from torch_mlir_static.ir.native import op_handle
from torch_mlir_static.passes import mutation


class Declined:
    def __init__(self, module: ir.Module) -> None:
        self._module = module

    def on(self, op: ir.Operation) -> dict[str, str]:
        """The reason of each rewrite that was tried on `op`, by the rewrite's name."""
        return self._reasons[op]

    @cached_property
    def _reasons(self) -> dict[ir.Operation, dict[str, str]]:
        copy = passes.clone(self._module)
        originals = dict(zip(map(op_handle, ops.walk(copy)), ops.walk(self._module), strict=True))
        tried = mutation.follow_writes(copy) if passes.count_mutable(copy) else []
        tried += attempts.resolve(copy, passes.MAX_ELEMENTS)[1]
        reasons: dict[ir.Operation, dict[str, str]] = defaultdict(dict)
        for attempt in tried:
            op = originals.get(attempt.handle)
            # A new op may have been given the memory of one that was erased.
            if attempt.failure and op is not None and ops.name_of(op) == attempt.op:
                reasons[op].setdefault(attempt.rewrite, attempt.failure)
        return reasons
