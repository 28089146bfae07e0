"""The output type `stablehlo`."""

from functools import partial

from torch_mlir import ir

from torch_mlir_static.backends import names, origins
from torch_mlir_static.backends.record import Backend
from torch_mlir_static.backends.rules import division, empties, integers
from torch_mlir_static.backends.stablehlo import (
    constants,
    indices,
    legalization,
    portable,
    scatter,
    sorting,
)
from torch_mlir_static.ir import literals, ops, pass_runner
from torch_mlir_static.passes import branches, loops
from torch_mlir_static.program import Feature, Program
from torch_mlir_static.rewrite import Reader, Rules, rewrite_all, rules_in

CORRECTIONS = Rules(*rules_in(constants, indices, portable, sorting))


def _finish(program: Program) -> None:
    rewrite_all(program.module, CORRECTIONS, program.target, Reader())
    ops.erase_unused(program.module)
    pass_runner.run(program.module, "func.func(cse)", "cleaning up")
    names.name_weights(program)
    for op in ops.walk(program.module):
        literals.make_dense(op)  # XLA reads no resources.


def _to_linalg(module: ir.Module) -> None:
    scatter.expand_all(module)
    pipeline = (
        "func.func(stablehlo-aggressive-simplification),"
        "stablehlo-legalize-to-linalg,stablehlo-convert-to-signless,canonicalize"
    )
    pass_runner.run(module, pipeline, "lowering to linalg")


BACKEND = Backend(
    name="stablehlo",
    dialect="stablehlo",
    place=3,
    lacks=frozenset(
        {
            Feature.ASSERTS,
            Feature.COMPLEX,
            Feature.CONTROL_FLOW,
            Feature.RESIZE,
            Feature.RESOURCES,
            Feature.SCATTER,
        }
    ),
    control_flow=[loops.unroll, branches.flatten],
    rules=legalization.RULES,
    last_steps=[
        division.floor_size_remainders,
        empties.allocate_bytes,
        integers.sign_wide_literals,
    ],
    pipeline=["torch-backend-to-stablehlo-backend-pipeline"],
    finish=_finish,
    validate=partial(origins.warn_of_foreign_ops, dialect="stablehlo"),
    formats={".vhlo": portable.write},
    to_linalg=_to_linalg,
)
