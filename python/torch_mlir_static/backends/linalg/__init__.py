"""The output type `linalg-on-tensors`."""

from functools import partial

from torch_mlir_static.backends import names
from torch_mlir_static.backends.linalg import casts, floats, legalization, sorting
from torch_mlir_static.backends.record import Backend, per_function
from torch_mlir_static.backends.rules import division, empties, integers
from torch_mlir_static.passes import branches, loops
from torch_mlir_static.program import Program
from torch_mlir_static.rewrite import Reader, Rules, rewrite_all

# torch-mlir's own pipeline, without the two `canonicalize` that still meet torch ops: they would
# apply the patterns that are known to be wrong.
_PIPELINE = (
    *per_function(
        "torch-restructure-non-constant-axes",
        "torch-fuse-quantized-ops",
        "convert-torch-to-tmtensor",
        "convert-torch-to-linalg",
        "convert-torch-to-scf",
        "convert-torch-to-arith",
        "convert-torch-to-tensor",
    ),
    "convert-torch-conversion-to-mlprogram",
    *per_function("memref-expand", "canonicalize", "resolve-shaped-type-result-dims", "cse"),
    "torch-func-backend-type-conversion",
    *per_function("canonicalize", "torch-finalizing-backend-type-conversion"),
    "torch-verify-linalg-on-tensors-backend-contract",
)


def _finish(program: Program) -> None:
    rewrite_all(program.module, Rules(sorting.nan_last), program.target, Reader())
    names.name_weights(program)


BACKEND = Backend(
    name="linalg-on-tensors",
    dialect="linalg",
    place=1,
    control_flow=[partial(branches.flatten, only_empty=True)],
    rules=legalization.RULES,
    last_steps=[
        division.floor_size_remainders,
        empties.allocate_bytes,
        loops.count_explicitly,
        integers.sign_wide_literals,
        casts.rename_integer_types,
        casts.reinterpret,
        floats.compute_as_tensors,
    ],
    pipeline=_PIPELINE,
    finish=_finish,
)
