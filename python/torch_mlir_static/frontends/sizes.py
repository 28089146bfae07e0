"""Sizes as a caller writes them: a number, a name, or a name plus a constant."""

from __future__ import annotations

import operator
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from torch_mlir_static.errors import InputError
from torch_mlir_static.support.dim_names import names_in, size_of

MAX_SIZE = 2**63 - 1

Size = int | str | None
"""None is a free dim, and text is a name or a formula of names."""

_NAME = r"[^\W\d]\w*"
_NAME_FIRST = re.compile(rf"({_NAME})\s*(?:([+-])\s*([0-9]{{1,18}}))?")
_NUMBER_FIRST = re.compile(rf"([0-9]{{1,18}})\s*\+\s*({_NAME})")


def checked_size(what: str, size: Any) -> int:
    try:
        number = operator.index(size)
    except TypeError:
        number = None
    if number is None or isinstance(size, bool):
        raise InputError(f"{what}: a size is a whole number, not {size!r}")
    if number < 0:
        raise InputError(f"{what}: a size cannot be negative, but {number} was given")
    if number > MAX_SIZE:
        raise InputError(f"{what}: the size {number} does not fit in 64 bits")
    return number


def checked_bound(name: str, size: Any) -> int:
    bound = checked_size(f"the bound of {name!r}", size)
    if bound == 0:
        raise InputError(f"the bound of {name!r} must be at least 1, but 0 was given")
    return bound


def checked_shape(key: object, shape: object, names: Collection[str]) -> tuple[Size, ...]:
    """`shape` with its formulas in one spelling. Any text among `names` is a name."""
    what = f"input {key!r}"
    if isinstance(shape, str | bytes | Mapping) or not isinstance(shape, Iterable):
        raise InputError(f"{what}: a shape is a sequence such as (1, 128), not {shape!r}")

    def checked(size: Any) -> Size:
        if not isinstance(size, str):
            return None if size is None else checked_size(what, size)
        if formula := size if size in names else normalized(size):
            return formula
        raise InputError(
            f"{what}: a size is a whole number, a name, or a name plus a constant such as "
            f"'n+1', not {size!r}"
        )

    return tuple(map(checked, shape))


def normalized(text: str) -> str | None:
    """`n`, `n + 1` or `n - 1`, however it is spelled. None for any other text."""
    if match := _NAME_FIRST.fullmatch(text.strip()):
        return _written(match[1], int(match[2] + match[3]) if match[2] else 0)
    if match := _NUMBER_FIRST.fullmatch(text.strip()):
        return _written(match[2], int(match[1]))
    return None


def parts_of(formula: str, names: Collection[str]) -> set[str]:
    """The names in `formula`. One of `names` is a name, whatever it looks like."""
    return {formula} if formula in names else names_in(formula) or {formula}


def substituted(formula: str, values: Mapping[str, int | str]) -> int | str:
    """`formula` with each name of `values` replaced: a number where no name is left."""
    if formula in values:
        return values[formula]
    if not names_in(formula) & values.keys():
        return formula
    numbers = {name: value for name, value in values.items() if isinstance(value, int)}
    if (size := size_of(formula, numbers)) is not None:
        return size
    text = re.sub(_NAME, lambda m: f"({values[m[0]]})" if m[0] in values else m[0], formula)
    name, *others = names_in(text) or {text}
    offsets = {(size_of(text, {name: at}) or 0) - at for at in (2**20, 2**20 + 1, 2**30)}
    return text if others or len(offsets) > 1 else _written(name, offsets.pop())


def _written(name: str, offset: int) -> str:
    return f"{name} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else name
