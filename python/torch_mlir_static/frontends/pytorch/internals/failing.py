"""The error for a private name that PyTorch has moved."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import torch

from torch_mlir_static.errors import Error

_P = ParamSpec("_P")
_T = TypeVar("_T")


def moved(error: Exception) -> Error:
    return Error(f"PyTorch {torch.__version__} lacks a private name that we rely on: {error}")


def loud(function: Callable[_P, _T]) -> Callable[_P, _T]:
    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            return function(*args, **kwargs)
        except (AttributeError, KeyError) as error:
            raise moved(error) from error

    return checked
