"""A command that needs the plugin: torch-mlir parses, then each chunk is run and printed here."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext

from torch_mlir_static.errors import Error
from torch_mlir_static.support import bindings
from torch_mlir_static_opt import reading, table
from torch_mlir_static_opt.command import DEBUG_FLAGS, Command
from torch_mlir_static_opt.reporter import Reporter

# These hook into the binary's own pass manager or context, which our passes do not run in.
_WITHOUT_EFFECT = (
    "irdl-file",
    "log-actions-to",
    "mlir-debug-counter",
    "mlir-generate-reproducer",
    "mlir-pass-pipeline-crash-reproducer",
    "mlir-print-ir-tree-dir",
    "profile-actions-to",
    "remarks-output-file",
    "run-reproducer",
)


def run(command: Command) -> int:
    try:
        return _run(command)
    except reading.StockRefusalError as refusal:
        sys.stderr.write(str(refusal))
    except Error as error:
        print(f"torch-mlir-static-opt: {error}", file=sys.stderr)
    return 1


def _run(command: Command) -> int:
    passes = table.check_steps(command.steps)
    reading.rehearse(command)
    for flag in filter(command.has, _WITHOUT_EFFECT):
        print(f"warning: --{flag} has no effect beside the plugin's passes", file=sys.stderr)
    source = reading.open_input(command)
    chunks = reading.read(command, source)

    is_light = all(found.is_light for found in passes)
    if is_light:
        bindings.import_lightly()
    from torch_mlir_static.ir import pass_runner
    from torch_mlir_static_opt.chunks import Processor

    pass_runner.skip_dry_runs(_leave)
    reporter = Reporter(command, source)
    processor = Processor(command, source, reporter, is_light)
    separator = f"{command.output_split_marker}\n" if command.output_split_marker else ""
    with _debugging(command):
        output = separator.encode().join([processor.process(chunk) for chunk in chunks])
    processor.finish()
    reporter.finish()
    _write(output, command.value("o") or "-", succeeded=reporter.status == 0)
    return reporter.status


def _leave(error: Error) -> None:
    """A pass has crashed or hung in this process, so no other chunk may run."""
    print(f"torch-mlir-static-opt: {error}", file=sys.stderr, flush=True)
    os._exit(1)


def _debugging(command: Command) -> AbstractContextManager[None]:
    if not any(map(command.has, DEBUG_FLAGS)):
        return nullcontext()
    from torch_mlir_static.debug import debugging

    disable = command.values("disable-rewrites")
    return debugging(disable=disable, rewrites=command.is_on("debug-rewrites"))


def _write(output: bytes, destination: str, succeeded: bool) -> None:
    if destination == "-":
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    elif succeeded:
        from torch_mlir_static.support.files import atomic

        with atomic(destination) as stream:
            stream.write(output)
