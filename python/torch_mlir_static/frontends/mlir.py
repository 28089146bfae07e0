"""The frontend for torch-dialect IR: `.mlir`, `.mlirbc` and `ir.Module`."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from torch_mlir import ir

from torch_mlir_static import frontends, passes
from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends import examples, ports
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.guards import Guards
from torch_mlir_static.ir import analysis, bytecode, guarded, labels, native, ops, pass_runner
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.program import Entry, Port, Program

MAX_NESTING = 200
"""How deep brackets may nest in IR text. MLIR's parser recurses, and would overflow its stack."""

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ESCAPES = re.compile(rb"\\\\|((?:\\[89a-fA-F][0-9a-fA-F])+)")
"""An escaped backslash, or a run of escaped bytes beyond ASCII."""


def load(model: Path | bytes | ir.Module, request: Request) -> Program:
    """`bytes` are the contents of a file that came through standard input."""
    if isinstance(model, Path):
        name, data = str(model), _as_utf8(model.read_bytes())
    elif isinstance(model, bytes):
        name, data = "<stdin>", _as_utf8(model)
    else:
        name, data = "the module", _serialize(model)
    # Only the file parser puts the file's name into locations, but it takes the file as it is.
    from_file = isinstance(model, Path) and model.stat().st_size == len(data)
    is_text = not data.startswith(bytecode.MAGIC)
    if (mended := _readable(data) if is_text else bytecode.readable(data)) != data:
        data, from_file = mended, False
    if not is_text and isinstance(model, Path | bytes) and pass_runner.crashes_the_parser(data):
        raise _crashing(name)
    parse = partial(_parse, data, name, from_file)
    module = parse()
    _place_slopes(module)
    return adopt(module, request, parse, data if is_text else b"")


def adopt(
    module: ir.Module, request: Request, unpinned: Callable[[], ir.Module], text: bytes = b""
) -> Program:
    """Pin `module` in place. `unpinned` gives it as it was, and `text` is how it was written."""
    function = ops.entry_function(module)
    dynamic_before = passes.count_dynamic(module)
    declared = ports.inputs_of(function, text)
    inputs, arrays = examples.pin(declared, request)
    ports.specialize(function, inputs)
    if inputs != declared and (failing := _failing(module)):
        _blame_pins(failing, _failing(unpinned()))
    if ports.has_type_bounds(function):
        pass_runner.run(module, "torch-adjust-calling-conventions", "applying type bounds")
    entry = Entry(ops.symbol(function), inputs, arrays, guards=Guards.for_inputs(inputs))
    entry.bounds = request.pins.bounds(inputs)
    entry.output_names = labels.listed_names(function, "outputs")
    if not text or b"onnx." in text:
        for op in frontends.onnx_ops(module):  # What they become is reported by these names.
            origin = replace(Origin.of(op.location), op=ops.name_of(op))
            op.location = origin.to_location(op.context)
    return Program(module, [entry], request, dynamic_before, weights=_resources(module))


def pin_arguments(module: ir.Module, pins: Pins) -> tuple[Port, ...]:
    """Give the arguments of the entry function the pinned shapes. The module still verifies."""
    function = ops.entry_function(module)
    inputs = pins.apply(ports.inputs_of(function))
    ports.specialize(function, inputs)
    return inputs


def _place_slopes(module: ir.Module) -> None:
    """prelu(x, w: [C]) -> prelu(x, w: [C, 1, 1]), as torch-mlir broadcasts along the last dim.

    That is right in what it has made of ONNX, whose slope may fit no other dim.
    """
    for op in ops.find(module, "torch.aten.prelu"):
        x, slope = map(TensorType.of, op.operands)
        if not (x and x.shape and slope and slope.shape and len(slope.shape) == 1):
            continue
        if len(x.shape) > 2 and (x.shape[1] in (None, *slope.shape) or not slope.is_static):
            ones = [1] * (len(x.shape) - 2)
            placed = replace(slope, shape=(*slope.shape, *ones))
            op.operands[1] = Builder(op).op("aten.view", placed, op.operands[1], [-1, *ones])


