"""The output types `tosa`, which keeps the source's dtypes, and `tosa-1.0` with its suffixes."""

from dataclasses import replace
from functools import cache, partial

from torch_mlir_static.backends import origins
from torch_mlir_static.backends.record import Backend, per_function
from torch_mlir_static.backends.rules import division, integers, quantization
from torch_mlir_static.backends.tosa import (
    conformance,
    finishing,
    flatbuffer,
    legalization,
    to_linalg,
)
from torch_mlir_static.backends.tosa.versions import Version
from torch_mlir_static.ir import ops
from torch_mlir_static.passes import branches, loops
from torch_mlir_static.program import Feature, Program

# torch-mlir's own pipeline, without `tosa-layerwise-constant-fold`. That copies each weight that
# is transposed, twice over, one element at a time.
_PIPELINE = (
    *per_function(
        "torch-fuse-quantized-ops",
        "convert-torch-to-tosa",
        "tosa-reduce-transposes",
        "tosa-make-broadcastable",
        "canonicalize",
        "cse",
    ),
    "torch-func-backend-type-conversion",
    *per_function("canonicalize", "torch-finalizing-backend-type-conversion"),
    "torch-verify-tosa-backend-contract",
)


def _lower_quantized(program: Program, allows_float: bool) -> None:
    if not allows_float or any(map(quantization.is_conversion, ops.walk(program.module))):
        from torch_mlir_static.backends.tosa import quantized

        quantized.lower(program, allows_float)


BACKEND = Backend(
    name="tosa",
    dialect="tosa",
    place=2,
    variants=["tosa-1.0"],
    lacks=frozenset(
        {
            *(Feature.ASSERTS, Feature.CONTROL_FLOW, Feature.FLOAT64, Feature.FLOAT_REMAINDER),
            *(Feature.INTEGER_MATMUL, Feature.RESIZE, Feature.SCATTER, Feature.SCATTER_ADD),
            *(Feature.BITCAST, Feature.COMPLEX, Feature.INFINITE_EXTREMES),
        }
    ),
    control_flow=[loops.unroll, branches.flatten],
    rules=legalization.UNVERSIONED,
    last_steps=[
        legalization.refuse_empty_outputs,
        division.floor_size_remainders,
        integers.sign_byte_literals,
        integers.sign_wide_literals,
    ],
    pipeline=_PIPELINE,
    finish=partial(finishing.finish, is_versioned=False),
    validate=partial(origins.warn_of_foreign_ops, dialect="tosa"),
    generic_text=True,
    formats={".tosa": flatbuffer.write},
    to_linalg=to_linalg.lower,
)


@cache
def variant(name: str) -> Backend:
    version = Version.parse(name)
    return replace(
        BACKEND,
        name=str(version),
        lacks=BACKEND.lacks | {Feature.FLOAT64_DIGITS},
        rescales=True,
        lower_quantized=partial(_lower_quantized, allows_float="fp" in version.profiles),
        rules=legalization.LEVEL_8K,
        finish=partial(finishing.finish, is_versioned=True),
        validate=partial(conformance.validate, version=version),
    )
