"""Takes one chunk of the input from torch-mlir's bytecode to the command's output."""

from torch_mlir import ir

from torch_mlir_static.errors import Error
from torch_mlir_static_opt import contexts, printing
from torch_mlir_static_opt.command import Command
from torch_mlir_static_opt.diagnostics import Input
from torch_mlir_static_opt.instrumentation import Instrumentation
from torch_mlir_static_opt.reading import Chunk
from torch_mlir_static_opt.reporter import Reporter
from torch_mlir_static_opt.runner import Runner


class Processor:
    def __init__(self, command: Command, source: Input, reporter: Reporter, is_light: bool) -> None:
        self._command = command
        self._reporter = reporter
        self._is_light = is_light
        self._instrumentation = Instrumentation(command)
        self._runner = Runner(command, source, self._instrumentation)

    def process(self, chunk: Chunk) -> bytes:
        """The output for `chunk`: nothing if it fails."""
        for diagnostic, text in chunk.diagnostics:
            self._reporter.report([diagnostic], text)
        output = self._run(chunk.bytecode) if chunk.bytecode else None
        if output is None:
            self._reporter.chunk_failed()
        return output or b""

    def finish(self) -> None:
        self._instrumentation.report_times()

    def _run(self, bytecode: bytes) -> bytes | None:
        errors_before = self._reporter.errors
        with self._instrumentation.timing("Parser"):
            context = contexts.new_context(self._command, bytecode, not self._is_light)
            contexts.listen(context, self._reporter.report)
        location = ir.Location.unknown(context)
        try:
            with self._instrumentation.timing("Parser"):
                root = contexts.parse(self._command, bytecode, context)
            location = root.operation.location
            self._runner.run(root)
        except ir.MLIRError:  # Its diagnostics have been heard.
            return None
        except Error as error:
            if self._reporter.errors == errors_before:
                location.emit_error(str(error))
            return None
        with self._instrumentation.timing("Output"):
            return printing.output(root.operation, self._command)
