"""The bodies of `torch.cond` and its kin, which Dynamo traces in the midst of our trace."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import torch
from torch._higher_order_ops import utils as hop_utils

_overrides: Any = torch.overrides
_CALLERS_MODES = ContextVar[list[Any]]("callers_modes")


@contextmanager
def around_subgraphs(context: Callable[[], AbstractContextManager[None]]) -> Iterator[None]:
    """Enter `context()` while Dynamo traces such a body."""
    original = hop_utils.setup_compilation_env

    @contextmanager
    def setup() -> Iterator[Any]:
        # Dynamo would free the sizes that differ from those of an earlier compilation.
        fixed = torch._dynamo.config.patch(automatic_dynamic_shapes=False)
        with context(), fixed, original() as backend:
            token = _CALLERS_MODES.set(_overrides._get_current_function_mode_stack())
            try:
                yield _KeepingModes(backend)
            finally:
                _CALLERS_MODES.reset(token)

    with patch.object(hop_utils, "setup_compilation_env", setup):
        yield


@dataclass(frozen=True)
class _KeepingModes:
    """A back end whose graphs run under the torch function modes of the caller.

    Dynamo may take them off, since it has traced through them, but ours act only on the real call.
    It also caches the back end, which therefore must not hold them.
    """

    backend: Callable[..., Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        compiled = self.backend(*args, **kwargs)

        def run(*inputs: Any) -> Any:
            present = _overrides._get_current_function_mode_stack()
            with ExitStack() as stack:
                for mode in _CALLERS_MODES.get():
                    if mode not in present:
                        _overrides._push_mode(mode)
                        stack.callback(_overrides._pop_mode)
                return compiled(*inputs)

        return run
