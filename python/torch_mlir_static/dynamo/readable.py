"""Dynamo's guards as `Guard`s, and all of those that fail, where Dynamo tells only the first."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import Any

from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pytorch.internals import dynamo as internals
from torch_mlir_static.guards import CheckResult, Failure, Guard, Guards
from torch_mlir_static.guards.expressions import Text
from torch_mlir_static.guards.guard import MISSING, show

_SPELLINGS = [
    (r"\b[LG]\['(\w+)'\]", r"\1"),
    (r"\._(?:modules|parameters|buffers)\['(\w+)'\]", r".\1"),
    (r"\.size\(\)\[(\d+)\]", r".size(\1)"),
    (r"__builtins_dict___\d+\['(\w+)'\]", r"\1"),
    (r"__import_(\w+)", lambda match: match[1].replace("_dot_", ".")),
    (r"not ___dict_contains\(('\w+'), (.*)\)", r"\1 not in \2"),
    (r"___dict_contains\(('\w+'), (.*)\)", r"\1 in \2"),
    (r"___check_global_state\(\).*", "grad mode, autocast and other global state are unchanged"),
    (r"___check_torch_function_mode_stack\(\)", "the torch function modes are unchanged"),
]
_TENSOR = re.compile(
    r"check_tensor\((?P<path>.*), \w+, DispatchKeySet\(.*\), (?P<dtype>[\w.]+), device=.*, "
    r"requires_grad=(?P<grad>\w+), size=(?P<size>\[.*\]), stride=(?P<stride>\[.*\])\)"
)
_IDENTITY = re.compile(r"___check_(type|obj)_id\((.*), (\d+)\), type=(?:<class '(.*)'>|.*)")
_RANGE = re.compile(r"(-?\d+) <= (.*) <= (-?\d+)")
_PATH = re.compile(r"\b[LG]\['\w+'\](?:\.\w+\b(?!\()|\[[^\[\]]*\])*")
_PLACE = re.compile(r"# (\S+:\d+) in \S+")
_BOOKKEEPING = re.compile(r"hasattr\(.*, '_dynamo_\w+'\) == False")
_RELATIONS = {ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MIRRORED = str.maketrans("<>", "><")


def spell(code: str) -> str:
    """Dynamo's Python as the model's author would write it: `self.linear.weight.size(0)`."""
    for pattern, replacement in _SPELLINGS:
        code = re.sub(pattern, replacement, code)  # type: ignore[call-overload]
    return code


@dataclass(frozen=True)
class _Check:
    guard: Guard
    code: str
    """The condition, in Python over Dynamo's names."""
    sides: tuple[Any, str] | None = None
    """The expected value and the code of the actual one, where `code` does not show them."""


def dynamo_guards(compiled: Any) -> list[Guards]:
    """Dynamo's guards for a result of `torch.compile`, with any back end.

    There is one `Guards` for each compilation so far, those after a graph break included.
    Dynamo itself checks them on each call, so they are marked as unchecked here.
    """
    if not callable(compiled):
        raise InputError(f"expected a result of torch.compile, not {type(compiled).__name__}")
    code, owners = internals.traced_frame(compiled)
    found = [
        Guards([check.guard for check in _checks(entry)], entry.compile_id)
        for entry in _entries(code, owners, set())
    ]
    if not found:
        raise InputError("Dynamo has compiled nothing for this callable: call it first")
    return found


def _entries(
    code: CodeType, owners: dict[str, Any], seen: set[int]
) -> Iterator[internals.CacheEntry]:
    seen.add(id(code))
    for entry in internals.cache_entries(code):
        if all(entry.admits(name, owner) for name, owner in owners.items()):
            yield entry
            for continuation in entry.continuations:
                if id(continuation) not in seen:
                    yield from _entries(continuation, owners, seen)


def check(entry: internals.CacheEntry, frame_locals: dict[str, Any]) -> CheckResult:
    """Test every guard of `entry` against the locals of a frame."""
    scope = {**entry.scope, "L": frame_locals}
    checks = list(_checks(entry))
    failures = [failure for each in checks if (failure := _failure(each, scope))]
    if not failures:  # The cause is in a guard that exists only in C++.
        for text in entry.first_failure(frame_locals):
            failures.append(Failure(_guard("attribute", text, ""), True, False))
    return CheckResult(tuple(failures), len(checks), 0)


def _checks(entry: internals.CacheEntry) -> Iterator[_Check]:
    for text in dict.fromkeys(entry.checks):
        code = text.split("  #")[0].strip()
        source = places[-1] if (places := _PLACE.findall(text)) else ""
        if tensor := _TENSOR.fullmatch(code):
            kind = "weight" if re.search(r"\._(parameters|buffers)\[", code) else "input"
            for condition in _tensor_conditions(tensor):
                yield _Check(_guard(kind, condition, source), condition)
        elif identity := _IDENTITY.fullmatch(code):
            yield _identity_check(identity, source)
        elif bounds := _RANGE.fullmatch(code):
            for half in (f"{bounds[2]} >= {bounds[1]}", f"{bounds[2]} <= {bounds[3]}"):
                yield _Check(_guard("constraint", half, source), half)
        elif not _BOOKKEEPING.fullmatch(code):
            kind = "constraint" if ".size()[" in code else "attribute"
            yield _Check(_guard(kind, code, source), code)


def _guard(kind: str, code: str, source: str) -> Guard:
    path = _PATH.search(code)
    return Guard(kind, spell(path[0]) if path else "torch", spell(code), source)


def _tensor_conditions(tensor: re.Match[str]) -> Iterator[str]:
    path, sizes = tensor["path"], ast.literal_eval(tensor["size"])
    yield f"{path}.dim() == {len(sizes)}"
    for method in ("size", "stride"):
        for dim, number in enumerate(ast.literal_eval(tensor[method])):
            if number is not None:
                yield f"{path}.{method}({dim}) == {number}"
    yield f"{path}.dtype == {tensor['dtype']}"
    yield f"{path}.requires_grad == {tensor['grad']}"


def _identity_check(identity: re.Match[str], source: str) -> _Check:
    what, path, address, type_name = identity.groups(default="object")
    watched = f"type({path})" if what == "type" else path
    expected = Text(type_name if what == "type" else f"the same {type_name}")
    guard = _guard("attribute", f"{watched} is {expected}", source)
    return _Check(guard, f"id({watched}) == {address}", (expected, watched))


def _failure(check: _Check, scope: dict[str, Any]) -> Failure | None:
    def value(code: str | ast.expr) -> Any:
        try:  # Dynamo wrote this text, and runs it too.
            return eval(code if isinstance(code, str) else ast.unparse(code), scope)
        except (SyntaxError, NameError):  # It only describes a guard that exists in C++.
            return True
        except Exception:  # What is watched is gone, or has become something else.
            return MISSING

    holds = value(check.code)
    if holds is not MISSING and holds:
        return None
    if check.sides:
        return Failure(check.guard, check.sides[0], value(check.sides[1]))
    tree = ast.parse(check.code, mode="eval").body
    if not isinstance(tree, ast.Compare) or len(tree.ops) != 1:
        return Failure(check.guard, True, holds)
    actual, expected = tree.left, tree.comparators[0]
    relation = _RELATIONS.get(type(tree.ops[0]), "")
    if isinstance(actual, ast.Constant):
        actual, expected, relation = expected, actual, relation.translate(_MIRRORED)
    return Failure(check.guard, Text(f"{relation} {show(value(expected))}".strip()), value(actual))
