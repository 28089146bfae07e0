"""The command line's grammar."""

import argparse
from typing import NoReturn

from torch_mlir_static.errors import InputError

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
        help="pin an input, by name or position from 0: x:1,128 or 0:1x128; "
        "a dim may be a name such as n or n+1, and ? leaves it free",
    )
    add(
        "--dim",
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="pin a dim by its name; a list such as seq=32,128 makes one function for each",
    )
    add(
        "--max-dim",
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="bound a dim by its name, and pad it to that size; it takes a list too",
    )
    add("--pad", action="store_true", help="pad sizes that depend on data to their natural bounds")
    add("--state", action="store_true", help="pass the buffers that the model changes in and out")
    add("-q", "--quiet", action="store_true", help="print no progress, summary or warnings")
    add = parser.add_argument_group("debugging").add_argument
    add("--print-ir-after-all", action="store_true", help="print the IR after each pass to stderr")
    add("--debug-rewrites", action="store_true", help="print why each rewrite did not apply")
    add(
        "--disable-rewrites",
        action="append",
        default=[],
        metavar="NAMES",
        help="switch off these folds, patterns and rules; * stands for any text",
    )


def _add_lowering(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--output-type",
        default="torch",
        metavar="TYPE",
        help="torch, linalg-on-tensors, tosa, stablehlo, or tosa-1.0 with suffixes such as +int",
    )
    add("--allow-dynamic", action="store_true", help="go on where shapes stay dynamic")
    add(
        "--external-weights",
        action="store_true",
        help="make the weights arguments, and write them to a .safetensors file beside the module",
    )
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
    add("--engine", default="auto", help="auto, llvm, iree, tosa-reference or xla")
    add("--seed", type=int, default=0, help="the seed of generated inputs")
    add("--rtol", type=float, help="relative tolerance; by default that of the output's dtype")
    add("--atol", type=float, help="absolute tolerance; by default in step with the output's size")
