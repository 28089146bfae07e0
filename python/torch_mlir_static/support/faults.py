"""Turns an exception that nobody foresaw into one of the package's errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch_mlir_static.errors import Error, InputError, InternalError

_PLACE = "_torch_mlir_static_place"


def locate(error: Exception, place: str) -> None:
    """Note the op that was at hand, in case no caller handles `error`. The innermost counts."""
    vars(error).setdefault(_PLACE, place)


@contextmanager
def as_errors(activity: str) -> Iterator[None]:
    try:
        yield
    except (Error, Warning, BrokenPipeError):  # The caller has asked for warnings to be raised.
        raise
    except Exception as error:
        raise as_error(error, activity) from error


def as_error(error: Exception, activity: str) -> Error:
    if isinstance(error, Error):
        return error
    if isinstance(error, MemoryError):
        return Error(f"out of memory while {activity}")
    if isinstance(error, OSError):
        return InputError(str(error).removeprefix(f"[Errno {error.errno}] "))
    if isinstance(error, ImportError):
        return Error(str(error))
    place = f", on {vars(error)[_PLACE]}" if _PLACE in vars(error) else ""
    return InternalError(
        f"internal error: {type(error).__name__}: {error}\n"
        f"This is a bug in torch-mlir-static, met while {activity}{place}."
    )
