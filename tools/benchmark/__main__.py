"""Measure torch-mlir-static beside its peers, each in fresh processes."""

import argparse
import sys
from pathlib import Path

from benchmark import page
from benchmark.measure import Bench
from benchmark.rows import ROWS

ROOT = Path(__file__).resolve().parents[2]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--only", action="append", choices=ROWS, help="a row; may be repeated")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each tool (default: 3)")
    parser.add_argument("--small", action="store_true", help="shrink the work, to try the set-up")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "benchmark")
    parser.add_argument("--chart", type=Path, help="draw the results into this .svg or .png")
    parser.add_argument("--update-docs", action="store_true", help="rewrite docs/benchmark.md")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if options.update_docs and (options.only or options.small):
        parser.error("--update-docs needs a full run")

    bench = Bench(options.folder.resolve(), options.repeats, options.small)
    outcomes = [ROWS[name](bench) for name in options.only or ROWS]
    tables = page.tables(outcomes, options.repeats)
    print(tables)
    if options.chart:
        page.draw(outcomes, options.chart)
    if options.update_docs:
        page.draw(outcomes, ROOT / "docs" / "benchmark.svg")
        page.update(ROOT / "docs" / "benchmark.md", tables)
    return 0 if options.small or all(goal.is_met for o in outcomes for goal in o.goals) else 1


sys.exit(main())
