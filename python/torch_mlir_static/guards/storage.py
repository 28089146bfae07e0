"""Guards as JSON. A condition is `[op, operand, ...]`, with `op` a key of `expressions.OPS`."""

import json
import math
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from string import Formatter
from typing import Any

from torch_mlir_static.errors import InputError
from torch_mlir_static.guards.expressions import OPS, Expr, Text
from torch_mlir_static.guards.guard import Guard
from torch_mlir_static.support import files

FORMAT = "torch-mlir-static guards"
VERSION = 1

_FIELDS = ("kind", "path", "expression", "source", "message")
_LATER_OPS = {"fits int32", "no negative nan"}
"""The first release lacks these. It finds no `condition` for them, and ignores `extension`."""


class _NotPortableError(Exception):
    """A condition refers to an object of this process."""


def dumps(guards: Iterable[Guard], compile_id: str) -> str:
    entries = map(_entry, guards)
    header = json.dumps({"format": FORMAT, "version": VERSION, "compile_id": compile_id})
    lines = ",\n".join(f"  {json.dumps(entry)}" for entry in entries)
    return f'{header[:-1]}, "guards": [\n{lines}\n]}}\n'


def _entry(guard: Guard) -> dict[str, Any]:
    entry = {**{name: getattr(guard, name) for name in _FIELDS}, "condition": None}
    if Path(guard.source).is_absolute():  # It would tell of the machine, and differ on another.
        entry["source"] = Path(guard.source).name
    if guard.condition is not None:
        is_later = any(part.name in _LATER_OPS for part in guard.condition.walk())
        with suppress(_NotPortableError):
            entry["extension" if is_later else "condition"] = _encode(guard.condition)
    return entry


def write(path: str | os.PathLike[str], text: str) -> None:
    files.write_text(path, text)


def read(path: str | os.PathLike[str]) -> tuple[list[Guard], str]:
    """The guards in a file, and their compile id."""
    try:
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError(f'its "format" is not "{FORMAT}"')
        if document["version"] != VERSION:
            raise ValueError(f"it has version {document['version']!r}, and we read {VERSION}")
        return [_guard(entry) for entry in document["guards"]], str(document["compile_id"])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except KeyError as error:
        raise InputError(f"cannot load guards from {path}: {error} is missing") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"cannot load guards from {path}: {error}") from None


def _guard(entry: dict[str, Any]) -> Guard:
    condition = _decode(entry.get("extension", entry["condition"]))
    if condition is not None and not isinstance(condition, Expr):
        raise ValueError(f"{condition!r} is not a condition")
    kind, path, expression, source, message = (str(entry[name]) for name in _FIELDS)
    return Guard(kind, path, expression, source, message, condition)


def _encode(tree: Any) -> Any:
    if isinstance(tree, Expr) and tree.name:
        return [tree.name, *map(_encode, tree.operands)]
    if type(tree) is Text:
        return {"text": tree}
    if type(tree) is tuple:
        return {"tuple": [_encode(item) for item in tree]}
    if type(tree) is float and not math.isfinite(tree):
        return {"float": str(tree)}
    if tree is None or type(tree) in (bool, int, float, str):
        return tree
    raise _NotPortableError


def _decode(data: Any) -> Any:
    match data:
        case ["attribute", _, name] if not isinstance(name, str) or name.startswith("__"):
            raise ValueError(f"a guard may not read the attribute {name!r}")
        case [str(name), *operands] if name in OPS and len(operands) == _arity(name):
            return Expr(OPS[name], tuple(map(_decode, operands)))
        case {"text": str(text)}:
            return Text(text)
        case {"tuple": list(items)}:
            return tuple(map(_decode, items))
        case {"float": str(text)}:
            return float(text)
        case list() | dict():
            raise ValueError(f"unknown expression {json.dumps(data)[:80]}")
    return data


def _arity(name: str) -> int:
    return len({field for _, field, _, _ in Formatter().parse(OPS[name].code) if field})
