"""Prints IR under the command's printing flags."""

import io
from typing import Any

from torch_mlir import ir

from torch_mlir_static_opt import binary
from torch_mlir_static_opt.command import Command
from torch_mlir_static_opt.reading import StockRefusalError

# Each flag with its keyword in the bindings.
_SWITCHES = {
    "mlir-print-debuginfo": "enable_debug_info",
    "mlir-pretty-debuginfo": "pretty_debug_info",
    "mlir-print-op-generic": "print_generic_op_form",
    "mlir-print-local-scope": "use_local_scope",
    "mlir-use-nameloc-as-prefix": "use_name_loc_as_prefix",
    "mlir-print-assume-verified": "assume_verified",
    "mlir-print-skip-regions": "skip_regions",
}
_LIMITS = {
    "mlir-elide-elementsattrs-if-larger": "large_elements_limit",
    "mlir-elide-resource-strings-if-larger": "large_resource_limit",
}
# The bindings lack these, so the binary prints when one is given. It does not always print, since
# it cannot read all the dialects that its own passes produce.
_ONLY_IN_THE_BINARY = {
    "elide-resource-data-from-bytecode",
    "emit-bytecode-producer",
    "emit-bytecode-version",
    "mlir-print-elementsattrs-with-hex-if-larger",
    "mlir-print-unique-ssa-ids",
    "mlir-print-value-users",
}
_ALSO_FOR_THE_BINARY = {"allow-unregistered-dialect", "emit-bytecode", "no-implicit-module"}


def keywords(command: Command) -> dict[str, Any]:
    """The arguments of `Operation.get_asm` that the command asks for."""
    found: dict[str, Any] = {key: True for flag, key in _SWITCHES.items() if command.is_on(flag)}
    for flag, key in _LIMITS.items():
        if limit := command.value(flag):
            found[key] = int(limit, 16 if limit.startswith("0x") else 10)
    return found


def output(op: ir.Operation, command: Command) -> bytes:
    """What the command writes for `op`."""
    if any(map(command.has, _ONLY_IN_THE_BINARY)):
        flags = {*_SWITCHES, *_LIMITS, *_ONLY_IN_THE_BINARY, *_ALSO_FOR_THE_BINARY}
        done = binary.call(command.arguments(flags), _bytecode(op))
        if done.returncode:
            raise StockRefusalError(done.stderr.decode(errors="replace"))
        return done.stdout
    if command.is_on("emit-bytecode"):
        return _bytecode(op)
    text: bytes = op.get_asm(binary=True, **keywords(command))
    return text + b"\n"


def _bytecode(op: ir.Operation) -> bytes:
    buffer = io.BytesIO()
    op.write_bytecode(buffer)
    return buffer.getvalue()
