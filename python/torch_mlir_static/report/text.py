"""A report as a compiler's diagnostics."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from torch_mlir_static.report.sources import source_line
from torch_mlir_static.support.terminal import (
    BLUE,
    BOLD,
    CYAN,
    DIM,
    GREEN,
    RED,
    YELLOW,
    Painter,
    printable,
)

if TYPE_CHECKING:
    from torch_mlir_static.program import Fold
    from torch_mlir_static.report.model import Cause, Report, Step

WIDTH = 100
SCREEN_LINES = 40
"""Causes are shown in full while they fit in this many lines; the rest share a few lines."""
BRIEF_LINES = 5


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def verdict(report: Report) -> str:
    if not report.causes:
        return "every shape is static"
    causes = count(len(report.causes), "root cause")
    if not report.dynamic_after:
        return f"the model has no static form: {causes}"
    verb = "stays" if report.dynamic_after == 1 else "stay"
    return f"{count(report.dynamic_after, 'value')} {verb} dynamic: {causes}"


def summary(report: Report, seconds: float) -> str:
    """The one line that `compile` prints."""
    line = (
        f"dynamic values: {report.dynamic_before:,} -> {report.dynamic_after:,}; "
        f"{count(report.ops, 'op')}; {seconds:.2f} s"
    )
    causes = count(len(report.causes), "cause")
    return f"{line}; `explain` shows the {causes}" if report.causes else line


def render(report: Report, colour: bool = False, full: bool = False) -> str:
    """The whole report. Unless `full` is set, its causes fit on one screen."""
    paint = Painter(colour)
    lines = [] if report.folds is None else [*_folds(report.folds, paint), ""]
    room = len(lines) + SCREEN_LINES - BRIEF_LINES
    shown: set[tuple[str, str]] = set()
    rest: list[Cause] = []
    for cause in report.causes:
        block = [*_cause(cause, paint), ""]
        # Among many causes, one of each sort says more than several of the same.
        repeats = len(report.causes) > 4 and (cause.op, cause.hint) in shown
        if full or not shown or (not repeats and len(lines) + len(block) <= room):
            lines += block
            shown.add((cause.op, cause.hint))
        else:
            rest.append(cause)
    if rest:
        lines += [*_in_brief(rest, paint), ""]
    return "\n".join([*lines, paint(verdict(report), BOLD if report.causes else GREEN)])


def _cause(cause: Cause, paint: Painter) -> Iterator[str]:
    label = f"error[{cause.kind}]"
    first, *more = _wrap(cause.reason, len(label) + 2)
    yield paint(label, RED) + paint(f": {first}", BOLD)
    yield from (" " * (len(label) + 2) + paint(line, BOLD) for line in more)

    number = str(cause.origin.line) if cause.source_line else ""
    margin = " " * max(len(number), 2)
    others = f", and {count(len(cause.also_at), 'other place')}" if cause.also_at else ""
    yield f"{margin}{paint('-->', BLUE)} {paint(cause.location + others)}"
    if cause.source_line:
        yield f"{paint(f'{number:>2} |', BLUE)} {paint(cause.source_line)}"

    def note(label: str, body: Sequence[str]) -> Iterator[str]:
        yield f"{margin} {paint('=', BLUE)} {paint(label, CYAN)}: {body[0]}"
        yield from (" " * (len(margin) + len(label) + 5) + line for line in body[1:])

    if len(cause.chain) > 1:
        yield from note("chain", _chain(cause.chain, paint))
    if cause.affected:
        yield from note("affects", [count(cause.affected, "value")])
    notes = [("tried", f"{name}: {reason}") for name, reason in cause.declined]
    for label, words in [*notes, ("hint", cause.hint), ("padding", cause.padding)]:
        if words:
            lines = _wrap(words, len(margin) + len(label) + 5)
            yield from note(label, [paint(line) for line in lines])


def _wrap(text: str, indent: int) -> list[str]:
    """Break `text` into lines, but never inside `code`, which must stay fit to copy."""
    parts = printable(text).split("`")
    parts[1::2] = [part.replace(" ", "\0") for part in parts[1::2]]
    lines = textwrap.wrap(
        "`".join(parts), WIDTH - indent, break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines] or [""]


def _chain(chain: Sequence[Step], paint: Painter) -> list[str]:
    lines, used = [""], 0
    for index, step in enumerate(chain):
        arrow = ("-> " if index else "") + ("... -> " if step.skipped else "")
        width = len(f"{arrow}{step.op} {step.result} ")
        if used and used + width > WIDTH - 12:
            lines, used = [*lines, ""], 0
        op = paint(step.op, BOLD if step.is_cause else "")
        lines[-1] += f"{arrow}{op} {paint(step.result, DIM)} "
        used += width
    return [line.rstrip() for line in lines]


def _in_brief(causes: Sequence[Cause], paint: Painter) -> Iterator[str]:
    groups: dict[tuple[str, ...], list[Cause]] = {}
    for cause in causes:
        groups.setdefault((cause.kind, cause.op, cause.hint), []).append(cause)
    yield paint(f"{count(len(causes), 'more cause')} (`explain --all` shows each in full):", BOLD)
    for index, (first, *others) in enumerate(groups.values()):
        # An input is never left out: each one needs a pin.
        if index >= BRIEF_LINES and first.kind != "unpinned-input":
            continue
        where = first.location + (f" and {len(others)} more" if others else "")
        what = first.hint if first.kind == "unpinned-input" else f"{first.op} at {where}"
        size = ("up to " if others else "") + count(first.affected, "value")
        yield f"  {paint(first.kind, YELLOW)}: {paint(what)} ({size})"


def _folds(folds: Sequence[Fold], paint: Painter) -> Iterator[str]:
    for fold in folds:
        yield (
            f"{paint(str(fold.origin), BLUE)}: {paint(fold.op, BOLD)} is "
            f"{paint(fold.value, GREEN)} because {paint(fold.reason)}"
        )
        if line := source_line(fold.origin.file, fold.origin.line):
            yield f"{paint(f'{fold.origin.line:>5} |', BLUE)} {paint(line)}"
    yield paint(f"{count(len(folds), 'shape computation')} resolved", BOLD)
