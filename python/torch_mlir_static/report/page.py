"""A report as one web page that loads nothing and runs no script."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING

from torch_mlir_static.report.sources import source_line
from torch_mlir_static.report.text import count, verdict
from torch_mlir_static.support.terminal import printable

if TYPE_CHECKING:
    from torch_mlir_static.program import Fold
    from torch_mlir_static.report.model import Cause, Report, Step

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"

# The picture of a chain, in pixels. The font is monospaced, so a line's width can be counted.
_ROW, _BOX, _GAP_ROW, _CHARACTER, _PADDING = 52, 32, 30, 7.9, 12
_MAX_LABEL = 60


class _Markup(str):
    """HTML, as opposed to text, which `_tag` escapes."""


def _tag(name: str, /, *children: str, **attributes: object) -> _Markup:
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    body = "".join(c if isinstance(c, _Markup) else escape(printable(c)) for c in children)
    return _Markup(f"<{name}{pairs}>" + ("" if name == "meta" else f"{body}</{name}>"))


def render(report: Report, title: str) -> str:
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", f"Shapes of {title}"),
        _tag("style", _Markup(files(__package__).joinpath("page.css").read_text("utf-8"))),
    )
    before = f"Dynamic in the model as given: {count(report.dynamic_before, 'value')}."
    body = _tag(
        "body",
        _tag("h1", title),
        _tag("p", _tag("b", verdict(report).capitalize() + ". "), before),
        *(_cause(cause, report.dynamic_after) for cause in report.causes),
        _folds(report.folds) if report.folds is not None else "",
    )
    return f"<!doctype html>\n{_tag('html', head, body, lang='en')}\n"


def _cause(cause: Cause, total: int) -> _Markup:
    parts = [
        _tag("span", cause.kind, class_="kind"),
        _tag("h2", cause.reason),
        _tag("p", cause.location, class_="place"),
    ]
    if cause.source_line:
        parts.append(_tag("pre", _tag("span", f"{cause.origin.line}  "), cause.source_line))
    if cause.also_at:
        others = _tag("ul", *(_tag("li", place) for place in cause.also_at), class_="place")
        label = _tag("summary", f"and {count(len(cause.also_at), 'other place')}")
        parts.append(_tag("details", label, others))
    if cause.affected:
        share = cause.affected / max(total, cause.affected)
        bar = _tag("span", _tag("span", style=f"width: {share:.0%}"), class_="bar")
        parts.append(_tag("p", bar, f" affects {cause.affected:,} of {count(total, 'value')}"))
    if cause.chain:
        parts.append(_tag("figure", _picture(cause.chain)))
    notes = [("Tried", f"`{name}`: {reason}") for name, reason in cause.declined]
    for title, words in [*notes, ("Hint", cause.hint), ("Padding", cause.padding)]:
        if words:
            parts.append(_tag("p", _tag("b", f"{title}: "), *_with_code(words)))
    return _tag("section", *parts, class_=cause.kind)


def _with_code(text: str) -> Iterable[str]:
    return (_tag("code", part) if n % 2 else part for n, part in enumerate(text.split("`")))


def _picture(chain: Sequence[Step]) -> _Markup:
    """One box for each op, from top to bottom, with its place beside it."""
    box = _width(f"{_short(step.op)}  {_short(step.result)}" for step in chain) + 2 * _PADDING
    beside = _width(_short(step.location) for step in chain) + 2 * _PADDING
    shapes, y = [], 1
    for index, step in enumerate(chain):
        if index:
            gap = _ROW - _BOX + _GAP_ROW * bool(step.skipped)
            shapes += _arrow(box // 2, y, y + gap, step.skipped)
            y += gap
        middle = y + _BOX // 2
        shapes.append(
            _tag(
                "g",
                _tag("title", f"{step.op} at {step.location}"),
                _tag("rect", x=1, y=y, width=box, height=_BOX, rx=6),
                _tag("text", _short(step.op), x=_PADDING, y=middle, class_="op"),
                _tag("text", _short(step.result), x=box - _PADDING, y=middle, text_anchor="end"),
                _tag("text", _short(step.location), x=box + _PADDING, y=middle, class_="faint"),
                class_="root" if step.is_cause else "step",
            )
        )
        y += _BOX
    label = " to ".join(printable(step.op) for step in chain)
    return _tag("svg", *shapes, width=box + beside, height=y + 1, role="img", aria_label=label)


def _arrow(x: int, top: int, bottom: int, skipped: int) -> list[_Markup]:
    line = _tag("path", d=f"M{x} {top}V{bottom - 6}", class_="gap" if skipped else "edge")
    shapes = [line, _tag("path", d=f"M{x} {bottom}l-4 -8h8z", class_="head")]
    if skipped:
        label = count(skipped, "more op")
        shapes.append(_tag("text", label, x=x + _PADDING, y=(top + bottom) // 2, class_="faint"))
    return shapes


def _short(text: str) -> str:
    """The end of a long path says more than its start."""
    text = printable(text)
    return text if len(text) <= _MAX_LABEL else "\N{HORIZONTAL ELLIPSIS}" + text[1 - _MAX_LABEL :]


def _width(lines: Iterable[str]) -> int:
    return round(max(map(len, lines)) * _CHARACTER)


def _folds(folds: Sequence[Fold]) -> _Markup:
    rows = [_tag("tr", *(_tag("th", name) for name in ("Place", "Op", "Is", "Because")))]
    for fold in folds:
        line = source_line(fold.origin.file, fold.origin.line)
        place = _tag("td", str(fold.origin), _tag("pre", line) if line else "")
        rows.append(_tag("tr", place, *(_tag("td", c) for c in (fold.op, fold.value, fold.reason))))
    heading = _tag("h2", f"{count(len(folds), 'shape computation')} resolved")
    return _tag("section", heading, _tag("table", *rows) if folds else "", class_="folded")
