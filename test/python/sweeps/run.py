"""Runs a sweep or a part of it, and prints each case that is not right or has changed its class."""

import argparse
import re
import sys
from collections import Counter
from importlib import import_module

import outcomes
from outcomes import RIGHT, TARGETS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", help="a module of this folder, such as opinfo")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases with such a name")
    parser.add_argument("--listed", action="store_true", help="only the cases that the list names")
    parser.add_argument("--target", action="append", choices=TARGETS, help="the flag repeats")
    parser.add_argument("--update", action="store_true", help="write the outcomes to the list")
    options = parser.parse_args()

    sys.path.append(str(outcomes.FOLDER.parent / "samples"))
    sweep = import_module(options.suite)
    known = {case.name: case for case in sweep.cases()}
    table = {key: was for key, was in outcomes.listed(options.suite).items() if key[0] in known}
    names = {name for name, _ in table} if options.listed else known
    cases = [known[name] for name in known if name in names and re.search(options.only, name)]
    targets, counts = options.target or TARGETS, Counter()
    for name, target, outcome in sweep.outcomes(cases, targets):
        counts[target, outcome.kind] += 1
        was, table[name, target] = table.get((name, target), RIGHT), outcome
        if {was, outcome} != {RIGHT}:
            print(name, target, *outcome, sep="\t", flush=True)
        if options.update and was != outcome:
            outcomes.write(options.suite, table)  # At once, so that a run may be cut short.
    if options.update:
        outcomes.write(options.suite, table)
    for target in targets:
        print(
            f"{target}:", ", ".join(f"{n} {kind}" for (t, kind), n in counts.items() if t == target)
        )


if __name__ == "__main__":
    main()
