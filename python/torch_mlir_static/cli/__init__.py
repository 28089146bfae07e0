"""The `torch-mlir-static` command."""

import gc
import io
import os
import signal
import sys
from argparse import Namespace

from torch_mlir_static import __version__
from torch_mlir_static.cli import arguments
from torch_mlir_static.cli.console import Console
from torch_mlir_static.errors import DynamicShapeError, Error, InternalError
from torch_mlir_static.support import faults

TRACEBACK_VARIABLE = "TORCH_MLIR_STATIC_TRACEBACK"
_ALLOCATIONS_BETWEEN_COLLECTIONS = 300_000


def script() -> int:
    """`main` in a process that does nothing else, and so may change its settings for speed."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)  # What imports allocate is no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's would only spin beside us.
    status = main(is_alone=True)
    gc.freeze()  # Nor need Python look for any as it exits.
    return status


def main(argv: list[str] | None = None, *, is_alone: bool = False) -> int:
    """Run the command, and give its exit status."""
    console = Console()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with console.reporting_warnings():
            status = _run(arguments.parse(argv), console, is_alone)
        sys.stdout.flush()
    except KeyboardInterrupt:
        console.say("interrupted")
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _drop_stdout()
        return 128 + signal.SIGPIPE
    except Exception as error:
        if os.environ.get(TRACEBACK_VARIABLE):
            raise
        _drop_stdout()
        return _report(faults.as_error(error, "running the command"), console)
    return status


def _run(options: Namespace, console: Console, is_alone: bool) -> int:
    if options.version:
        print(f"torch-mlir-static {__version__} (torch-mlir {_version('torch-mlir')})")
        return 0
    if options.bindir:
        from torch_mlir_static_opt import bindir

        print(bindir())
        return 0
    from torch_mlir_static.cli import commands, restart
    from torch_mlir_static.debug import debugging
    from torch_mlir_static.ir import internals, ops

    if is_alone:
        internals.load_no_op_classes()
        ops.take_no_locks()
        restart.on_crash(options.model, console)
    console.quiet = options.quiet
    with debugging(
        disable=options.disable_rewrites,
        rewrites=options.debug_rewrites,
        print_ir=options.print_ir_after_all,
    ):
        status: int = getattr(commands, options.command)(options, console)
    return status


def _version(distribution: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "from source"


def _report(error: Error, console: Console) -> int:
    if isinstance(error, DynamicShapeError):
        from torch_mlir_static.report import text

        console.say(text.render(error.report, console.colour))
    else:
        console.error(str(error))
    if isinstance(error, InternalError):
        console.say(f"{TRACEBACK_VARIABLE}=1 shows where it is.")
    for note in getattr(error, "__notes__", ()):
        console.say(note)
    return error.exit_status


def _drop_stdout() -> None:
    """Forget what stdout cannot take, or Python would try again as it exits, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
