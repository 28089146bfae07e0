"""Where the diagnostics of a command go."""

import sys
from collections.abc import Iterable

from torch_mlir_static_opt import diagnostics
from torch_mlir_static_opt.command import Command
from torch_mlir_static_opt.diagnostics import Diagnostic, Input
from torch_mlir_static_opt.expectations import Expectations

_HIDDEN_SEVERITIES = {"errors": ("warning", "remark"), "warnings": ("remark",)}


class Reporter:
    """Prints diagnostics, or holds them against the expected ones, and keeps the exit status."""

    def __init__(self, command: Command, source: Input) -> None:
        self.status = 0
        self.errors = 0
        self._source = source
        self._shows_op = command.is_on("mlir-print-op-on-diagnostic", default=True)
        level = command.value("mlir-diagnostic-verbosity-level")
        self._hidden = _HIDDEN_SEVERITIES.get(level or "", ())
        self._expectations = None
        if command.has("verify-diagnostics"):
            only_expected = command.value("verify-diagnostics") == "only-expected"
            self._expectations = Expectations(source, only_expected)
            self._complain(self._expectations.read())

    def report(self, found: list[Diagnostic], text: str | None = None) -> None:
        """Take a diagnostic and its notes. `text` is how torch-mlir-opt printed it, if it did."""
        first = found[0]
        self.errors += first.severity == "error"
        if self._expectations or not self._shows_op:
            found = [d for d in found if not d.message.startswith("see current operation:")]
        if self._expectations:
            for diagnostic in found:
                if diagnostic is first or diagnostic.message != "called from":
                    self._complain(self._expectations.check(diagnostic))
        elif text is not None:
            sys.stderr.write(text)
        elif first.severity not in self._hidden:
            for diagnostic in found:
                sys.stderr.write(diagnostics.render(diagnostic, self._source))

    def chunk_failed(self) -> None:
        if not self._expectations:
            self.status = 1

    def finish(self) -> None:
        if self._expectations:
            self._complain(self._expectations.unmet())

    def _complain(self, complaints: Iterable[Diagnostic]) -> None:
        for complaint in complaints:
            self.status = 1
            sys.stderr.write(diagnostics.render(complaint, self._source))
