"""Debugging: the IR after each pass, why a rewrite did not apply, and switching one off.

A rewrite is a fold or a pattern of the plugin, or a Python rule.
"""

import pkgutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TextIO

from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.support import switches

if TYPE_CHECKING:
    from torch_mlir_static.rewrite import Rule

_MAX_PRINTED_ELEMENTS = 64


@contextmanager
def debugging(
    *,
    disable: Iterable[str] = (),
    rewrites: bool = False,
    print_ir: bool = False,
    file: TextIO | None = None,
) -> Iterator[None]:
    """Applies to what this thread compiles while the block runs.

    Args:
        disable: The rewrites that must not run, by name. `*` stands for any text.
        rewrites: Whether to print each rewrite that is tried, and why it did not apply. A line
            is printed once, though a pass may try again.
        print_ir: Whether to print the IR after each pass, without the data of large constants.
        file: Where to print. By default stderr.

    Raises:
        InputError: No rewrite has one of the names.
    """

    def say(text: str) -> None:
        print(text, file=file or sys.stderr)

    def dump(name: str, module: ir.Module) -> None:
        limit = _MAX_PRINTED_ELEMENTS
        text = module.operation.get_asm(large_elements_limit=limit, large_resource_limit=limit)
        say(f"// -----// IR Dump After torch-static-{name} //----- //\n{text}")

    lists = [disable] if isinstance(disable, str) else disable
    wanted = filter(None, (name.strip() for names in lists for name in names.split(",")))
    disabled = [name for pattern in wanted for name in _matching(pattern)]
    with switches.using(disabled, cache(say) if rewrites else None, dump if print_ir else None):
        yield


def rules() -> "dict[str, list[Rule[Any]]]":
    """Every Python rule, by the modules that hold it. ONNX's are there if that extra is."""
    from torch_mlir_static.rewrite import Rule, Rules

    found: dict[str, list[Rule[Any]]] = {}
    for package in ("passes", "backends", *(["frontends.onnx"] if find_spec("onnx") else [])):
        home = import_module(f"torch_mlir_static.{package}")
        for item in pkgutil.walk_packages(home.__path__, f"{home.__name__}."):
            for value in vars(import_module(item.name)).values():
                if isinstance(value, Rule | Rules):
                    in_value = [value] if isinstance(value, Rule) else value
                    found.setdefault(item.name.partition(".")[2], []).extend(in_value)
    return found


def _matching(pattern: str) -> list[str]:
    import difflib

    from torch_mlir_static.ir import tables

    names = {*tables.PATTERNS, *tables.FOLDS}
    if pattern in names:  # The opt driver then needs no Python rule.
        return [pattern]
    from torch_mlir_static.passes.mutation import writes

    names |= {writes.NAME, *(rule.name for group in rules().values() for rule in group)}
    if matches := [name for name in names if fnmatchcase(name, pattern)]:
        return matches
    within = sorted(name for name in names if name.lower().endswith(f".{pattern.lower()}"))
    near = " or ".join(map(repr, within[:3] or difflib.get_close_matches(pattern, names)))
    advice = f"did you mean {near}?" if near else "`--debug-rewrites` shows those that are tried"
    raise InputError(f"no fold, pattern or rule is called {pattern!r}; {advice}")
