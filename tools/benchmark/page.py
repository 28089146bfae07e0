"""The results as Markdown tables and as a chart."""

import math
import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from benchmark.goals import Goal, Outcome
from benchmark.measure import OURS, Result

_BEGIN, _END = "<!-- results -->", "<!-- end of results -->"
_OUR_COLOUR, _PEER_COLOUR = "#0b6bcb", "#9aa4b0"


def tables(outcomes: Sequence[Outcome], repeats: int) -> str:
    results = _table(
        ("Work", "Tool", "Time", "Peak memory", "Dynamic values", "Verifies"),
        (_result_cells(result) for outcome in outcomes for result in outcome.results),
    )
    goals = _table(
        ("Figure", "Measured", "Goal", "Met"),
        (_goal_cells(goal) for outcome in outcomes for goal in outcome.goals),
    )
    tools = ("torch-mlir", "torch", "onnx", "onnxslim", "onnxsim", "iree-base-compiler")
    versions = ", ".join(f"{name} {version(name)}" for name in tools)
    setting = f"{os.cpu_count()} cores of {_processor()}; runs of each tool: {repeats}"
    shown = [results, goals] if any(outcome.results for outcome in outcomes) else [goals]
    return "\n\n".join([*shown, f"On {setting}.\nWith {versions}."])


def update(page: Path, text: str) -> None:
    """Put `text` and the chart between the page's markers."""
    before, _, rest = page.read_text().partition(_BEGIN)
    chart = "![Time and peak memory of each tool](benchmark.svg)"
    page.write_text(f"{before}{_BEGIN}\n{chart}\n\n{text}\n{_END}{rest.partition(_END)[2]}")


def draw(outcomes: Sequence[Outcome], path: Path) -> None:
    """Time and memory for each work that a peer does too, scaled to that work's longest bar."""
    from matplotlib.figure import Figure

    works: dict[str, list[Result]] = {}
    for outcome in outcomes:
        for result in outcome.results:
            works.setdefault(result.work, []).append(result)
    works = {work: results for work, results in works.items() if len(results) > 1}
    if not works:
        raise SystemExit("no row that ran has a peer, so there is nothing to draw")

    heights = [len(results) for results in works.values()]
    figure = Figure(figsize=(9, 0.3 * sum(heights) + 0.5 * len(works)), layout="constrained")
    grid = figure.subplots(len(works), 2, height_ratios=heights, sharey="row", squeeze=False)
    for (time, memory), (work, results) in zip(grid, works.items(), strict=True):
        names = [result.name + ("" if result.is_good else " (fails)") for result in results]
        colours = [_OUR_COLOUR if result.name == OURS else _PEER_COLOUR for result in results]
        for axes, title, values, show in (
            (time, f"{work.replace('`', '')}: time", [r.seconds for r in results], _seconds),
            (memory, "peak memory", [r.peak_bytes for r in results], _megabytes),
        ):
            axes.bar_label(axes.barh(names, values, color=colours), map(show, values), padding=4)
            axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
            axes.set(xticks=[], xlim=(0, 1.25 * max(values)), frame_on=False)
            axes.tick_params(length=0)
        time.invert_yaxis()
    figure.savefig(path, metadata={"Date": None})


def _result_cells(result: Result) -> Sequence[str]:
    dynamic = "" if result.dynamic_values is None else f"{result.dynamic_values:,}"
    time, memory = _seconds(result.seconds), _megabytes(result.peak_bytes)
    return result.work, result.name, time, memory, dynamic, result.verdict


def _goal_cells(goal: Goal) -> Sequence[str]:
    measured = "failed" if math.isnan(goal.measured) else f"{goal.measured:.2f}{goal.unit}"
    for words, bound in (("at least", goal.at_least), ("at most", goal.at_most)):
        if math.isfinite(bound):
            met = "yes" if goal.is_met else "**no**"
            return goal.what, measured, f"{words} {bound:g}{goal.unit}", met
    return goal.what, measured, "", ""


def _seconds(seconds: float) -> str:
    return f"{seconds:.2f} s"


def _megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [heads, ["---"] * len(heads), *rows])


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.machine()
