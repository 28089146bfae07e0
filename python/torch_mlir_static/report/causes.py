"""From roots in the IR to causes in the user's words."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from torch_mlir import ir

from torch_mlir_static.ir import ops
from torch_mlir_static.ir.analysis import Analysis
from torch_mlir_static.ir.origins import Origin
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static.passes.mutation import views, writes
from torch_mlir_static.program import Program
from torch_mlir_static.report import hints, padding, roles
from torch_mlir_static.report.chains import Chains, Upstream, owner
from torch_mlir_static.report.declined import Declined
from torch_mlir_static.report.flow import Flow
from torch_mlir_static.report.model import Cause, Kind
from torch_mlir_static.report.roles import user_name
from torch_mlir_static.report.roots import Root, Site, Why, place_key
from torch_mlir_static.report.sources import source_line

_CHECKS = ("prim.RaiseException", "runtime.assert", "aten._assert")
_LIST_WRITES = ("aten.append.t", "aten.insert.t", "aten._set_item.t")
_NO_EVALUATOR = "there is no evaluator for it, or its tensors are too large"
"""For ONNX operators, which the plugin does not see."""


@dataclass(frozen=True)
class Wording:
    kind: Kind
    reason: str
    hint: str
    blamed: ir.Operation | None = None
    """The op to name, where it is not the root's own."""


def find_causes(source: Program, analysis: Analysis) -> tuple[Cause, ...]:
    """The root causes, the one that affects most values first."""
    flow = Flow(source, analysis)
    chains, declined = Chains(flow), Declined(source.module)
    for op in filter(analysis.raising.__contains__, flow.ops):
        # A check that fails in one branch only guards that branch.
        if op.parent.name == "func.func" or not ops.name_of(op).startswith(_CHECKS):
            flow.roots.add(Why.RAISES, Site(op, None), place_key(op))
    masks = Counter(mask for value, mask in flow.shapes.items() if roles.is_dynamic(value))
    causes = []
    for root in flow.roots:
        affected = sum(count for mask, count in masks.items() if mask & root.bit)
        if affected or root.why is Why.RAISES:
            causes.append((root, _cause(flow, chains, declined, root, affected)))
    return tuple(sorted(padding.advised(source, flow, causes), key=lambda cause: -cause.affected))


def _cause(flow: Flow, chains: Chains, declined: Declined, root: Root, affected: int) -> Cause:
    before, after = chains.upstream(root), chains.downstream(root)
    site, dim_name, tried = root.site, None, {}
    if site.op.name == "func.func" and site.value is not None:
        wording = _of_input(flow, chains, root)
        dim_name = flow.dim_name(site.value, site.axis)
        op, origin = "input", Origin.of(site.value.location)
        places = [_input_place(flow, chains, each) for each in root.sites]
        if origin.file:
            places[0] += f" at {origin.file}:{origin.line}"
    else:
        wording = _of_op(flow, chains, declined, root, before)
        blamed = site.op if wording.blamed is None else wording.blamed
        if wording.kind is Kind.UNSUPPORTED_OP:
            tried = declined.on(blamed)
        op, origin = user_name(blamed), Origin.of(blamed.location)
        others = [Origin.of(each.op.location) for each in root.sites if each.op != site.op]
        places = list(dict.fromkeys(map(str, [origin, *others])))
    return Cause(
        kind=wording.kind,
        op=op,
        location=places[0],
        reason=wording.reason,
        hint=wording.hint,
        affected=affected,
        dim=site.axis if op == "input" else _first_dim(flow, root, after),
        dim_name=dim_name,
        origin=origin,
        source_line=source_line(origin.file, origin.line),
        chain=chains.steps(before.path, after),
        also_at=tuple(places[1:]),
        declined=tuple((name, why) for name, why in tried.items() if why not in wording.reason),
    )


def _first_dim(flow: Flow, root: Root, path: list[ir.Value]) -> int | None:
    """Which dim `root` leaves dynamic in the first tensor that the model's own code sees."""
    tensors = [value for value in path if roles.is_dynamic(value)]
    if not tensors:
        return None
    origin = Origin.of(owner(tensors[0]).location)
    same_call = [v for v in tensors if origin.op and Origin.of(owner(v).location) == origin]
    return flow.first_axis((same_call or tensors[:1])[-1], root.bit)


def _input_place(flow: Flow, chains: Chains, site: Site) -> str:
    place = f"input {chains.input_name(site.value)!r}"
    if site.op != flow.main:
        place += f" of @{site.op.attributes['sym_name'].value}"
    return place if site.axis is None else f"dim {site.axis} of {place}"


