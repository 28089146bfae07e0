"""Where a node came from: its name, and the line that PyTorch's exporters record with it."""

import re
from dataclasses import replace

import onnx

from torch_mlir_static.ir.origins import Origin

_PYTHON_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_TORCHSCRIPT_FRAME = re.compile(r"^(\S[^\n]*\.py)\((\d+)\): ", re.MULTILINE)
_INSIDE_TORCH = re.compile(r"[/\\]torch[/\\]|^<")


def origin_of(node: onnx.NodeProto, kind: str, caller: Origin) -> Origin:
    name = node.name or next(iter(node.output), "")
    origin = replace(
        caller, scope=f"{caller.scope}/{name}" if caller.scope else name, op=f"onnx.{kind}"
    )
    traces = (entry.value for entry in node.metadata_props if entry.key.endswith("stack_trace"))
    trace = next(traces, node.doc_string)
    innermost_first = _PYTHON_FRAME.findall(trace)[::-1] or _TORCHSCRIPT_FRAME.findall(trace)
    for file, line in innermost_first:
        if not _INSIDE_TORCH.search(file) and len(line) < 10:
            return replace(origin, file=file, line=int(line))
    return origin
