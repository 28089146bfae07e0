"""What came of trying a fold or a pattern on an op."""

from typing import NamedTuple

from torch_mlir import ir

from torch_mlir_static.ir import guarded, native
from torch_mlir_static.ir.origins import Origin


class Attempt(NamedTuple):
    rewrite: str
    handle: int
    """The op's `native.op_handle`. The op itself may be gone."""
    op: str
    origin: Origin
    failure: str | None
    """Why it did not apply, or None if it did."""

    def __str__(self) -> str:
        outcome = "applied" if self.failure is None else f"declined: {self.failure}"
        return f"{self.rewrite} on {self.op} at {self.origin}: {outcome}"


def resolve(root: ir.Module | ir.Operation, max_elements: int) -> tuple[bool, list[Attempt]]:
    """`passes.resolve`, with all that it tried."""
    heard: list[tuple[bytes, int, bytes, int, bytes | None]] = []
    listener = native.Listener(lambda *parts: heard.append(parts))
    changed = guarded.interruptibly(
        native.plugin.tmsResolve,
        native.op_handle(root),
        max_elements,
        native.disabled_names(),
        listener,
    )
    return changed, [
        Attempt(
            rewrite.decode(),
            handle,
            op.decode(errors="replace"),
            Origin.of(native.location_of(location)),
            None if failure is None else failure.decode(errors="replace"),
        )
        for rewrite, handle, op, location, failure in dict.fromkeys(heard)
    ]
