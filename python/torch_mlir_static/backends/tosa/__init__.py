"""The output type `tosa`."""

from torch_mlir import ir

from torch_mlir_static.backends import rules
from torch_mlir_static.backends.record import Backend, per_function
from torch_mlir_static.backends.rules import (
    convolutions,
    division,
    functions,
    indexing,
    integers,
    interpolation,
    pads,
    pools,
    quantization,
    reductions,
    sorting,
    views,
)
from torch_mlir_static.ir import stock
from torch_mlir_static.passes import branches, loops
from torch_mlir_static.program import Feature
from torch_mlir_static.rewrite import Rules

_RULES = Rules(
    *rules.WHOLE_TENSORS_ONLY,
    *rules.SIGN_BITS,
    convolutions.untranspose.given(dilates=False)
    .otherwise(convolutions.by_planes)
    .otherwise(convolutions.halve_groups),
    division.exact_quotient,
    functions.is_finite,
    functions.relu,
    indexing.gather,
    indexing.select_rows,
    integers.add_int64,
    integers.as_signed,
    integers.cast,
    integers.negate,
    integers.power,
    integers.widen.on("eq.Tensor ne.Tensor"),
    interpolation.interpolate,
    interpolation.upsample.given(native=["upsample_bilinear2d"]),
    pads.constant_pad.otherwise(pads.precise_fill),
    pools.avg_pool.given(max_rank=2),
    pools.max_pool.given(dilates=False),
    quantization.dequantize_by_number,
    quantization.quantize_by_number,
    reductions.any_over_dims.on("any.dims"),
    reductions.integer_min,
    sorting.sort_by_counting,
    views.slice_bounds,
)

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


def _to_linalg(module: ir.Module) -> None:
    pipeline = (
        "func.func(tosa-to-scf,tosa-optional-decompositions,"
        "tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf},tosa-to-linalg,tosa-to-tensor,"
        "tosa-to-arith{include-apply-rescale}),stablehlo-convert-to-signless,canonicalize"
    )
    stock.run(module, pipeline, "lowering to linalg")


BACKEND = Backend(
    name="tosa",
    place=2,
    lacks=frozenset(
        {
            *(Feature.ASSERTS, Feature.CONTROL_FLOW, Feature.FLOAT64, Feature.FLOAT_REMAINDER),
            *(Feature.INTEGER_MATMUL, Feature.RESIZE, Feature.SCATTER, Feature.SCATTER_ADD),
            *(Feature.UNSIGNED, Feature.UNSIGNED_SHIFT),
        }
    ),
    control_flow=[loops.unroll, branches.flatten],
    rules=_RULES,
    last_steps=[division.floor_size_remainders],
    pipeline=_PIPELINE,
    to_linalg=_to_linalg,
)
