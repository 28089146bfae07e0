"""The plugin's own tables: its patterns, its folds, and the ops that give views."""

import json
from enum import Enum
from typing import Any

from torch_mlir_static.ir.native import Receiver, plugin


class ViewKind(Enum):
    """See `Views.h`."""

    IN_ORDER, PICKED, EXPANSION, CAST, RESHAPE, OTHER = range(6)


def _read() -> Any:
    received: list[bytes] = []
    plugin.tmsDescribeTables(Receiver(received.append))
    return json.loads(received[0])


_patterns, _folds, _views = _read()

PATTERNS: dict[str, list[str]] = {
    name: [op for other, ops in _patterns if other == name for op in ops] for name, _ in _patterns
}
"""The ops that each pattern is tried on."""
FOLDS: list[str] = sorted(_folds)
"""Such as `fold.aten.add.int`."""
VIEWS: dict[str, ViewKind] = {op: ViewKind(kind) for op, kind, _ in _views}
VIEWS_TAKEN_FOR_COPIES = frozenset(op for op, _, is_taken_for_copy in _views if is_taken_for_copy)
"""torch-mlir gives these value semantics, though they may return their operand."""
