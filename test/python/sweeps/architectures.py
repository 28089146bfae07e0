"""The architectures of transformers' `AutoModel`, shrunk, on the inputs that each takes at least.

`architectures.txt` names every model type, with a reason where transformers itself cannot build or
run its shrunk form. The others are the cases. Running this file writes it anew.
"""

import gc
import warnings
from contextlib import closing
from typing import NamedTuple
from unittest.mock import patch

import shrunk
from outcomes import FOLDER, RIGHT, not_run, refused, wrong
from standing_engine import NotLoadedError, StandingEngine

import torch_mlir_static as tms
from torch_mlir_static.frontends.pytorch import decompositions
from torch_mlir_static.frontends.pytorch.trace import session
from torch_mlir_static.run.comparison import compare

SLICE = ["mixtral", "vit"]

_NAMES = FOLDER / "architectures.txt"
_STRIDE = 6


class Case(NamedTuple):
    name: str
    op: str


def cases():
    """Every sixth first, so that a run that is cut short is a fair sample."""
    names = [name for name, obstacle in model_types().items() if not obstacle]
    return [Case(name, name) for start in range(_STRIDE) for name in names[start::_STRIDE]]


def model_types():
    """Each with the reason why it is no case, or with an empty one."""
    rows = (line.partition("\t") for line in _NAMES.read_text(encoding="utf-8").splitlines())
    return {name: obstacle for name, _, obstacle in rows}


def outcomes(cases, targets):
    with closing(StandingEngine()) as engine:
        try:
            for case in cases:
                gc.freeze()  # Or each collection walks all that transformers has imported.
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    built = shrunk.build(case.name)
                    shared = patch.object(session, "attempt", _SharedTraces())
                    with shared, shrunk.short_chunks(built[0]):
                        found = [_outcome(*built, target, engine) for target in targets]
                yield from ((case.name, *pair) for pair in zip(targets, found, strict=True))
        finally:
            gc.unfreeze()


def _outcome(model, inputs, expected, target, engine):
    try:
        try:
            compiled = tms.compile(model, kwargs=inputs, output_type=target)
        except tms.Error as error:
            return refused(_cause(error))
        actual = shrunk.tensors(engine.call(compiled, **inputs))
        found = [compare(x.numpy(), y.numpy()) for x, y in zip(actual, expected, strict=True)]
    except NotLoadedError as error:
        return not_run(error)
    except Exception as error:
        return wrong(f"{type(error).__name__}: {error}")
    return next((wrong(f"output {n}: {x}") for n, x in enumerate(found) if not x.ok), RIGHT)


def _cause(error):
    if isinstance(error, tms.DynamicShapeError):
        return "; ".join(
            dict.fromkeys(f"`{c.source_line}`: {c.reason}" for c in error.report.causes)
        )
    return error


class _SharedTraces:
    """Tracing is most of a compilation. A target takes the last trace if its own would be equal."""

    def __init__(self):
        self._attempt, self._trace, self._decomposed = session.attempt, None, set()

    def __call__(self, model, plan):
        decomposed = set(decompositions.table_for(plan.options.target, plan.options.decomposed))
        if not self._holds_for(decomposed):
            with patch.object(session, "attempt", self._attempt):
                self._trace, self._decomposed = self._attempt(model, plan), decomposed
        return self._trace

    def _holds_for(self, decomposed):
        if not self._trace or not self._decomposed <= decomposed:
            return False
        nodes = [] if self._trace.error else self._trace.graph.graph.nodes
        return (decomposed - self._decomposed).isdisjoint(node.target for node in nodes)


def _row(name):
    try:
        shrunk.build(name)
    except shrunk.NoCaseError as error:
        return f"{name}\t{not_run(error).reason}\n"
    return f"{name}\n"


if __name__ == "__main__":
    from transformers.models.auto.modeling_auto import MODEL_MAPPING_NAMES

    _NAMES.write_text("".join(map(_row, sorted(MODEL_MAPPING_NAMES))), encoding="utf-8")
