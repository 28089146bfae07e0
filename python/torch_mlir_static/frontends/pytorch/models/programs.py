"""Exported programs and `.pt2` files. They are traced again, at the pinned shapes."""

import warnings
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch.export import ExportedProgram

from torch_mlir_static.errors import GuardError, InputError
from torch_mlir_static.frontends.pytorch import frames, internals, logs
from torch_mlir_static.frontends.pytorch.models import calls, structure
from torch_mlir_static.frontends.pytorch.models.calls import Call
from torch_mlir_static.frontends.pytorch.models.dims import Dims
from torch_mlir_static.frontends.pytorch.models.results import Nesting
from torch_mlir_static.frontends.pytorch.models.runner import Runner
from torch_mlir_static.frontends.pytorch.models.traceable import Traceable, require_fit
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.guards import Guards
from torch_mlir_static.guards.evaluation import value_of


def read(path: Path) -> ExportedProgram:
    """Load a `.pt2` file. Raises `InputError`, which names it."""
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:
            is_archive = file.read(2) == b"PK"
        raise InputError(f"{path}: {'is cut off' if is_archive else 'is not a .pt2 archive'}")
    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():  # PyTorch would load wrong weights without a word.
                raise InputError(f"{path}: is damaged: {damaged} fails its checksum")
            if not any(name.endswith(".json") for name in archive.namelist()):
                raise InputError(
                    f"{path}: holds no exported program; write it with torch.export.save"
                )
        with (
            logs.withheld("torch.export") as problems,
            warnings.catch_warnings(),
            path.open("rb") as file,
        ):
            warnings.simplefilter("ignore")
            internals.register_quantized_ops()
            try:
                return torch.export.load(file)
            except RuntimeError as error:  # The real one went to the log.
                raise (problems[0] if problems else error) from None
    except InputError:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {frames.first_lines(error, 1)}"
        raise InputError(f"{path}: cannot be loaded as an exported program: {reason}") from None


def prepare(program: ExportedProgram, request: Request) -> Traceable:
    runner = Runner(program, request.record_folds)
    exported = _exported_call(program, runner.user_values)
    has_examples = bool(request.args or request.kwargs)
    call = (
        _with_examples(exported, request) if has_examples else _with_own_examples(program, exported)
    )

    dims = Dims(program, exported, call)
    inputs = dims.pin(request.pins, has_examples)
    shapes = [spec.shape or () for spec in inputs]
    if has_examples:
        require_fit(call, request.pins)
    values = (node.meta.get("val") for node in program.graph.nodes)
    return Traceable(
        function=runner.call,
        call=call,
        inputs=inputs,
        hints=dims.hints(shapes),
        watched=SimpleNamespace(state_dict=program.state_dict, constants=program.constants),
        tensors=[(k, x) for k, x in runner.state.items() if isinstance(x, torch.Tensor)],
        nesting=Nesting(internals.result_paths(program), program.call_spec.out_spec.unflatten),
        constraints=dims.check(shapes, bool(request.pins.bounds(inputs))),
        origin=lambda: runner.origin,
        folds=runner.folds.values(),
        dynamic_values=sum(map(_is_dynamic, values)),
    )


def _is_dynamic(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and not all(isinstance(n, int) for n in value.shape)


def _exported_call(program: ExportedProgram, values: list[Any]) -> Call:
    """The call as export saw it: fake tensors, symbolic integers and constants."""
    args, kwargs = internals.unflatten_call(program, values)
    recorded = program.module_call_graph[0].signature
    names = (recorded and recorded.forward_arg_names) or [f"arg{i}" for i in range(len(args))]
    signature = calls.plain_signature(names[: len(args)], list(kwargs))
    return Call(signature, tuple(args), kwargs, is_ordered=False)


def _with_examples(exported: Call, request: Request) -> Call:
    """The caller's examples, in the exported call's structure. They must agree with it."""
    given = Call.of(exported.signature, request.args, request.kwargs)
    free = {str(reading) for reading, value in exported.values if isinstance(value, torch.SymInt)}
    ranks = [(None,) * tensor.dim() for _, tensor in exported.tensors]
    expected = Guards(guard for guard in exported.guards(ranks) if guard.path not in free)
    if not (result := expected.check(*given.args, **given.kwargs)):
        heading = "the example inputs are not what the program was exported for:"
        raise GuardError("\n  ".join([heading, *map(str, result.failures)]))
    leaves = (reading for reading, value in exported.values if structure.parts(value) is None)
    return exported.map_leaves(lambda _: value_of(next(leaves))(given.args, given.kwargs))


def _with_own_examples(program: ExportedProgram, exported: Call) -> Call:
    """The examples that the program was exported with, or else tensors without data."""
    stored = program.example_inputs
    examples = internals.flatten_call(program, *stored) if stored else []
    fakes = internals.flatten_call(program, exported.args, exported.kwargs)
    by_fake = dict(zip(map(id, fakes), examples, strict=False))

    def concrete(leaf: Any) -> Any:
        example = by_fake.get(id(leaf))
        if isinstance(leaf, torch.SymInt):
            return internals.hint(leaf) if example is None else example
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if isinstance(example, torch.Tensor) and not internals.is_traced(example):
            return example
        sizes = [internals.hint(size) or 0 for size in leaf.shape]
        return torch.empty(sizes, dtype=leaf.dtype, device="meta")

    return exported.map_leaves(concrete)
