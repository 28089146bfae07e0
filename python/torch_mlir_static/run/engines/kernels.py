"""Splits a bufferized module into the loops that are worth optimizing and the rest.

LLVM takes minutes to optimize a model that is one function, and without optimization a real model
takes minutes to run. So each loop nest becomes a function, equal nests (one in each layer) share
it, and only the heavy ones go to a module that is optimized.
"""

import math
import re

from torch_mlir import ir

from torch_mlir_static.ir import ops

_MIN_ITERATIONS = 2_000_000
"""Below this, optimizing a nest takes longer than running it as it is."""

_MIN_FOR_GOOD_CODE = 100_000
"""Below this, so does picking good instructions and registers for it."""

_MAX_SHORT = 256

BRIEF = "tms.brief"
"""Marks a function that is better compiled fast than well."""


def outline(module: ir.Module) -> ir.Module:
    """Replace each `linalg.generic` by a call. Gives the heavy callees, which `module` declares."""
    names: dict[str, str] = {}
    with module.context, ir.Location.unknown():
        if all(
            _is_short(op.operands[0].type) for op in ops.walk(module) if op.name == "memref.load"
        ):
            _compile_fast(ops.entry_function(module))
        heavy = ir.Module.create()
        for op in [op for op in ops.walk(module) if op.name == "linalg.generic"]:
            iterations = _iterations(op)
            if is_heavy := iterations >= _MIN_ITERATIONS:
                _reduce_outside(op)
            function, arguments = _as_function(op)
            text = function.get_asm(assume_verified=True)
            if text in names:
                function.erase()
            else:
                names[text] = f"__kernel_{len(names)}"
                function.attributes["sym_name"] = ir.StringAttr.get(names[text])
                if iterations < _MIN_FOR_GOOD_CODE:
                    _compile_fast(function)
                (heavy if is_heavy else module).body.append(function)
                if is_heavy:
                    _declare(function, module)
            callee = {"callee": ir.FlatSymbolRefAttr.get(names[text])}
            ir.Operation.create("func.call", [], arguments, callee, ip=ir.InsertionPoint(op))
            op.erase()
    return heavy


def _compile_fast(function: ir.Operation) -> None:
    function.attributes[BRIEF] = ir.UnitAttr.get()


def _is_short(type: ir.Type) -> bool:
    """Whether a loop outside the kernels, such as a quadratic sort, soon gets through it."""
    return (
        all(0 <= size <= _MAX_SHORT for size in type.shape)
        and math.prod(type.shape) < _MIN_FOR_GOOD_CODE
    )


def _declare(function: ir.Operation, module: ir.Module) -> None:
    attributes = {name: function.attributes[name] for name in function.attributes}
    attributes["sym_visibility"] = ir.StringAttr.get("private")
    module.body.append(ir.Operation.create("func.func", attributes=attributes, regions=1, ip=False))


def _iterations(op: ir.Operation) -> float:
    sizes: dict[str, int] = {}
    for operand, indexing in zip(op.operands, op.attributes["indexing_maps"], strict=True):
        shape = getattr(operand.type, "shape", ())
        sizes |= dict(zip(map(str, indexing.value.results), shape, strict=True))
    loops = [size for index, size in sizes.items() if re.fullmatch(r"d\d+", index)]
    return math.inf if any(size < 0 for size in loops) else math.prod(loops)


def _reduce_outside(op: ir.Operation) -> None:
    """In a matrix product or convolution, make the last dim of the result the innermost loop.

    That loop reads memory in order and vectorizes, and each sum keeps the order of its terms.
    """
    kinds = list(op.attributes["iterator_types"])
    maps = [attribute.value for attribute in op.attributes["indexing_maps"]]
    uses_index = any(inner.name == "linalg.index" for inner in ops.walk(op))
    if len(maps) != 3 or uses_index or not maps[-1].results:
        return
    last = maps[-1].results[len(maps[-1].results) - 1]
    if not isinstance(last, ir.AffineDimExpr):
        return
    order = [dim for dim in range(len(kinds)) if dim != last.position] + [last.position]
    renaming = ir.AffineMap.get_permutation([order.index(dim) for dim in range(len(kinds))])
    renamed = [
        ir.AffineMap.get(len(kinds), 0, [index.compose(renaming) for index in old.results])
        for old in maps
    ]
    op.attributes["indexing_maps"] = ir.ArrayAttr.get(list(map(ir.AffineMapAttr.get, renamed)))
    op.attributes["iterator_types"] = ir.ArrayAttr.get([kinds[dim] for dim in order])


def _as_function(op: ir.Operation) -> tuple[ir.Operation, list[ir.Value]]:
    """A function with no parent that holds a copy of `op`, and the values to call it with."""
    function = ir.Operation.create("func.func", regions=1, ip=False).operation
    block = function.regions[0].blocks.append()
    copy = op.clone(ir.InsertionPoint(block)).operation
    inner = ops.walk(copy)
    inside: dict[ir.Value, ir.Value] = {}
    for nested in inner:
        blocks = [each for region in nested.regions for each in region.blocks]
        for value in [*nested.results, *(value for each in blocks for value in each.arguments)]:
            inside[value] = value
    arguments = []
    for user in inner:
        for position, value in enumerate(list(user.operands)):
            if value not in inside:
                source = ops.producer(value)
                if source is not None and source.name == "arith.constant":
                    inside[value] = source.clone(ir.InsertionPoint(copy)).result
                else:
                    inside[value] = block.add_argument(value.type, op.location)
                    arguments.append(value)
            user.operands[position] = inside[value]
    ir.Operation.create("func.return", ip=ir.InsertionPoint(block))
    type = ir.FunctionType.get([value.type for value in arguments], [])
    function.attributes["function_type"] = ir.TypeAttr.get(type)
    function.attributes["sym_name"] = ir.StringAttr.get("unnamed")
    if all(_is_plain(value.type) for value in arguments):
        function.attributes["llvm.bareptr"] = ir.UnitAttr.get()
    return function, arguments


def _is_plain(type: ir.Type) -> bool:
    """Whether one machine word can pass it. LLVM is slow on calls that pass whole descriptors."""
    return not isinstance(type, ir.MemRefType) or (
        min(type.shape, default=1) > 0 and "strided" not in str(type)
    )
