"""The command makes no dry run of torch-mlir's passes, and starts afresh if one crashes."""

import os
import sys

from torch_mlir_static.cli.console import Console
from torch_mlir_static.errors import Error
from torch_mlir_static.ir import pass_runner


def on_crash(model: str, console: Console) -> None:
    """Only for a process that is the command. A model in a pipe could not be read again."""

    def restart(error: Error) -> None:
        if isinstance(error, pass_runner.PassCrashError):
            console.note("torch-mlir crashed: starting again, with its passes tried apart first")
            os.execve(
                sys.executable, sys.orig_argv, {**os.environ, pass_runner.DRY_RUN_VARIABLE: "1"}
            )

    if not os.environ.get(pass_runner.DRY_RUN_VARIABLE) and os.path.isfile(model):  # noqa: PTH113
        pass_runner.skip_dry_runs(restart)
