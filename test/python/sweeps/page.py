"""Writes the tables of docs/operators.md from the sweeps' cases and lists."""

import re
import sys
import textwrap
from collections import Counter, defaultdict
from importlib import import_module

from outcomes import FOLDER, SUITES, TARGETS, listed

PAGE = FOLDER.parents[2] / "docs" / "operators.md"
TITLES = ["TOSA", "StableHLO", "linalg"]
EMPTY = "has no elements, which TOSA cannot express"


def table(rows):
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join("| " + " | ".join(str(c).replace("|", r"\|") for c in r) + " |" for r in rows)


def paragraph(title, ops):
    return textwrap.fill(f"**{title}:** {', '.join(ops)}.", 110, break_on_hyphens=False)


def section(suite, cases):
    failures, by_op = listed(suite), defaultdict(list)
    for case in cases:
        by_op[case.op].append(case.name)
    totals = [[f"Of {len(cases):,} cases", "Right", "Refused", "Compiled but not run"]]
    for title, target in zip(TITLES, TARGETS, strict=True):
        kinds = Counter(outcome.kind for (_, on), outcome in failures.items() if on == target)
        right = len(cases) - kinds.total()
        share = f"{right:,} ({right / len(cases):.1%})"
        totals.append([title, share, kinds["refused"], kinds["not run"]])
    whole, nearly, gaps = [], [], [["", *TITLES, "The most frequent reason"]]
    for op, names in sorted(by_op.items(), key=lambda item: item[0].lower()):
        found = [[failures[n, t].reason for n in names if (n, t) in failures] for t in TARGETS]
        if not any(found[1:]) and all(EMPTY in reason for reason in found[0]):
            (nearly if found[0] else whole).append(f"`{op}`")
            continue
        cells = [f"{len(names) - len(bad)}/{len(names)}" if bad else "✓" for bad in found]
        ((reason, _),) = Counter(reason for bad in found for reason in bad).most_common(1)
        gaps.append([f"`{op}`", *cells, reason.replace("<", "&lt;")])
    parts = [
        table(totals),
        paragraph("Right on every back end", whole),
        paragraph("The same, but that TOSA refuses a case with an empty result", nearly),
        "**With gaps**, as the number of cases that are right:",
        table(gaps),
    ]
    return f"<!-- {suite} -->\n" + "\n\n".join(parts) + f"\n<!-- end of {suite} -->"


def main():
    sys.path.append(str(FOLDER.parent / "samples"))
    text = PAGE.read_text(encoding="utf-8")
    for suite in sys.argv[1:] or SUITES:
        before, _, after = re.split(f"(?s)(<!-- {suite} -->.*<!-- end of {suite} -->)", text)
        text = before + section(suite, import_module(suite).cases()) + after
    PAGE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
