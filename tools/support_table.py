"""Writes the table of model by back end in docs/models.md, by compiling and verifying each cell.

    python tools/support_table.py [--only TEXT ...] [--output-type TYPE ...] [--fresh]

Cells that verified are kept in the cache folder, so a run can be stopped and taken up again.
"""

import argparse
import importlib
import json
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch_mlir_static as tms
from torch_mlir_static.errors import UnsupportedOpsError

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "models.md"
TABLE = re.compile(r"(?<=<!-- support table -->\n).*?(?=<!-- end -->)", re.DOTALL)
TARGETS = {"tosa": "TOSA", "stablehlo": "StableHLO", "linalg-on-tensors": "linalg"}
PASSED = "✓"

Case = tuple[Any, dict[str, Any]]
"""A model, and the arguments of `compile` that pin it."""

sys.path.insert(0, str(ROOT / "test" / "python" / "samples"))
zoo: Any = importlib.import_module("zoo")
real_models: Any = importlib.import_module("real_models")


def rows(folder: Path) -> Iterator[tuple[str, Callable[[], Case]]]:
    for name, load in real_models.MODELS.items():
        yield name, load
    for stem in sorted(zoo.ONNX_FILES):
        yield f"{stem}.onnx", partial(zoo_file, stem, folder)
    for name, entry in sorted(zoo.ENTRIES.items()):
        yield f"{name} (module)", partial(zoo_module, entry)


def zoo_file(stem: str, folder: Path) -> Case:
    path = folder / f"{stem}.onnx"
    if not path.exists():
        zoo.export_file(stem, unfinished := path.with_suffix(".partial"))
        unfinished.replace(path)
    return path, {"args": zoo.ENTRIES[stem.split(".")[0]].sample()}


def zoo_module(entry: Any) -> Case:
    return entry.build(), {"args": entry.sample()}


def try_cell(load: Callable[[], Case], target: str) -> str:
    """The distance from the reference, or why there is none."""
    model, pins = load()
    try:
        compiled = tms.compile(model, output_type=target, **pins)
    except UnsupportedOpsError as error:
        return f"✗ lacks {', '.join(error.ops)}"
    except tms.DynamicShapeError as error:
        return f"✗ not static: {error.report.causes[0].reason}"
    except tms.Error as error:
        print(error, file=sys.stderr)
        return f"✗ {str(error).splitlines()[0]}"
    if re.search(r"tensor<[^>]*\?", compiled.module.operation.get_asm(large_resource_limit=0)):
        return "✗ a dynamic dim is left"
    verification = compiled.verify()
    if verification.error:
        return f"✗ does not run: {verification.error.splitlines()[0]}"
    distance = f"{verification.distance:.0e}" if verification.distance else "0"
    return f"{PASSED} {distance}" if verification else f"✗ differs by {distance}"


def render(names: list[str], cells: dict[str, str]) -> str:
    table = [["Model", *TARGETS.values()], ["---"] * (1 + len(TARGETS))]
    table += [[name, *(cells.get(f"{name}/{t}", "not run") for t in TARGETS)] for name in names]
    return "".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |\n" for row in table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", default=[""], help="rows whose name holds this text")
    parser.add_argument("--output-type", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--fresh", action="store_true", help="also redo the cells that verified")
    parser.add_argument("--cache", type=Path, default=ROOT / "build" / "support-table")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    store = options.cache / "cells.json"
    cells: dict[str, str] = json.loads(store.read_text()) if store.exists() else {}
    names = []
    for name, load in rows(options.cache):
        names.append(name)
        load_once = cache(load)
        for target in options.output_type if any(text in name for text in options.only) else ():
            key = f"{name}/{target}"
            if options.fresh or not cells.get(key, "").startswith(PASSED):
                cells[key] = try_cell(load_once, target)
                print(f"{name}, {target}: {cells[key]}", file=sys.stderr)
                store.with_suffix(".partial").write_text(json.dumps(cells, indent=1))
                store.with_suffix(".partial").replace(store)
    PAGE.write_text(TABLE.sub(lambda _: render(names, cells), PAGE.read_text()))


if __name__ == "__main__":
    main()
