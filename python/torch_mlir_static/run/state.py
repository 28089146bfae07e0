"""What a module with `state=True` keeps from one call to the next."""

import threading
from collections.abc import Mapping

from torch_mlir_static.support.arrays import Array


class State:
    """The buffers that calls carry along. Several entry points may share one."""

    def __init__(self, first: Mapping[str, Array]) -> None:
        self._first = first
        self.values = dict(first)
        self.lock = threading.Lock()

    def reset(self) -> None:
        with self.lock:
            self.values = dict(self._first)
