"""`torch-mlir-static-opt`: torch-mlir-opt with the plugin's passes.

torch-mlir-opt cannot load a plugin, so this driver stands in front of it. Start-up time counts
here, since a lit suite starts it once a test: modules are imported where they are first needed.
"""

import os
import signal
import sys
from collections.abc import Sequence

from torch_mlir_static_opt import binary
from torch_mlir_static_opt.binary import stock_binary
from torch_mlir_static_opt.command import Command, UsageError
from torch_mlir_static_opt.shim import bindir

__all__ = ["bindir", "main", "stock_binary"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line. One that needs nothing of ours is handed to torch-mlir-opt."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the pass to end.
    try:
        command = Command.parse(arguments)
        if command.help_flag:
            from torch_mlir_static_opt.usage import print_help

            return print_help(command.help_flag)
        if not command.needs_plugin:
            binary.become(arguments)

        from torch_mlir_static_opt.session import run

        return run(command)
    except (UsageError, ImportError) as error:
        print(f"torch-mlir-static-opt: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
