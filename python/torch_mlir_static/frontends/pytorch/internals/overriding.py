"""Replacing the rules of composite ops during a trace, as `torch.export` does, in less time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch.export import exported_program

_KEY_LISTS = ("_AUTOGRAD_ALIAS_BACKEND_KEYS_TO_OVERRIDE", "_BACKEND_KEYS_TO_OVERRIDE")


@contextmanager
def composite_rules(
    rules: Mapping[Any, Callable[..., Any]], inputs: Sequence[torch.Tensor]
) -> Iterator[None]:
    """PyTorch registers each rule for every kind of device, which is most of the time of a small
    compile. So the kinds that the trace cannot meet are left out.
    """
    is_on_cpu = not torch.accelerator.is_available() and all(x.is_cpu for x in inputs)
    with ExitStack() as overriding:
        with ExitStack() as patches:
            for name in _KEY_LISTS if is_on_cpu else ():
                keys = [k for k in vars(exported_program)[name] if k.name.endswith(("CPU", "Meta"))]
                patches.enter_context(patch.object(exported_program, name, keys))
            overriding.enter_context(exported_program._override_composite_implicit_decomp(rules))
        yield
