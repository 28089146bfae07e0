"""`compile`, `explain` and `verify`. Each gives the exit status."""

from __future__ import annotations

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from torch_mlir_static import backends
from torch_mlir_static.cli.console import Console, wants_colour
from torch_mlir_static.cli.values import parse_buckets
from torch_mlir_static.errors import DynamicShapeError, InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.report import text
from torch_mlir_static.support import files, progress

if TYPE_CHECKING:
    from collections.abc import Iterator

    from torch_mlir_static.program import Program
    from torch_mlir_static.run.compiled import Compiled

STANDARD_STREAM = "-"


def compile(options: Namespace, console: Console) -> int:
    started = time.perf_counter()
    path = None if options.output == STANDARD_STREAM else options.output
    weights = _weights_path(path) if options.external_weights else None
    outputs = {"-o": path, "--external-weights": weights, "--guards": options.guards}
    _check_outputs(options.model, outputs)
    backend = backends.named(options.output_type)
    backend.writer(path or STANDARD_STREAM)  # It refuses the suffix of another output type.
    with _working(console):
        compiled = _compile(options, _request(options), _pins(options))
        progress.enter("writing")
        if path is not None:
            compiled.save(path, locations=options.locations)
        if options.guards is not None:
            compiled.guards.save(options.guards)
    if path is None:
        backend.print(compiled.module, sys.stdout.buffer, options.locations)
        sys.stdout.flush()
    console.note(text.summary(compiled.report, time.perf_counter() - started))
    for line in _quantized_ports(compiled.source):
        console.note(line)
    return 0


def _quantized_ports(program: Program) -> Iterator[str]:
    """What a caller must know to make and to read int8 ports."""
    from torch_mlir_static.run.ports import ports_of

    for entry in program.entries:
        if entry.input_codings or entry.output_codings:
            owner = f"{entry.name}: " if len(program.entries) > 1 else ""
            sides = zip(("input", "output"), ports_of(entry, program.function(entry)), strict=True)
            yield from (
                f"{owner}{side} {port.name!r}: int8{port.describe_shape()}, "
                f"scale {port.scale:.9g}, zero point {port.zero_point}"
                for side, ports in sides
                for port in ports
                if port.scale is not None
            )


def explain(options: Namespace, console: Console) -> int:
    _check_outputs(options.model, {"--html": options.html})
    request = Request(pad=options.pad, state=options.state, record_folds=options.folded)
    try:
        with _working(console):
            report = _compile(options, request, _pins(options)).report
    except DynamicShapeError as error:
        report = error.report
    report = replace(report, folds=(report.folds or ()) if options.folded else None)
    if options.html is not None:
        title = "stdin" if options.model == STANDARD_STREAM else Path(options.model).name
        files.write_text(options.html, report.to_html(title))
    if options.json:
        print(json.dumps(report.to_dict(), indent=2))
    else:
        print(text.render(report, wants_colour(sys.stdout), full=options.all))
    return DynamicShapeError.exit_status if report.causes else 0


def verify(options: Namespace, console: Console) -> int:
    from torch_mlir_static.run import samples

    pins = _pins(options)
    if options.inputs is not None and pins == {"": Pins()} and not options.allow_dynamic:
        pins = {"": samples.pins_of(options.inputs)}
    with _working(console):
        compiled = _compile(options, _request(options), pins)
        names = ("expected", "engine", "seed", "rtol", "atol")
        result = compiled.verify(options.inputs, **{name: getattr(options, name) for name in names})
    (console.note if result.ok else console.say)(str(result))
    return 0 if result.ok else 1


@contextmanager
def _working(console: Console) -> Iterator[None]:
    """Show progress, and keep what a library may print out of the IR or JSON on stdout."""
    with console.showing_progress(), redirect_stdout(sys.stderr):
        yield


def _pins(options: Namespace) -> dict[str, Pins]:
    return parse_buckets(options.input_shape, options.dim, options.max_dim)


def _weights_path(module: str | None) -> str:
    from torch_mlir_static.run.saving import weights_path

    if module is None:
        raise InputError("--external-weights writes a file beside the module, so it needs -o OUT")
    files.check_writable(module)
    return str(weights_path(module))


def _request(options: Namespace) -> Request:
    return Request(
        pad=options.pad,
        state=options.state,
        external_weights=options.external_weights,
        target=backends.named(options.output_type),
        static=not options.allow_dynamic,
        runtime_asserts=options.runtime_asserts,
    )


def _compile(options: Namespace, request: Request, pins: dict[str, Pins]) -> Compiled:
    from torch_mlir_static.compiler import compile_request

    model = sys.stdin.buffer.read() if options.model == STANDARD_STREAM else options.model
    return compile_request(model, request, pins)


def _check_outputs(model: str, outputs: dict[str, str | None]) -> None:
    """Refuse, before any work, an output that cannot be written or would replace another file."""
    taken = {} if model == STANDARD_STREAM else {"the model": model}
    for flag, path in outputs.items():
        if path is None:
            continue
        files.check_writable(path)
        for what, other in taken.items():
            if _is_same_file(path, other):
                raise InputError(f"{flag} {path} would overwrite {what}; choose another name")
        taken[f"the output of {flag}"] = path


def _is_same_file(path: str, other: str) -> bool:
    if not Path(path).exists():
        return os.path.realpath(path) == os.path.realpath(other)
    try:
        return Path(path).is_file() and Path(path).samefile(other)
    except OSError:
        return False
