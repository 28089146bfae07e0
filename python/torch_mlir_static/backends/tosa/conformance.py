"""Holds a module against one version of the TOSA specification, with MLIR's `tosa-validate`."""

import re

from torch_mlir_static.backends import origins
from torch_mlir_static.backends.tosa.versions import Version
from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import modules, pass_runner
from torch_mlir_static.program import Program

_MAX_LISTED = 10
_NEEDS = re.compile(r"requires (?:all of |any of )?\[(?:pro_)?(\w+)")
_ASIDE = re.compile(r", did you mean.*", re.DOTALL)


def validate(program: Program, version: Version) -> None:
    """Raise `LoweringError` with each op that breaks a rule, in program order."""
    faults = [
        f"{origins.source_of(op)}: TOSA has no such op as {op.name}"
        for op in origins.foreign_ops(program.module, "tosa")
    ]
    pipeline = f"tosa-attach-target{{{version.target}}},tosa-validate{{strict-op-spec-alignment}}"
    try:
        pass_runner.run(modules.clone(program.module), pipeline, "validating")
    except pass_runner.PassError as error:
        faults += [f"{origins.worded(d.origin)}: {_rule(d.message)}" for d in error.diagnostics]
    if faults:
        distinct = list(dict.fromkeys(faults))
        more = [f"and {len(distinct) - _MAX_LISTED} more"] * (len(distinct) > _MAX_LISTED)
        heading = f"the model does not conform to {version}:"
        raise LoweringError("\n  ".join([heading, *distinct[:_MAX_LISTED], *more]))


def _rule(message: str) -> str:
    """The validator's words, and the suffix that would allow the op if there is one."""
    needed = _NEEDS.search(message)
    return _ASIDE.sub("", message).strip() + (
        f" (the suffix +{needed[1]} has it)" if needed else ""
    )
