"""The flags that watch a pipeline run: IR dumps, statistics and times."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from torch_mlir import ir
from torch_mlir.passmanager import PassDisplayMode, PassManager

from torch_mlir_static.support.pipelines import Step
from torch_mlir_static_opt import printing, table
from torch_mlir_static_opt.command import Command, is_ours

_DUMP_KEYWORDS = {
    "enable_debug_info",
    "large_elements_limit",
    "large_resource_limit",
    "print_generic_op_form",
}


class Instrumentation:
    def __init__(self, command: Command) -> None:
        self._command = command
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._only_changes = command.is_on("mlir-print-ir-after-change")
        self._only_failures = command.is_on("mlir-print-ir-after-failure")
        self._module_scope = command.is_on("mlir-print-ir-module-scope")
        self.tells_passes_apart = any(
            map(command.has, ("mlir-timing", "mlir-print-ir-before", "mlir-print-ir-after"))
        )
        """Whether torch-mlir passes must run one at a time."""

    def attach(self, manager: PassManager, name: str) -> None:
        """Have `manager`, which runs passes from the one called `name` on, report itself."""
        before, after = self._dumps("before", name), self._dumps("after", name)
        if before or after:
            flags = printing.keywords(self._command)
            manager.enable_ir_printing(
                print_before_all=before,
                print_after_all=after,
                print_module_scope=self._module_scope,
                print_after_change=self._only_changes,
                print_after_failure=self._only_failures,
                **{key: flags[key] for key in flags.keys() & _DUMP_KEYWORDS},
            )
        if self._command.is_on("mlir-pass-statistics"):
            as_list = self._command.value("mlir-pass-statistics-display") == "list"
            manager.enable_statistics(PassDisplayMode.LIST if as_list else PassDisplayMode.PIPELINE)

    def ensure_statistics(self, op: ir.Operation) -> None:
        """Our passes keep no statistics, but a pipeline of them alone still owes its report."""
        steps = (inner for step in self._command.steps for inner in step.passes())
        if self._command.is_on("mlir-pass-statistics") and all(map(is_ours, steps)):
            manager = PassManager(op.name, op.context)
            self.attach(manager, "")
            manager.run(op)

    @contextmanager
    def dumping(self, step: Step, op: ir.Operation) -> Iterator[None]:
        """Dump `op` around one of our passes, as a pass manager would."""
        if self._dumps("before", step.name):
            self._dump(f"Before {_title(step, op)}", op)
        dumps_after = self._dumps("after", step.name)
        original = str(op) if dumps_after and self._only_changes else None
        try:
            yield
        except Exception:
            if dumps_after:
                self._dump(f"After {_title(step, op, ' Failed')}", op)
            raise
        if dumps_after and not self._only_failures and (original is None or original != str(op)):
            self._dump(f"After {_title(step, op)}", op)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[name] += time.perf_counter() - started

    def report_times(self) -> None:
        if not self._command.is_on("mlir-timing"):
            return
        total = sum(self._seconds.values())
        rule = f"==={'-' * 73}==="
        lines = [rule, "... Execution time report ...".center(80).rstrip(), rule]
        lines += [f"  Total Execution Time: {total:.4f} seconds", ""]
        lines.append("  ----Wall Time----  ----Name----")
        for name, seconds in [*self._seconds.items(), ("Total", total)]:
            lines.append(f"  {seconds:8.4f} ({seconds / total:6.1%})  {name}")
        print(*lines, sep="\n", file=sys.stderr)

    def _dumps(self, when: str, name: str) -> bool:
        return (
            self._command.is_on(f"mlir-print-ir-{when}-all")
            or name in self._command.values(f"mlir-print-ir-{when}")
            or (when == "after" and self._only_failures)
        )

    def _dump(self, title: str, op: ir.Operation) -> None:
        flags = printing.keywords(self._command)
        if self._module_scope:
            named = "sym_name" in op.attributes
            symbol = f": @{op.attributes['sym_name'].value}" if named else ""
            title += f" ('{op.name}' operation{symbol})"
            while op.parent is not None:
                op = op.parent
        elif op.parent is not None:
            flags["use_local_scope"] = True
        print(f"// -----// IR Dump {title} //----- //\n{op.get_asm(**flags)}\n", file=sys.stderr)


def _title(step: Step, op: ir.Operation, outcome: str = "") -> str:
    if step.name != "canonicalize":
        return f"{step.name.title().replace('-', '')}Pass{outcome}: {step}"
    stock_step = step._replace(options=table.stock_options(step))
    with_defaults = str(PassManager.parse(f"any({stock_step})", op.context))
    return f"CanonicalizerPass{outcome}: {with_defaults.removeprefix('any(')[:-1]}"
