"""PyTorch's OpInfo database: each op on two samples, whose tensors are inputs at run time.

Many cases are compiled and run as one model. Those that an error names are then tried alone.
"""

import re
import warnings
from contextlib import closing, suppress

from opinfo_samples import OPS, Case
from outcomes import RIGHT, listed, not_run, refused, wrong
from standing_engine import NotLoadedError, StandingEngine
from torch import nn

import torch_mlir_static as tms
from torch_mlir_static.errors import UnsupportedOpsError
from torch_mlir_static.run import RunError

SLICE = [
    *("addmm-0", "cumsum-0", "fft.rfft-0", "index_put-0", "nn.functional.dropout-0"),
    *("nn.functional.avg_pool2d-0", "remainder-0", "topk-0", "linalg.eig-0"),
]

_BATCH = 32
_ENGINE = StandingEngine()
_PADDED = ("argwhere", "masked_select", "nonzero", "unique", "unique_consecutive")
"""The size of their results depends on data."""


def cases():
    return [Case(op, number) for op in OPS for number in range(2)]


def outcomes(cases, targets):
    known = listed("opinfo")
    with closing(_ENGINE):
        for start in range(0, len(cases), _BATCH):
            yield from _of_batch(cases[start : start + _BATCH], targets, known)


def _of_batch(batch, targets, known):
    """The grouping only saves time: a case that fails in a group is judged alone."""
    apart = set(filter(_changes_the_convention, batch))
    for target in targets:
        alone = [case for case in batch if case in apart or (case.name, target) in known]
        alone += [c for c in batch if c not in alone and target == "tosa" and c.has_empty_result]
        rest = [case for case in batch if case not in alone]
        for group in filter(None, [rest, *([case] for case in alone)]):
            for case, outcome in _outcomes(group, target):
                if outcome.kind == "refused" and not case.has_empty_result:
                    apart.add(case)
                yield case.name, target, outcome


def _changes_the_convention(case):
    return case.op in _PADDED or any(x.is_complex() for x in case.inputs)


class _One(nn.Module):
    def __init__(self, case):
        super().__init__()
        self.run = lambda tensors: case(*tensors)

    def forward(self, inputs):
        return self.run(inputs)


class _Many(nn.ModuleList):
    def forward(self, inputs):
        return [one(tensors) for one, tensors in zip(self, inputs, strict=True)]


def _outcomes(group, target):
    if len(group) == 1:
        yield group[0], _alone(group[0], target)
        return
    try:
        results = _run(_Many(map(_One, group)), lambda: [case.inputs for case in group], target)
    except Exception as error:
        named = _named_in(error)
        rest = [case for number, case in enumerate(group) if number not in named]
        parts = [rest, *([group[number]] for number in sorted(named))]
        for part in filter(None, parts if named else [group[::2], group[1::2]]):
            yield from _outcomes(part, target)
    else:
        for case, result in zip(group, results, strict=True):
            yield case, _compared(case, result)


def _named_in(error):
    """The positions of the cases that `error` is about. Each is a submodule of that name."""
    if isinstance(error, UnsupportedOpsError):
        scopes = [origin.scope for origins in error.ops.values() for origin in origins]
        return {int(scope) for scope in scopes if scope.isdigit()}
    return set(map(int, re.findall(r"\(in (\d+)\)", str(error))))


def _alone(case, target):
    try:
        result = _run(_One(case), lambda: case.inputs, target, pad=case.op in _PADDED)
    except RunError as error:
        return not_run(error) if "cannot compile the module" in str(error) else wrong(error)
    except _CallError as error:
        return not_run(error) if "cannot pass a value of type" in str(error) else wrong(error)
    except tms.InternalError as error:
        return wrong(error)
    except tms.Error as error:
        return refused(_cause(error, target))
    except Exception as error:
        return wrong(f"{type(error).__name__}: {error}")
    return _compared(case, result)


class _CallError(Exception):
    """The compiled module does not take the inputs that it was compiled for."""


def _run(model, inputs, target, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compiled = tms.compile(
            model.eval(), kwargs={"inputs": inputs()}, output_type=target, **options
        )
        try:
            with suppress(NotLoadedError):
                return _ENGINE.call(compiled, inputs=inputs())
            return compiled(inputs=inputs())  # It tries the other engines.
        except (tms.InputError, tms.GuardError) as error:
            raise _CallError(error) from error


def _cause(error, target):
    """The message without its advice and its lines of source."""
    if isinstance(error, tms.DynamicShapeError):
        return "; ".join(dict.fromkeys(cause.reason for cause in error.report.causes))
    if target == "tosa" and "no elements" in str(error):
        return "its result has no elements, which TOSA cannot express"
    if advice := re.search("An input is complex.*", str(error)):
        return advice[0]
    lines = re.split(r"\nShapes (?:are not|may be) the cause", str(error))[0].splitlines()
    text = "\n".join(line for line in lines if not line.startswith("    "))
    text = re.sub(r"the \S+ back end cannot lower .*:\n", "the back end cannot lower ", text)
    return re.sub(r": \d+ uses?", "", re.sub(r"\n  (?=\w+\.)", ", ", text))


def _compared(case, result):
    try:
        case.check(result)
    except (AssertionError, ValueError) as error:
        return wrong(error)
    return RIGHT
