"""Writes the pages of the manual that are made from the code.

python tools/reference.py [--check]
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from torch_mlir_static import backends, compiler, debug, frontends
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.ir import tables
from torch_mlir_static.passes.mutation import writes
from torch_mlir_static.rewrite import Rule
from torch_mlir_static_opt import table

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = Path("test/Driver/walkthrough.mlir")
NOTE = "This page is written by `tools/reference.py`."

FAMILIES = {
    "frontends.onnx.to_onnx": "Rules from ONNX to ONNX",
    "frontends.onnx.to_aten": "Rules from ONNX to aten",
    "passes.pad": "Padding rules",
    "passes": "Rules of other passes",
}
"""The title of each package's rules. A rule stands under the first package that holds it."""


def reference() -> str:
    sections = {
        "Passes": _passes(),
        "Patterns of the plugin": _patterns(),
        "Folds of the plugin": _folds(),
        **_rules(),
    }
    return _paragraphs(
        "# Reference of passes, patterns and rules",
        f"{NOTE} A fold, pattern or rule can be [switched off](../debugging.md) by its name.",
        *(f"## {title}\n\n{text}" for title, text in sections.items()),
    )


def _passes() -> str:
    def rows(passes: dict[str, table.Pass]) -> Iterable[Sequence[str]]:
        return ((f"`{name}`", _text(found.summary)) for name, found in passes.items())

    return _paragraphs(
        "`compile` runs these in order, and [the driver](../driver.md) has each by this name.",
        _table(["Pass", "What it does"], rows(table.of_compile())),
        "The driver also has:",
        _table(["Pass", "What it does"], rows(table.OWN)),
    ).rstrip()


def _patterns() -> str:
    rows = [
        (f"`{name}`", _ops(ops), _text(_comment(*name.split("."))))
        for name, ops in sorted(tables.PATTERNS.items())
    ]
    return _paragraphs(
        "The first part of a name is the file in `lib/Transforms/`.",
        _table(["Pattern", "Ops", "What it does"], rows),
        f"`{writes.NAME}`, in Python, follows [writes in place](../passes.md#mutable-tensors).",
    ).rstrip()


def _comment(family: str, function: str) -> str:
    """The comment above a pattern's function."""
    source = (ROOT / "lib/Transforms" / f"{family[0].upper()}{family[1:]}.cpp").read_text()
    found = re.search(rf"((?:^///.*\n)+)(?:Result|Rewrite) {function}\(", source, re.MULTILINE)
    if found is None:
        raise SystemExit(f"the pattern {family}.{function} has no comment above it")
    return " ".join(re.sub(r"\)\n/// (?=\w+\()", "); ", found[1]).replace("///", "").split())


def _folds() -> str:
    ops = (".".join(name.split(".")[1:3]) for name in tables.FOLDS)
    return _paragraphs(
        "A fold is called `fold.` and its op with the overload, as in `fold.aten.add.Tensor`. "
        "These ops have folds:",
        _ops(ops),
    ).rstrip()


def _rules() -> dict[str, str]:
    targets = [
        backends.named(name) for plain in backends.plain() for name in (plain.name, *plain.variants)
    ]
    used: dict[str, list[str]] = {}
    for target in targets:
        for name in dict.fromkeys(rule.name for rule in target.rules):
            used.setdefault(name, []).append(target.name)
    sections = {
        "Rules from aten to aten": _rule_table(
            [rule for target in targets for rule in target.rules],
            {"Output types": lambda name: _summed_up(used[name], len(targets))},
        )
    }
    families = {
        f"backends.{plain.name.partition('-')[0]}": f"Other rules for `{plain}`"
        for plain in backends.plain()
    }
    families |= {"backends": "Other rules for back ends", **FAMILIES}
    left = debug.rules()
    listed = {("backends", name) for name in used}
    for package, title in families.items():
        homes = [home for home in left if f"{home}.".startswith(f"{package}.")]
        found = [rule for home in homes for rule in left.pop(home)]
        # The back ends share rules. Elsewhere, two packages may each have a rule of one name.
        scope = "backends" if package.startswith("backends") else package
        if found := [rule for rule in found if (scope, rule.name) not in listed]:
            sections[title] = _rule_table(found, {})
            listed |= {(scope, rule.name) for rule in found}
    return sections


def _rule_table(rules: Iterable[Rule[Any]], more: dict[str, Callable[[str], str]]) -> str:
    by_name: dict[str, list[Rule[Any]]] = {}
    for rule in rules:
        by_name.setdefault(rule.name, []).append(rule)
    rows = (
        (
            f"`{name}`",
            _ops(op for rule in forms for op in rule.ops),
            _text(max((rule.summary for rule in forms), key=len)),
            *(cell(name) for cell in more.values()),
        )
        for name, forms in sorted(by_name.items())
    )
    return _table(["Rule", "Ops", "What it does", *more], rows)


def _summed_up(names: list[str], count: int) -> str:
    return "all" if len(names) == count else ", ".join(names)


def _ops(ops: Iterable[str]) -> str:
    names = {re.sub(r"^(aten|onnx)\.", "", op) for op in ops}
    return ", ".join(f"`{name}`" for name in sorted(names))


def _text(summary: str) -> str:
    """Outside backticks, no character is taken for Markdown."""
    parts = summary.replace(" -> ", " → ").split("`")
    parts[::2] = [re.sub(r"([*<\[]|(?<!\w)_)", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts).replace("|", r"\|")


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, ["---"] * len(titles), *rows))


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(texts) + "\n"


def walkthrough() -> str:
    request = Request(pins=Pins({"x": [3, 4]}), target=backends.named("stablehlo"))
    program = frontends.load(ROOT / EXAMPLE, request)

    def function() -> str:
        lines = str(program.function(program.main)).strip().splitlines()
        return "\n".join(["```mlir", *map(str.rstrip, lines), "```"])

    parts = [last := function()]
    for step, (name, found) in zip(compiler.PASSES, table.of_compile().items(), strict=True):
        step.run(program)
        change = " Nothing changes here." if function() == last else f"\n\n{(last := function())}"
        parts.append(f"## `{name}`\n\n{_text(found.summary)}.{change}")
    return _paragraphs(
        "# The IR after each pass",
        f"{NOTE} The example is a test: ONNX operators that reshape each row of `x` to 2 by 2, "
        "with a shape that is computed from that of `x`, then apply LeakyRelu and a running sum.",
        f"```sh\ntorch-mlir-static compile {EXAMPLE} \\\n"
        "  --input-shape x:3,4 --output-type stablehlo --print-ir-after-all\n```",
        "The frontend gives `x` its pinned shape, and leaves the rest to the passes:",
        *parts,
    )


PAGES = {"reference.md": reference, "ir-after-each-pass.md": walkthrough}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--check", action="store_true", help="only tell whether they are current")
    checks = parser.parse_args(arguments).check
    status = 0
    for name, make in PAGES.items():
        path, text = ROOT / "docs/contributing" / name, make()
        if not checks:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            print(f"{path} is out of date: run tools/reference.py", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
