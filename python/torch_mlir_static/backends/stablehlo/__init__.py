"""The output type `stablehlo`."""

from torch_mlir import ir

from torch_mlir_static.backends import rules
from torch_mlir_static.backends.record import Backend
from torch_mlir_static.backends.rules import (
    convolutions,
    division,
    empties,
    functions,
    indexing,
    interpolation,
    pools,
    reductions,
    views,
)
from torch_mlir_static.backends.stablehlo import constants, scatter, sorting
from torch_mlir_static.ir import stock
from torch_mlir_static.passes import branches, loops
from torch_mlir_static.program import Feature, Program
from torch_mlir_static.rewrite import Reader, Rules, rewrite_all, rules_in

_RULES = Rules(
    *rules.WHOLE_TENSORS_ONLY,
    convolutions.untranspose.given(pads_output=False),
    empties.uninitialized,
    functions.is_close,
    indexing.plain_embedding,
    indexing.select_one,
    interpolation.interpolate,
    interpolation.upsample,
    pools.avg_pool,
    pools.max_pool,
    reductions.nan_first,
    reductions.wide_indices,
    views.unfold,
)
_CORRECTIONS = Rules(*rules_in(constants, sorting))


def _finish(program: Program) -> None:
    rewrite_all(program.module, _CORRECTIONS, program.target, Reader())


def _to_linalg(module: ir.Module) -> None:
    scatter.expand_all(module)
    pipeline = (
        "func.func(stablehlo-aggressive-simplification),"
        "stablehlo-legalize-to-linalg,stablehlo-convert-to-signless,canonicalize"
    )
    stock.run(module, pipeline, "lowering to linalg")


BACKEND = Backend(
    name="stablehlo",
    place=3,
    lacks=frozenset(
        {
            Feature.ASSERTS,
            Feature.CONTROL_FLOW,
            Feature.RESIZE,
            Feature.SCATTER,
            Feature.UNSIGNED_SHIFT,
        }
    ),
    control_flow=[loops.unroll, branches.flatten],
    rules=_RULES,
    last_steps=[division.floor_size_remainders],
    pipeline=["torch-backend-to-stablehlo-backend-pipeline"],
    finish=_finish,
    to_linalg=_to_linalg,
)