def _of_input(flow: Flow, chains: Chains, root: Root) -> Wording:
    site = root.site
    place, spec = _input_place(flow, chains, site), flow.inputs.get(site.value)
    if root.why is Why.SCALAR_INPUT:
        reason = f"a size depends on the value of {place}, which is data known only at run time"
        advice = "make that input a constant, or take the size from a tensor's shape"
        return Wording(Kind.DATA_DEPENDENT, reason, hints.or_keep_dynamic(advice))
    name = flow.dim_name(site.value, site.axis)
    if name:
        return Wording(Kind.UNPINNED_INPUT, f"dim {name!r} is not pinned", hints.pin_by_name(name))
    if spec is None:
        hint = "pins reach the entry function only: write this argument's shape in its type"
    elif TensorType.of(site.value) is None:
        hint = hints.or_keep_dynamic("pass each tensor as an input of its own, and pin those")
    else:
        hint = hints.pin_by_shape(spec)
    what = f"the shape of {place}" if site.axis is None else place
    return Wording(Kind.UNPINNED_INPUT, f"{what} is not pinned", hint)


def _of_op(flow: Flow, chains: Chains, declined: Declined, root: Root, before: Upstream) -> Wording:
    op = root.site.op
    name = user_name(op)
    if root.why is Why.RAISES:
        reason = f"{name} raises whenever it runs: {flow.analysis.raising[op]}"
        hint = "check the pinned sizes and this op's operands: the source model fails on them too"
        return Wording(Kind.ALWAYS_RAISES, reason, hint)
    if root.why in (Why.SELECTS, Why.READS_SIZE):
        return _of_data(chains, root, before)
    blamed = None
    if root.why is Why.VARIES:
        reason = f"{name} changes a shape from one iteration to the next"
        advice = "write into a tensor of the final shape, or unroll the loop"
    elif root.why is Why.NOT_EVALUATED:
        first = next((v for v in before.path if len(owner(v).operands)), None)
        blamed = op if first is None else owner(first)
        why = declined.on(blamed).get(f"fold.{ops.name_of(blamed)}", _NO_EVALUATOR)
        reason = (
            f"a size follows from constants alone, but {user_name(blamed)} cannot be evaluated "
            f"at compile time: {why}"
        )
        advice = "compute that size ahead of time and write it as a number"
    elif any(ops.name_of(use.owner) in _LIST_WRITES for v in op.operands for use in v.uses):
        reason = f"{name} takes a list that changes in a branch or a loop of unknown course"
        advice = "build the list in one place"
    elif any(map(views.mutable, _neighbours(op))):
        whys = (declined.on(near).get(writes.NAME) for near in [op, *_users(op)])
        reason = "this tensor may be written in place, and the writes cannot be followed"
        reason += next((f": {why}" for why in whys if why), "")
        advice = "use the ops that give a new tensor"
    else:
        reason = f"no shape rule gives the result of {name}"
        advice = "use another op, or give its result a static type in the IR"
    return Wording(Kind.UNSUPPORTED_OP, reason, hints.or_keep_dynamic(advice), blamed)


def _neighbours(op: ir.Operation) -> list[ir.Value]:
    """The operands and results of `op`, and the results of its users."""
    return [*op.operands, *op.results, *(result for user in _users(op) for result in user.results)]


def _users(op: ir.Operation) -> list[ir.Operation]:
    return [use.owner.operation for result in op.results for use in result.uses]


def _of_data(chains: Chains, root: Root, before: Upstream) -> Wording:
    name = user_name(root.site.op)
    data, small_input = "data known only at run time", None
    if before.has_one_source and owner(before.path[0]).name == "func.func":
        data = f"data: the contents of input {chains.input_name(before.path[0])!r}"
        if all(map(roles.is_small, before.path)):
            small_input = chains.input_name(before.path[0])
    elif before.has_one_source:
        data = f"data: what {user_name(owner(before.path[0]))} gives at run time"

    if root.why is Why.SELECTS or roles.selects(name):
        reason = f"the size that {name} gives depends on {data}"
        return Wording(Kind.DATA_DEPENDENT, reason, hints.avoid_selection(name))
    if roles.is_condition(root.site.op):
        reason = f"a size differs between branches, and the condition ({name}) depends on {data}"
        advice = "give every branch and iteration the same shapes"
        return Wording(Kind.DATA_DEPENDENT, reason, hints.or_keep_dynamic(advice))
    reason = f"{name} takes a size that depends on {data}"
    return Wording(Kind.DATA_DEPENDENT, reason, hints.fix_size(name, small_input))
