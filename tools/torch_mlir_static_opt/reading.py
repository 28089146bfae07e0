"""Has torch-mlir-opt judge the command and parse the input, so that errors are in its words."""

import re
import sys
from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from torch_mlir_static.support.pipelines import Step
from torch_mlir_static_opt import binary, diagnostics, table
from torch_mlir_static_opt.command import DEBUG_FLAGS, Command, is_ours
from torch_mlir_static_opt.diagnostics import Diagnostic, Input

_PARSER_FLAGS = {
    "allow-unregistered-dialect",
    "mlir-diagnostic-verbosity-level",
    "mlir-disable-diagnostic-notes",
    "mlir-print-op-on-diagnostic",
    "no-implicit-module",
    "split-input-file",
    "verify-roundtrip",
}
_PRINTER_FLAGS = {"mlir-print-debuginfo", "mlir-print-local-scope"}
_UNMET_EXPECTATION = re.compile(r'expected \w+ ".*" was not produced')
_SEPARATOR = "<next chunk for torch-mlir-static-opt>"


class StockRefusalError(Exception):
    """The binary turned the command down, in these words."""


class Chunk(NamedTuple):
    """One part of a split input, or the whole of another."""

    bytecode: bytes
    """Empty where it does not parse."""
    diagnostics: list[tuple[Diagnostic, str]]


def rehearse(command: Command) -> None:
    """Let torch-mlir check the flags and the pipeline, on an empty module."""
    names = {name for name, value in command.flags if name != "verify-diagnostics" or value}
    names -= {"o", "p", "pass-pipeline", "split-input-file", *DEBUG_FLAGS}
    passes = [inner for step in command.steps for inner in step.passes()]
    is_plain = all(is_ours(step) and not _as_stock(step).options for step in passes)
    is_well_formed = not command.pipeline or (command.pipeline.nested and not command.pass_flags)
    if is_plain and is_well_formed and not names:
        return

    arguments = command.arguments(names - {"no-implicit-module"})
    arguments += [f"--{step.name}={step.options}" for step in map(_as_stock, command.pass_flags)]
    if command.pipeline:
        arguments.append(f"--pass-pipeline={_as_stock(command.pipeline)}")
    # The dump comes once the command is accepted. Whether the passes then succeed does not matter.
    said = binary.call([*arguments, "--dump-pass-pipeline"]).stderr.decode(errors="replace")
    if "Pass Manager with" not in said:
        raise StockRefusalError(said)
    if command.is_on("dump-pass-pipeline"):
        dump = said[said.index("Pass Manager with") :].partition("\n\n")[0]
        sys.stderr.write(_restore_our_names(dump, passes) + "\n\n")


def _as_stock(step: Step) -> Step:
    """`step` with a harmless torch-mlir pass in the place of each that only we have."""
    if step.nested is not None:
        return step._replace(nested=tuple(map(_as_stock, step.nested)))
    if step.name == "canonicalize":
        return step._replace(options=table.stock_options(step))
    return Step("print-op-stats") if step.name.startswith("torch-static-") else step


def _restore_our_names(dump: str, passes: list[Step]) -> str:
    stand_ins = (step for step in passes if _as_stock(step).name == "print-op-stats")
    first, *others = dump.split("print-op-stats{json=false}")
    return first + "".join(f"{step}{rest}" for step, rest in zip(stand_ins, others, strict=False))


def open_input(command: Command) -> Input:
    if command.input == "-":
        return Input("<stdin>", sys.stdin.buffer.read())
    path = Path(command.input)
    if path.exists() and not path.is_dir() and not path.is_file():  # A pipe can be read only once.
        return Input("<stdin>", path.read_bytes())
    return Input(command.input)


def read(command: Command, source: Input) -> list[Chunk]:
    inputs = command.inputs if source.content is None else ["-", *command.inputs[1:]]
    arguments = command.arguments(_PARSER_FLAGS | _PRINTER_FLAGS)
    arguments += ["--emit-bytecode", f"--output-split-marker={_SEPARATOR}", "--", *inputs]
    done = binary.call(arguments, source.content or b"")
    said = done.stderr.decode(errors="replace")
    # torch-mlir complains of unmet expectations even when it is not asked to verify them.
    found = [
        pair for pair in diagnostics.parse(said) if not _UNMET_EXPECTATION.match(pair[0].message)
    ]
    if done.returncode not in (0, 1) or (done.returncode and not found):
        raise StockRefusalError(said)
    if not done.stdout and not done.returncode:  # An empty file splits into no chunks.
        return []

    chunks = [Chunk(part, []) for part in done.stdout.split(f"{_SEPARATOR}\n".encode())]
    marker = command.split_marker
    cuts = (
        [n for n, line in enumerate(source.lines, 1) if marker in line] if marker and found else []
    )
    index = 0
    for diagnostic, text in found:
        place = diagnostic.place
        if place and place.file == source.name and diagnostic.severity != "note":
            index = min(bisect_right(cuts, place.line), len(chunks) - 1)
        if diagnostic.message.startswith("near miss with file split marker"):
            sys.stderr.write(text)  # About the file, not about its IR: never verified.
        else:
            chunks[index].diagnostics.append((diagnostic, text))
    return chunks
