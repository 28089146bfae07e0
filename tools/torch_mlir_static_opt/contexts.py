"""Loads a chunk's bytecode into this process, and hears the diagnostics about it."""

from collections.abc import Callable, Iterator
from importlib import import_module

from torch_mlir import ir
from torch_mlir._mlir_libs import _torchMlir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.ir.bytecode import readable
from torch_mlir_static_opt.command import Command
from torch_mlir_static_opt.diagnostics import Diagnostic, Place

# The bindings cannot load these dialects by name, but running a pass that depends on one does.
_LOADING_PASSES = {
    b"torch_c": "torch-func-backend-type-conversion",
    b"tm_tensor": "func.func(convert-torch-to-tmtensor)",
    b"stablehlo": "func.func(convert-torch-to-stablehlo)",
    b"chlo": "func.func(convert-torch-to-stablehlo)",
    b"vhlo": "stablehlo-legalize-to-vhlo",
}
_CALL_STACK_LIMIT = 10


def new_context(command: Command, bytecode: bytes, with_all_dialects: bool) -> ir.Context:
    context = ir.Context(load_on_create_dialects=None if with_all_dialects else [])
    _torchMlir.register_dialect(context)
    context.allow_unregistered_dialects = command.is_on("allow-unregistered-dialect")
    if b"vhlo" in bytecode:
        import_module("torch_mlir._mlir_libs._stablehlo").register_stablehlo_passes()
    if loaders := {name for dialect, name in _LOADING_PASSES.items() if dialect in bytecode}:
        empty = ir.Module.create(ir.Location.unknown(context))
        PassManager.parse(f"builtin.module({','.join(loaders)})", context).run(empty.operation)
    return context


def parse(command: Command, bytecode: bytes, context: ir.Context) -> ir.Module | ir.Operation:
    """The top-level op: a module, unless `--no-implicit-module` lets it be another."""
    module = ir.Module.parse(readable(bytecode), context)
    made_by_this_parse = module.operation.location == ir.Location.file("-", 0, 0, context=context)
    if made_by_this_parse and command.is_on("no-implicit-module"):
        return module.body.operations[0].detach_from_parent().operation
    return module


def listen(context: ir.Context, listener: Callable[[list[Diagnostic]], None]) -> None:
    """Call `listener` with each diagnostic in `context`, followed by its notes."""

    def handle(diagnostic: ir.Diagnostic) -> bool:
        listener(list(_flatten(diagnostic)))
        return True

    context.attach_diagnostic_handler(handle)
    context.emit_error_diagnostics = True


def _flatten(diagnostic: ir.Diagnostic) -> Iterator[Diagnostic]:
    location = diagnostic.location
    yield _at(location, diagnostic.severity.name.lower(), diagnostic.message)
    for _ in range(_CALL_STACK_LIMIT):
        call = _find(location, ir.CallSiteLoc)
        if call is None:
            break
        location = call.caller
        yield _at(location, "note", "called from")
    for note in diagnostic.notes:
        yield _at(note.location, "note", note.message)._replace(
            shows_line=note.location != location
        )
        location = note.location


def _at(location: ir.Location, severity: str, message: str) -> Diagnostic:
    if (found := _find(location, ir.FileLineColLoc)) is not None:
        return Diagnostic(
            severity, message, Place(found.filename, found.start_line, found.start_col)
        )
    is_unknown = isinstance(location, ir.UnknownLoc)
    return Diagnostic(severity, message if is_unknown else f"{location}: {message}")


def _find(location: ir.Location, kind: type) -> ir.Location | None:
    """The first location of `kind` in `location`."""
    if isinstance(location, kind):
        return location
    parts = []
    if isinstance(location, ir.NameLoc):
        parts = [location.child_loc]
    elif isinstance(location, ir.CallSiteLoc):
        parts = [location.callee, location.caller]
    elif isinstance(location, ir.FusedLoc):
        parts = location.locations
    return next((found for part in parts if (found := _find(part, kind)) is not None), None)
