"""Run with `lit test`, in an environment that has the package and its `dev` extra."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import lit.formats

from torch_mlir_static_opt import bindir, stock_binary

SECONDS_PER_COMMAND = 300

config = globals()["config"]  # lit runs this file with `config` set.
root = Path(__file__).resolve().parent

config.name = "torch-mlir-static"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["python", "Inputs"]
config.test_source_root = str(root)
config.test_exec_root = str(root.parent / "build" / "lit")

scripts = sysconfig.get_path("scripts")
config.environment["PATH"] = os.pathsep.join([str(bindir()), scripts, os.environ["PATH"]])
for name in (
    "TORCH_MLIR_STATIC_PLUGIN",
    "LD_PRELOAD",
    "ASAN_OPTIONS",
    "UBSAN_OPTIONS",
    "HOME",
    "XDG_CACHE_HOME",
    "OMP_NUM_THREADS",
):
    if name in os.environ:
        config.environment[name] = os.environ[name]

# lit's own time limit needs psutil, and its `not` is built in.
limit = f"timeout {SECONDS_PER_COMMAND} " if shutil.which("timeout") else ""
for tool in ("torch-mlir-static-opt", "torch-mlir-static", "torch-mlir-opt"):
    config.substitutions.append((rf"(?<![-\w./]){tool}(?![-\w./:])", limit + tool))
config.substitutions += [
    (r"(?<![-\w./])FileCheck\b", "filecheck"),
    ("%stock-opt", shlex.quote(stock_binary())),
    ("%python", shlex.quote(sys.executable)),
]
