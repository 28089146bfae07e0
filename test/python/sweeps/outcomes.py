"""What came of a case of a sweep, and the checked-in list of the cases that are not right.

A sweep is a module of this folder, with:

    cases()                    objects with a `name`, and an `op`: their row in the manual
    outcomes(cases, targets)   a (name, target, Outcome) for each case and target
    SLICE                      the names of the cases that run without --long
"""

import csv
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from torch_mlir_static import InternalError

TARGETS = ("tosa", "stablehlo", "linalg-on-tensors")
FOLDER = Path(__file__).parent
SUITES = sorted(path.stem for path in FOLDER.glob("*.tsv"))
_COLUMNS = ("case", "targets", "class", "reason")
_PLACE = re.compile(r"(?:<[\w -]+>|[\w./-]+\.(?:py|mlir|onnx))(?::\d+)+:? ?|/[\w./-]+/")


class Outcome(NamedTuple):
    kind: str
    reason: str = ""


RIGHT = Outcome("right")


def _short(text):
    """One line, without the files and line numbers that change from run to run."""
    cause = str(text).partition("\nShapes are not the cause")[0]
    words = " ".join(_PLACE.sub("", cause).split())
    return words if len(words) <= 200 else words[:200].rsplit(" ", 1)[0] + " ..."


def refused(error):
    """`compile` raised this `tms.Error`."""
    return wrong(error) if isinstance(error, InternalError) else Outcome("refused", _short(error))


def not_run(reason):
    """It compiles, but the engine does not run it."""
    return Outcome("not run", _short(reason))


def wrong(detail):
    """Another result than the reference's, or an exception that nobody foresaw."""
    return Outcome("wrong", _short(detail))


def listed(suite):
    """The outcome of each (name, target) that is not right."""
    path = FOLDER / f"{suite}.tsv"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {
        (row["case"], target): Outcome(row["class"], row["reason"])
        for row in csv.DictReader(lines, delimiter="\t")
        for target in (TARGETS if row["targets"] == "all" else row["targets"].split())
    }


def write(suite, found):
    rows = defaultdict(list)
    for (name, target), outcome in sorted(found.items()):
        if outcome != RIGHT:
            rows[name, outcome].append(target)
    with (FOLDER / f"{suite}.tsv").open("w", encoding="utf-8") as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        table.writerow(_COLUMNS)
        for (name, outcome), targets in rows.items():
            table.writerow([name, "all" if len(targets) == 3 else " ".join(targets), *outcome])