def _resources(module: ir.Module) -> dict[str, ir.Attribute]:
    """The value of each literal that is a `dense_resource`, by the resource's name."""
    found = {}
    for op in ops.find(module, "torch.vtensor.literal"):
        if not isinstance(value := op.attributes["value"], ir.DenseElementsAttr):
            key = str(value).partition("<")[2].rpartition("> : ")[0]
            found[ir.Attribute.parse(key, op.context).value if key[0] == '"' else key] = value
    found.pop("__elided__", None)
    return found


def _failing(module: ir.Module) -> list[str]:
    """What is wrong with each op that always runs and cannot take its operands."""
    return [
        f"{ops.name_of(op)} at {Origin.of(op.location)} cannot take the pinned shapes: {reason}"
        for op, reason in analysis.raising(module, check_declared=True).items()
        if op.parent.name == "func.func" and op.name != "torch.runtime.assert"
    ]


def _blame_pins(pinned: list[str], unpinned: list[str]) -> None:
    """What fails without the pins too is the model's own fault, which the report names."""
    for problem in pinned:
        if problem not in unpinned:
            raise InputError(problem)


def _as_utf8(data: bytes) -> bytes:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, errors="replace").encode()
    return data


def _readable(text: bytes) -> bytes:
    """MLIR takes any bytes in a name, but one that is not UTF-8 ends Python in its bindings."""

    def mend(match: re.Match[bytes]) -> bytes:
        spelled = bytes.fromhex(match[1].replace(b"\\", b"").decode()) if match[1] else b""
        return match[0] if spelled.decode(errors="ignore").encode() == spelled else b"?"

    text = text if text.isascii() else text.decode(errors="replace").encode()
    return _ESCAPES.sub(mend, text) if b"\\" in text else text


def _serialize(module: ir.Module) -> bytes:
    """Bytecode keeps the locations and the weights, and carries them to another context."""
    try:
        module.operation.verify()
    except ir.MLIRError as error:
        found = error.error_diagnostics
        problem = _first_problem((Origin.of(each.location), each.message) for each in found)
        raise InputError(f"the module is not valid: {problem}") from None
    stream = io.BytesIO()
    module.operation.write_bytecode(stream)
    return stream.getvalue()


def _parse(data: bytes, name: str, from_file: bool) -> ir.Module:
    is_text = not data.startswith(bytecode.MAGIC)
    nesting = native.plugin.tmsMeasureNesting(data, len(data) if is_text else 0)
    if nesting.deepest > MAX_NESTING:
        raise InputError(f"{name}: brackets nest deeper than the limit of {MAX_NESTING}")
    module = guarded.parse(Path(name) if from_file else data, ops.new_context())
    if isinstance(module, guarded.Failure):
        if module.signal:
            guarded.give_up(_crashing(name))
        cut_off = not is_text or nesting.last > 0
        kind = "is cut off or damaged" if cut_off else "is not valid torch-dialect IR"
        raise InputError(f"{name}: {kind}: {_first_problem(module.diagnostics)}")
    if next(ops.functions(module), None) is None:
        raise InputError(f"{name}: holds no function")
    if is_text and not from_file:
        _name_locations(module, name)
    return module


def _crashing(name: str) -> InputError:
    return InputError(f"{name}: is damaged: MLIR's parser crashes on it")


def _name_locations(module: ir.Module, name: str) -> None:
    for op in ops.walk(module):
        place = op.location
        if isinstance(place, ir.FileLineColLoc) and place.filename == "-":
            op.location = ir.Location.file(
                name, place.start_line, place.start_col, context=module.context
            )


def _first_problem(diagnostics: Iterable[tuple[Origin, str]]) -> str:
    for origin, message in diagnostics:
        if "\N{REPLACEMENT CHARACTER}" not in message:
            return f"line {origin.line}: " * bool(origin.line) + message[:300]
    return "it holds bytes that are not text"
