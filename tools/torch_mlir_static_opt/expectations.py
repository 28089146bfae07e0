"""`--verify-diagnostics`: holds diagnostics against the input's `expected-error {{...}}` lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from torch_mlir_static_opt.diagnostics import Diagnostic, Input, Place

_EXPECTATION = re.compile(
    r"expected-(error|note|remark|warning)(-re)?"
    r" *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}$"
)


class _Expectation(NamedTuple):
    severity: str
    text: str
    pattern: re.Pattern[str]
    line: int | None
    """None for a diagnostic without a place."""
    written_at: Place


class Expectations:
    """Each method gives the complaints to print; the command fails if there are any."""

    def __init__(self, source: Input, only_expected: bool) -> None:
        self._source = source
        self._only_expected = only_expected
        self._expected: list[_Expectation] = []
        self._met: set[_Expectation] = set()

    def read(self) -> Iterator[Diagnostic]:
        matches = [_EXPECTATION.search(line) for line in self._source.lines]
        for number, match in enumerate(matches, 1):
            if not match:
                continue
            severity, is_regex, designator, text = match.groups()
            place = Place(self._source.name, number, match.start() + 1)
            try:
                pattern = re.compile(_to_regex(text) if is_regex else re.escape(text), re.DOTALL)
            except re.error as error:
                yield Diagnostic("error", f"invalid regex: {error}", place)
                continue
            line = _designated_line(designator, number, matches)
            self._expected.append(_Expectation(severity, text, pattern, line, place))

    def check(self, diagnostic: Diagnostic) -> Iterator[Diagnostic]:
        severity, message, place, _ = diagnostic
        matching = [
            expected
            for expected in self._expected
            if self._is_at(expected, place) and expected.pattern.search(message)
        ]
        if met := [expected for expected in matching if expected.severity == severity]:
            self._met.add(met[0])
        elif self._only_expected:
            return
        elif matching:
            near = matching[-1]
            complaint = f"'{severity}' diagnostic emitted when expecting a '{near.severity}'"
            yield Diagnostic("error", complaint, near.written_at)
        else:
            yield Diagnostic("error", f"unexpected {severity}: {message}", place)

    def unmet(self) -> Iterator[Diagnostic]:
        for expected in self._expected:
            if expected not in self._met:
                complaint = f'expected {expected.severity} "{expected.text}" was not produced'
                place = expected.written_at._replace(width=len(expected.text))
                yield Diagnostic("error", complaint, place)

    def _is_at(self, expected: _Expectation, place: Place | None) -> bool:
        if place is None:
            return expected.line is None
        return (place.file, place.line) == (self._source.name, expected.line)


def _designated_line(
    designator: str | None, number: int, matches: list[re.Match[str] | None]
) -> int | None:
    if designator == "unknown":
        return None
    if designator not in ("above", "below"):
        return number + int(designator or 0)
    # The nearest line that way which holds no expectation.
    while 1 <= number <= len(matches) and matches[number - 1]:
        number += 1 if designator == "below" else -1
    return number


def _to_regex(text: str) -> str:
    """`text` is literal but for its `{{regex}}` parts."""
    parts = re.split(r"\{\{(.*?)\}\}", text)
    if "{{" in parts[-1]:
        raise re.error("found start of regex with no end '}}'")
    return "".join(f"({part})" if at % 2 else re.escape(part) for at, part in enumerate(parts))
