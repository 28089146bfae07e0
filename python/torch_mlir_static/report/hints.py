"""What to do about each sort of cause."""

import json
import shlex

from torch_mlir_static.program import Port

KEEP_DYNAMIC = "keep it dynamic with `--allow-dynamic` (`static=False` in Python)"

_MASK = "mask instead of selecting, as in `torch.where(mask, x, 0)`"
_REWRITES = {
    "aten.nonzero": _MASK,
    "aten.where": _MASK,
    "aten.argwhere": _MASK,
    "aten.index": _MASK,
    "aten.masked_select": _MASK,
    "aten.repeat_interleave": "keep the repeats in a buffer",
    "onnx.NonZero": "export the model with `torch.where(mask, x, 0)` in place of `x[mask]`",
    "onnx.Compress": "mask with `Where` instead of selecting",
}
"""A way to do without each op that selects by data."""


def pin_by_name(name: str) -> str:
    flag = shlex.quote(f"{name}=N")
    return f"add `--dim {flag}` (`dims={{{_literal(name)}: N}}` in Python), with N the size"


def pin_by_shape(spec: Port) -> str:
    """Pins all of the input's free dims, so that the hints of its dims do not contradict."""
    if spec.shape is None:
        sizes, meaning = ["N0", "N1", "..."], "one size for each dim"
    else:
        free = [axis for axis, size in enumerate(spec.shape) if size is None]
        names = {axis: "N" if len(free) == 1 else f"N{axis}" for axis in free}
        sizes = [names.get(axis, str(size)) for axis, size in enumerate(spec.shape)]
        meaning = f"{', '.join(names.values())} the size{'s' * (len(free) > 1)}"
    flag = shlex.quote(f"{spec.name}:{','.join(sizes)}")
    flag = f"--input-shape{'=' if spec.name.startswith('-') else ' '}{flag}"
    argument = f"input_shapes={{{_literal(spec.name)}: [{', '.join(sizes)}]}}"
    return f"add `{flag}` (`{argument}` in Python), with {meaning}"


def avoid_selection(op: str) -> str:
    family = ".".join(op.split(".")[:2])
    return or_keep_dynamic(_REWRITES.get(family, "run this op outside the compiled model"))


def fix_size(op: str, input_name: str | None) -> str:
    """For a size read from data. `input_name` is given if the data is a small input."""
    if op.startswith("onnx."):
        if input_name:
            return or_keep_dynamic(f"make input {input_name!r} an initializer")
        return or_keep_dynamic("export the model with a fixed size here, such as an upper bound")
    return or_keep_dynamic("use a fixed size here: a Python int, a tensor's size or a buffer")


def or_keep_dynamic(advice: str) -> str:
    return f"{advice}, or {KEEP_DYNAMIC}"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
