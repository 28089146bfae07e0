"""A report and its parts: plain data that outlives the module it describes."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any

from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.report import text

if TYPE_CHECKING:
    from torch_mlir_static.program import Fold

JSON_VERSION = 1


class Kind(str, Enum):
    UNPINNED_INPUT = "unpinned-input"
    DATA_DEPENDENT = "data-dependent"
    UNSUPPORTED_OP = "unsupported-op"
    ALWAYS_RAISES = "always-raises"

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class Step:
    """One link of the chain from where a size comes from to a tensor that it leaves dynamic."""

    op: str
    result: str
    """The shape that the op gives, or the type of anything but a tensor."""
    location: str
    is_cause: bool = False
    skipped: int = 0
    """How many ops before this one are left out."""


@dataclass(frozen=True)
class Cause:
    """A root cause: no other cause explains it."""

    kind: Kind
    op: str
    location: str
    reason: str
    hint: str
    affected: int
    """How many values have a dynamic shape because of it."""
    dim: int | None = None
    """The first dim that it leaves dynamic, in the first tensor of the chain that has one."""
    dim_name: str | None = None
    origin: Origin = field(default_factory=Origin)
    source_line: str = ""
    chain: tuple[Step, ...] = ()
    also_at: tuple[str, ...] = ()
    """The other places that share this cause."""
    name: str | None = field(default=None, compare=False)
    """The key in `max_dims` that bounds this size, where a bound would make it static."""
    padding: str = field(default="", compare=False)
    """Whether padding would cure it, and with which flag. Like `name`, it needs `static`."""
    declined: tuple[tuple[str, str], ...] = ()
    """For an unsupported op: each fold and pattern that was tried on it, and why it declined."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind.value,
            "op": self.op,
            "location": self.location,
            "reason": self.reason,
            "hint": self.hint,
            "affected": self.affected,
            "dim": self.dim,
            "dim_name": self.dim_name,
            "name": self.name,
            "padding": self.padding or None,
            "declined": [{"rewrite": name, "reason": reason} for name, reason in self.declined],
            **_place(self.origin),
            "source_line": self.source_line or None,
            "also_at": list(self.also_at),
            "chain": [dict(vars(step)) for step in self.chain],
        }


@dataclass(frozen=True)
class Report:
    """What stayed dynamic, and why."""

    causes: tuple[Cause, ...] = ()
    """The cause that affects most values comes first."""
    dynamic_before: int = 0
    dynamic_after: int = 0
    ops: int = 0
    seconds: float = 0.0
    folds: tuple[Fold, ...] | None = None
    """The shape computations that were resolved, if they were asked for."""

    def __str__(self) -> str:
        return text.render(self)

    def to_dict(self) -> dict[str, Any]:
        """What `explain --json` prints. The same model and pins always give the same."""
        result: dict[str, Any] = {
            "version": JSON_VERSION,
            "causes": [cause.to_dict() for cause in self.causes],
            "dynamic_before": self.dynamic_before,
            "dynamic_after": self.dynamic_after,
        }
        if self.folds is not None:
            result["folded"] = [
                {"op": fold.op, "location": str(fold.origin), "value": fold.value}
                | {"reason": fold.reason, **_place(fold.origin)}
                for fold in self.folds
            ]
        return result

    def to_html(self, title: str = "model") -> str:
        """One self-contained page with the causes and a picture of each chain."""
        from torch_mlir_static.report import page

        return page.render(self, title)


def _place(origin: Origin) -> dict[str, Any]:
    return {"file": origin.file or None, "line": origin.line or None, "scope": origin.scope or None}
