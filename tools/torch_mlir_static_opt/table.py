"""The plugin's passes by name. Each imports what it needs only when it runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from torch_mlir_static.errors import InputError
from torch_mlir_static_opt.command import UsageError, is_ours
from torch_mlir_static_opt.pipelines import PipelineSyntaxError, Step, parse_options, split

if TYPE_CHECKING:
    from torch_mlir import ir


class Option(NamedTuple):
    kind: str
    """`uint`, `string`, or `list` for a string that may be given several times."""
    summary: str


class Pass(NamedTuple):
    summary: str
    function: Callable[..., object]
    """Takes the op to change, and each given option as a keyword."""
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


def _resolve_onnx(module: ir.Module) -> None:
    from torch_mlir_static import frontends

    frontends.frontend("onnx").resolve_onnx(module)


def _of_compile(name: str) -> Callable[..., None]:
    def run(module: ir.Module, target: str = "torch") -> None:
        from torch_mlir_static import backends, compiler
        from torch_mlir_static.program import Options, Program

        steps = [step for step in compiler.PASSES if step.name == name]
        compiler.run_passes(Program.of(module, Options(target=backends.named(target))), steps)

    return run


def _runtime_asserts(module: ir.Module) -> None:
    from torch_mlir_static.passes import asserts

    asserts.insert_runtime_asserts(module)


_MAX_ELEMENTS = {"max-elements": Option("uint", "The size of the largest tensor to compute")}
_TARGET = {"target": Option("string", "torch, tosa, stablehlo or linalg-on-tensors")}

PASSES = {
    "canonicalize": Pass(
        "Run the plugin's patterns and stock's", _canonicalize, _MAX_ELEMENTS, is_light=True
    ),
    "torch-static-check": Pass("Report each tensor whose shape is dynamic", _check, is_light=True),
    "torch-static-decompose": Pass(
        "Decompose and resolve until nothing changes, then refine signatures",
        _of_compile("decompose"),
        _TARGET,
    ),
    "torch-static-legalize": Pass(
        "Rewrite the ops that a back end lacks", _of_compile("legalize"), _TARGET
    ),
    "torch-static-pin-arguments": Pass(
        "Give the entry function's arguments static shapes",
        _pin_arguments,
        {
            "input-shape": Option("list", "An argument's shape, such as 0:1x128; may be repeated"),
            "dim": Option("list", "A named dim's size, such as batch=1; may be repeated"),
        },
    ),
    "torch-static-refine-signatures": Pass(
        "Give functions the result types of their bodies", _refine_signatures
    ),
    "torch-static-resolve": Pass(
        "Fold values and refine types with the plugin's patterns alone",
        _resolve,
        _MAX_ELEMENTS,
        is_light=True,
    ),
    "torch-static-resolve-onnx": Pass(
        "Resolve the shapes of ONNX ops, before their conversion", _resolve_onnx
    ),
    "torch-static-runtime-asserts": Pass(
        "Turn the model's constraints into runtime asserts", _runtime_asserts
    ),
}


def check_steps(steps: Iterable[Step]) -> list[Pass]:
    """Our passes in `steps`. Raises `UsageError` for a wrong name or option."""
    ours = [inner for step in steps for inner in step.passes() if is_ours(inner)]
    for step in ours:
        if step.name not in PASSES:
            raise UsageError(f"unknown pass '{step.name}'; the plugin has {', '.join(PASSES)}")
        _keywords(step)
    return [PASSES[step.name] for step in ours]


def run(step: Step, root: ir.Module | ir.Operation) -> None:
    found = PASSES[step.name]
    if not found.is_light and root is root.operation:
        raise InputError(f"'{step.name}' runs on the top-level module, not on '{root.name}'")
    found.function(root, **_keywords(step))


def stock_options(step: Step) -> str:
    """The options of a `canonicalize` that are meant for stock's."""
    words = split(step.options, " \t\n")
    return " ".join(word for word in words if word and word.split("=")[0] not in _MAX_ELEMENTS)


def _keywords(step: Step) -> dict[str, Any]:
    try:
        given = parse_options(step.options)
    except PipelineSyntaxError as error:
        raise UsageError(f"{step.name}: {error}") from None
    options = PASSES[step.name].options
    keywords: dict[str, Any] = {}
    if step.name == "canonicalize":
        keywords["stock_options"] = stock_options(step)
        given = [(key, value) for key, value in given if key in options]
    for key, value in given:
        if key not in options:
            raise UsageError(f"{step.name}: no such option {key}; it has {list(options) or 'none'}")
        keyword, kind = key.replace("-", "_"), options[key].kind
        if kind == "list":
            keywords.setdefault(keyword, []).append(value)
        elif kind == "string":
            keywords[keyword] = value
        elif value.isascii() and value.isdigit() and int(value) < 2**32:
            keywords[keyword] = int(value)
        else:
            raise UsageError(f"{step.name}: {key} is a whole number below 2^32, not '{value}'")
    return keywords
