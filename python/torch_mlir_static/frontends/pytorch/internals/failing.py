"""The error for a private name that PyTorch has moved."""

import functools
from collections.abc import Callable
from traceback import walk_tb
from typing import ParamSpec, TypeVar

import torch

from torch_mlir_static.errors import Error

_P = ParamSpec("_P")
_T = TypeVar("_T")

_TESTED = "2.13 to 2.16"
_LOOKING_UP = ("torch", "torch.utils._config_module", "unittest.mock")
"""Modules that raise the `AttributeError` for their caller."""


def moved(what: Exception | str) -> Error:
    return Error(
        f"PyTorch {torch.__version__} lacks a private name that we rely on: {what}. "
        f"We have tested torch {_TESTED}."
    )


def has_moved(error: Exception) -> bool:
    """Whether it was this package that missed a name, where `loud` would blame the model's too."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    asker = next((name for name in reversed(modules) if name not in _LOOKING_UP), "")
    return isinstance(error, AttributeError) and asker.startswith(f"{__package__}.")


def loud(function: Callable[_P, _T]) -> Callable[_P, _T]:
    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return function(*args, **kwargs)
        except (AttributeError, KeyError) as error:
            raise moved(error) from error

    return checked
