"""Joins finished programs, each with one entry point, into a module that holds each weight once.

It comes after the back end, so that it sees the weights as they are stored, and serves `merge`.
"""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from torch_mlir import ir

from torch_mlir_static.errors import InputError
from torch_mlir_static.ir import modules, ops, pass_runner, writing
from torch_mlir_static.linking import sharing
from torch_mlir_static.linking.constants import Pool, Weight, assign, constants_in
from torch_mlir_static.program import Program


class Linker:
    """Brings programs into one context, in which equal weights are one attribute."""

    def __init__(self, context: ir.Context) -> None:
        """`context` is a new one that can parse the programs."""
        self._context, self._pool = context, Pool(context)

    def add(self, name: str, program: Program) -> Program:
        """A copy of `program` whose entry point is `name`. It shares weights with the others."""
        module = self._moved(program.module)
        _rename(module, program.main.name, name)
        weights = {key: self._pool.array(array) for key, array in program.main.weights.items()}
        entries = [replace(program.main, name=name, weights=weights)]
        return replace(program, module=module, entries=entries, weights={}, arrays={})

    def _moved(self, source: ir.Module) -> ir.Module:
        """Bytecode carries the ops to our context, and the pool the weights."""
        light, pooled = modules.clone(source), {}
        for place, (op, value) in enumerate(constants_in(light)):
            if weight := Weight.of(value):
                pooled[place] = self._pool.attribute(weight)
                assign(op, weight.blank(op.context))
        stream = io.BytesIO()
        writing.write_bytecode(light, stream)
        module = ir.Module.parse(stream.getvalue(), self._context)
        for place, (op, _) in enumerate(constants_in(module)):
            if place in pooled:
                assign(op, pooled[place])
        return module


def link(parts: Sequence[Program]) -> Program:
    """One program with the entry points of `parts`, which one `Linker` gave."""
    entries = [part.main for part in parts]
    for name, count in Counter(entry.name for entry in entries).items():
        if count > 1:
            raise InputError(f"two entry points would have the name {name!r}")
    module = modules.clone(parts[0].module)
    for part in parts[1:]:
        for op in part.module.body.operations:
            op.operation.clone(ir.InsertionPoint(module.body))
    sharing.share(module)
    is_external = any(part.options.external_weights for part in parts)
    options = replace(parts[0].options, external_weights=is_external)
    return replace(parts[0], module=module, entries=entries, options=options)


def extract(module: ir.Module, name: str) -> ir.Module:
    """A copy of `module` whose only function is its entry point `name`."""
    module = modules.clone(module)
    public = {ops.symbol(f): f for f in ops.functions(module) if _is_public(f)}
    if public.pop(name, None) is None:
        known = ", ".join(map(repr, public))
        raise InputError(f"the module has no entry point {name!r}; it has {known}")
    for function in public.values():
        function.attributes["sym_visibility"] = ir.StringAttr.get("private", module.context)
    pass_runner.run(module, "symbol-dce,inline{default-pipeline=cse}", f"extracting {name}")
    return module


def _is_public(function: ir.Operation) -> bool:
    attributes = function.attributes
    return "sym_visibility" not in attributes or attributes["sym_visibility"].value == "public"


def _rename(module: ir.Module, entry: str, name: str) -> None:
    """The entry point becomes `name`, and lends that to the other symbols as a prefix."""
    symbols = [op.operation for op in module.body.operations if "sym_name" in op.attributes]
    with module.context:
        for op in sorted(symbols, key=lambda op: op.attributes["sym_name"].value == entry):
            old = op.attributes["sym_name"].value
            new = name if old == entry else f"{name}.{old}"
            ir.SymbolTable.replace_all_symbol_uses(old, new, module.operation)
            ir.SymbolTable.set_symbol_name(op, new)
            if old != entry:
                op.attributes["sym_visibility"] = ir.StringAttr.get("private")
