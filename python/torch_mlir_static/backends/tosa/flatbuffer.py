"""TOSA's own file format, written by Arm's `tosa-translate`."""

import re
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

from torch_mlir import ir

from torch_mlir_static.errors import InputError, LoweringError
from torch_mlir_static.ir import labels, modules, ops, writing
from torch_mlir_static.support import extras

_INNER_NAME = re.compile(r"(layer|TosaInput|TosaOutput)_\d+")
"""How the tool names the other tensors."""


def write(module: ir.Module, stream: BinaryIO) -> None:
    spec = find_spec("tosa_tools")
    if spec is None or not spec.submodule_search_locations:
        raise InputError(f"a .tosa file needs Arm's TOSA tools: {extras.TOSA_TOOLS}")
    if len(list(ops.functions(module))) > 1:
        raise InputError(
            "a .tosa file holds one function; save each with compiled[name].save(...), "
            "or this module as .mlirbc"
        )
    tool = Path(spec.submodule_search_locations[0], "bin", "tosa-translate")
    with tempfile.TemporaryDirectory(prefix="torch-mlir-static-") as folder:
        source, result = Path(folder, "module.mlirbc"), Path(folder, "module.tosa")
        with source.open("wb") as file:
            writing.write_bytecode(_with_tensor_names(module), file)
        flags = "--serialize", "--retain-graph-input-output-names", "-o"
        done = subprocess.run([tool, source, *flags, result], capture_output=True)
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip()[:500]
            raise LoweringError(f"tosa-translate cannot write the module: {reason}")
        with result.open("rb") as file:
            shutil.copyfileobj(file, stream)


def _with_tensor_names(module: ir.Module) -> ir.Module:
    """A flatbuffer knows a tensor by its name, so a port whose name is taken gets a `_` more."""
    module = modules.clone(module)
    function, taken = ops.entry_function(module), set()
    for side in "inputs", "outputs":
        attributes = {}
        for place, name in enumerate(labels.listed_names(function, side)):
            while name in taken or _INNER_NAME.fullmatch(name):
                name += "_"
            taken.add(name)
            attributes[place] = {"tosa.tensor_name": ir.StringAttr.get(name, module.context)}
        labels.annotate(function, side, attributes)
    return module
