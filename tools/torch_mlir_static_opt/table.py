"""The plugin's passes by name. Each imports what it needs only when it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from torch_mlir_static.support.pipelines import PipelineSyntaxError, Step, parse_options, split
from torch_mlir_static_opt.command import UsageError, is_ours

if TYPE_CHECKING:
    from torch_mlir import ir

_TRUTHS = {"": True, "1": True, "true": True, "0": False, "false": False}


class Option(NamedTuple):
    kind: str
    """`bool`, `uint`, `string`, or `list` for a string that may be given several times."""
    summary: str


class Pass(NamedTuple):
    summary: str
    function: Callable[..., object] | None
    """Takes the op to change, and each given option as a keyword. None for those of `compile`."""
    options: Mapping[str, Option] = {}
    is_light: bool = False
    """A light pass runs on any op, and needs neither NumPy nor the Python classes of ops."""


def _canonicalize(root: ir.Module | ir.Operation, **options: Any) -> None:
    from torch_mlir_static import passes

    passes.canonicalize(root, **options)


def _resolve(root: ir.Module | ir.Operation, **options: Any) -> None:
    from torch_mlir_static import passes

    passes.resolve(root, **options)


def _check(root: ir.Module | ir.Operation) -> None:
    from torch_mlir_static_opt.check import check_static

    check_static(root)


def _pin_arguments(
    module: ir.Module, input_shape: Iterable[str] = (), dim: Iterable[str] = ()
) -> None:
    from torch_mlir_static.cli.values import parse_pins
    from torch_mlir_static.frontends.mlir import pin_arguments

    pin_arguments(module, parse_pins(input_shape, dim))


def _refine_signatures(module: ir.Module) -> None:
    from torch_mlir_static import passes

    passes.refine_signatures(module)


def _runtime_asserts(module: ir.Module) -> None:
    from torch_mlir_static.passes import asserts

    asserts.insert_runtime_asserts(module)


_MAX_ELEMENTS = {"max-elements": Option("uint", "The size of the largest tensor to compute")}
_PINS = {
    "input-shape": Option("list", "An argument's shape, such as 0:1x128; may be repeated"),
    "dim": Option("list", "A named dim's size, such as batch=1; may be repeated"),
}
OF_COMPILE = {
    "target": Option("string", "The output type: torch, tosa, stablehlo, linalg-on-tensors, ..."),
    **_PINS,
    "max-dim": Option("list", "A named dim's bound, such as n=128; may be repeated"),
    "pad": Option("bool", "Pad sizes that depend on data to their natural bounds"),
    "allow-dynamic": Option("bool", "Go on where shapes stay dynamic"),
    "runtime-asserts": Option("bool", "Check the model's constraints in the IR"),
}
"""The options of each pass of `compile`, which are the keywords of `compiling.start`."""

PIPELINE = "torch-static-pipeline"

OWN = {
    "canonicalize": Pass(
        "Run the plugin's patterns and torch-mlir's", _canonicalize, _MAX_ELEMENTS, is_light=True
    ),
    "torch-static-check": Pass("Report each tensor whose shape is dynamic", _check, is_light=True),
    "torch-static-pin-arguments": Pass(
        "Give the entry function's arguments static shapes", _pin_arguments, _PINS
    ),
    PIPELINE: Pass("Run all the passes of `compile`, in their order", None, OF_COMPILE),
    "torch-static-refine-signatures": Pass(
        "Give functions the result types of their bodies", _refine_signatures
    ),
    "torch-static-resolve": Pass(
        "Fold values and refine types with the plugin's patterns alone",
        _resolve,
        _MAX_ELEMENTS,
        is_light=True,
    ),
    "torch-static-runtime-asserts": Pass(
        "Turn the model's constraints into runtime asserts", _runtime_asserts
    ),
}
"""What the driver has beside the passes of `compile`."""


def of_compile() -> dict[str, Pass]:
    from torch_mlir_static_opt.compiling import PASSES

    return {
        name: Pass((step.run.__doc__ or "").partition("\n")[0], None, OF_COMPILE)
        for name, step in PASSES.items()
    }


def find(name: str) -> Pass:
    if found := OWN.get(name) or of_compile().get(name):
        return found
    names = ", ".join(sorted({*OWN, *of_compile()}))
    raise UsageError(f"unknown pass '{name}'; the plugin has {names}")


def check_steps(steps: Iterable[Step]) -> list[Pass]:
    """Our passes in `steps`. Raises `UsageError` for a wrong name or option."""
    ours = [inner for step in steps for inner in step.passes() if is_ours(inner)]
    for step in ours:
        keywords(step)
    return [find(step.name) for step in ours]


def expand(steps: Iterable[Step]) -> Iterator[Step]:
    """`steps`, with the pipeline of `compile` spelled out."""
    for step in steps:
        names = of_compile() if step.name == PIPELINE else [step.name]
        yield from (step._replace(name=name) for name in names)


def stock_options(step: Step) -> str:
    """The options of a `canonicalize` that are meant for torch-mlir's."""
    words = split(step.options, " \t\n")
    return " ".join(word for word in words if word and word.split("=")[0] not in _MAX_ELEMENTS)


def keywords(step: Step) -> dict[str, Any]:
    try:
        given = parse_options(step.options)
    except PipelineSyntaxError as error:
        raise UsageError(f"{step.name}: {error}") from None
    options = find(step.name).options
    found: dict[str, Any] = {}
    if step.name == "canonicalize":
        found["stock_options"] = stock_options(step)
        given = [(key, value) for key, value in given if key in options]
    for key, value in given:
        if key not in options:
            raise UsageError(f"{step.name}: no such option {key}; it has {list(options) or 'none'}")
        keyword, kind = key.replace("-", "_"), options[key].kind
        if kind == "list":
            found.setdefault(keyword, []).append(value)
        elif kind == "string":
            found[keyword] = value
        elif kind == "bool":
            if value.lower() not in _TRUTHS:
                raise UsageError(f"{step.name}: {key} is true or false, not '{value}'")
            found[keyword] = _TRUTHS[value.lower()]
        elif value.isascii() and value.isdigit() and int(value) < 2**32:
            found[keyword] = int(value)
        else:
            raise UsageError(f"{step.name}: {key} is a whole number below 2^32, not '{value}'")
    return found
