"""The command line's grammar."""

import argparse
import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import NoReturn

from torch_mlir_static.errors import InputError
from torch_mlir_static.targets import Target

Shape = tuple[int | None, ...]

_SIZE = re.compile(r"[+-]?[0-9]{1,30}")
_FREE = ("?", "none")
_STATUSES = (
    "exit status: 0 done; 1 the model is valid but is not static, does not lower or does not "
    "match; 2 bad input or usage"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="torch-mlir-static",
        description="Static shapes out of torch-mlir, or an error that names the line and reason.",
        epilog=_STATUSES,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument(
        "--bindir", action="store_true", help="print a folder whose torch-mlir-opt is our driver"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, purpose, add_options in (
        ("compile", "write IR in which every shape is static", _add_compile),
        ("explain", "say why shapes stay dynamic", _add_explain),
        ("verify", "run the compiled IR and compare it with the source model", _add_verify),
    ):
        command = commands.add_parser(name, help=purpose, description=purpose, epilog=_STATUSES)
        _add_model(command)
        add_options(command)
    options = parser.parse_args(argv)
    if not (options.command or options.version or options.bindir):
        parser.error("give a command: compile, explain or verify")
    return options


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a .onnx, .pt2, .mlir or .mlirbc file; - for IR on stdin")
    add(
        "--input-shape",
        action="append",
        default=[],
        metavar="NAME:SHAPE",
        help="pin an input, by name or position from 0: x:1,128 or 0:1x128; ? leaves a dim free",
    )
    add("--dim", action="append", default=[], metavar="NAME=SIZE", help="pin a dim by its name")
    add("-q", "--quiet", action="store_true", help="print no progress, summary or warnings")


def _add_lowering(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output-type", default="torch", metavar="TYPE", help=f"one of {', '.join(Target)}")
    add("--allow-dynamic", action="store_true", help="go on where shapes stay dynamic")
    add("--runtime-asserts", action="store_true", help="check the model's constraints in the IR")


def _add_compile(parser: argparse.ArgumentParser) -> None:
    _add_lowering(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", help="write here, not to stdout; bytecode for .mlirbc")
    add("--locations", action="store_true", help="keep source locations in text output")
    add("--guards", metavar="FILE", help="write what the IR assumes, as JSON")


def _add_explain(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print the report as JSON")
    add("--html", metavar="FILE", help="also write the report as a web page")
    add("--folded", action="store_true", help="also list the shape computations that resolved")
    add("--all", action="store_true", help="show each cause in full, however many there are")


def _add_verify(parser: argparse.ArgumentParser) -> None:
    _add_lowering(parser)
    add = parser.add_argument
    add("--inputs", metavar="NPZ", help="the inputs to run on; by default seeded ones")
    add("--expected", metavar="NPZ", help="outputs to compare with, in place of the model's")
    add("--engine", default="auto", choices=("auto", "llvm", "iree"), help="what runs the IR")
    add("--seed", type=int, default=0, help="the seed of generated inputs")
    add("--rtol", type=float, help="relative tolerance; by default that of the output's dtype")
    add("--atol", type=float, help="absolute tolerance; by default in step with the output's size")


def input_shapes(pins: Iterable[str]) -> dict[str | int, Shape]:
    """Read `--input-shape` values. A second pin of an input may fill the first one's free dims."""
    shapes: dict[str | int, Shape] = {}
    for pin in pins:
        name, _, text = pin.rpartition(":")  # A name may hold a colon, and a shape never does.
        if not name:
            raise InputError(f"--input-shape {pin!r}: write NAME:SHAPE, as in input_ids:1,128")
        shape = _shape(text, pin)
        earlier = shapes.get(name, shape)
        pairs = list(zip_longest(earlier, shape))
        if len(earlier) != len(shape) or any(None not in p and p[0] != p[1] for p in pairs):
            raise InputError(f"input {name!r} is pinned twice, to {[*earlier]} and to {[*shape]}")
        shapes[name] = tuple(old if new is None else new for old, new in pairs)
    return shapes


def dims(pins: Iterable[str]) -> dict[str, int]:
    """Read `--dim` values."""
    sizes: dict[str, int] = {}
    for pin in pins:
        name, _, text = (part.strip() for part in pin.rpartition("="))
        if not name or not _SIZE.fullmatch(text):
            raise InputError(f"--dim {pin!r}: write NAME=SIZE with a whole number, as in batch=1")
        if sizes.setdefault(name, int(text)) != int(text):
            raise InputError(f"dim {name!r} is pinned twice, to {sizes[name]} and to {text}")
    return sizes


def _shape(text: str, pin: str) -> Shape:
    text = text.strip().lower()
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1].strip()
    sizes = (
        re.split(r"\s*[,x\N{MULTIPLICATION SIGN}]\s*|\s+", text.removesuffix(",")) if text else []
    )
    if not all(size in _FREE or _SIZE.fullmatch(size) for size in sizes):
        raise InputError(
            f"--input-shape {pin!r}: a shape is whole numbers, with ? for a free dim, "
            "as in 1,128 or 1x128"
        )
    return tuple(None if size in _FREE else int(size) for size in sizes)
