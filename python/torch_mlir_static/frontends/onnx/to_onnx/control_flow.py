"""If and Scan, and what they share with Loop. A body is inlined where its course is known."""

from collections.abc import Sequence
from typing import Any

from torch_mlir import ir

from torch_mlir_static.frontends.onnx.infer.facts import Known
from torch_mlir_static.frontends.onnx.infer.sizes import differ
from torch_mlir_static.frontends.onnx.infer.value import Site, Value, refusing
from torch_mlir_static.frontends.onnx.operators import in_block
from torch_mlir_static.ir import ops
from torch_mlir_static.rewrite import Node, RejectedError, rule

MAX_TRIPS = 4096
"""A loop that runs more often is not unrolled."""
MAX_COPIED_OPS = 100_000
"""How many operators unrolling may add to one function."""
LIMITS = f"the limits of {MAX_TRIPS} trips and {MAX_COPIED_OPS} operators"

_ELSE, _THEN = 0, 1  # The regions are in the order of their attributes' names.


@rule("If", "onnx")
def branch(node: Node[Value], condition: Value) -> list[Value]:
    """If -> the branch that is taken, since the other may be invalid; else prim.If"""
    site, branches = condition.site, [body_of(node, _THEN), body_of(node, _ELSE)]
    if any(len(in_block(block)[-1].operands) != len(node.results) for block in branches):
        node.reject("its branches do not give one value for each of its outputs")
    if (truth := truth_of(condition)) is not None:
        name, reason = ("then", "true") if truth else ("else", "false")
        site.sweep.courses[node.op] = f"its {name} branch", f"its condition is {reason}"
        return site.inline(branches[0 if truth else 1], [], site.opset)
    for block in branches:
        site.sweep.block(block, site.opset)
    ends = [Site(site.sweep, in_block(block)[-1], site.opset) for block in branches]
    yields = [list(map(end.operand, end.anchor.operands)) for end in ends]
    with refusing("it chooses between sequences on a condition that is not known"):
        facts = [then.tensor.join(other.tensor) for then, other in zip(*yields, strict=True)]
    op, results = site.nest("torch.prim.If", facts, [as_bool(site, condition)], regions=2)
    for block, end, values, region in zip(branches, ends, yields, op.regions, strict=True):
        end.create("torch.prim.If.yield", [], cast_all(end, values, facts))
        end.anchor.erase()
        block.append_to(region)
    return results


@rule("Scan", "onnx")
def scan(node: Node[Value], *operands: Value) -> list[Value]:
    """Scan -> a copy of its body for each step"""
    count = len(operands) - node.attributes["num_scan_inputs"]
    if not 0 <= count < len(operands):
        node.reject("it has nothing to scan")
    with refusing(f"it must be unrolled, but its length is 0, not known or beyond {LIMITS}"):
        return _unroll_scan(node, list(operands[:count]), operands[count:])


def _unroll_scan(node: Node[Value], state: list[Value], scanned: Sequence[Value]) -> list[Value]:
    def option(name: str, index: int) -> int:
        return int((node.attributes.get(name, [])[index:] or [0])[0])

    axes = [x.axis(option("scan_input_axes", index)) for index, x in enumerate(scanned)]
    length, *others = (x.shape[axis] for x, axis in zip(scanned, axes, strict=True))
    if any(differ(length, other) for other in others):
        node.reject("the inputs that it scans differ in length")
    if not isinstance(length, int) or not 0 < length <= MAX_TRIPS:
        node.decline("its length is not known")
    rows, count = [], len(state)
    for step in range(length):
        pieces = [
            x.op(
                "Gather",
                length - 1 - step if option("scan_input_directions", i) else step,
                axis=axes[i],
            )
            for i, x in enumerate(scanned)
        ]
        outputs = run_body(node, [*state, *pieces])
        state = outputs[:count]
        rows.append(outputs[count:])
    for index, column in enumerate(zip(*rows, strict=True)):
        ordered = column[::-1] if option("scan_output_directions", index) else column
        state.append(stack(ordered, option("scan_output_axes", index)))
    return state


def body_of(node: Node[Value], index: int = 0) -> ir.Block:
    if index >= len(node.op.regions):
        node.reject("it lacks a subgraph")
    return node.op.regions[index].blocks[0]


def copy_body(node: Node[Value]) -> ir.Block:
    body_of(node)
    size, sweep = len(ops.walk(node.op)), node.result.site.sweep
    if size > sweep.ops_left_to_copy:
        node.decline("too many operators were copied")
    sweep.ops_left_to_copy -= size
    return node.op.clone(ir.InsertionPoint(node.op)).regions[0].blocks[0]


def run_body(node: Node[Value], arguments: Sequence[Value]) -> list[Value]:
    """Insert a copy of the body of `node`, and give its results."""
    return node.result.site.inline(copy_body(node), arguments, node.result.site.opset)


def stack(values: Sequence[Value], axis: int) -> Value:
    first, *others = (value.op("Unsqueeze", [axis]) for value in values)
    return first.op("Concat", *others, axis=axis)


def truth_of(condition: Value) -> bool | None:
    array = condition.tensor.constant
    if array is not None and array.size != 1:
        raise RejectedError("its condition must have one element")
    return None if array is None else bool(array.item())


def as_bool(site: Site, condition: Value) -> Any:
    truth = truth_of(condition)
    return site.op("aten.Bool.Tensor", "!torch.bool", condition) if truth is None else truth


def cast_all(site: Site, values: Sequence[Value], facts: Sequence[Known]) -> list[ir.Value]:
    return [
        x.value if x.value.type == type else site.op("tensor_static_info_cast", type, x)
        for x, type in zip(values, map(site.sweep.type_of, facts), strict=True)
    ]
