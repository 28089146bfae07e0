"""From IR that holds ONNX operators to `aten`: the stages in their order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from torch_mlir import ir

from torch_mlir_static import passes
from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.onnx import emission, expansions, folds, handover, nodes, resize
from torch_mlir_static.frontends.onnx.facts import Array
from torch_mlir_static.frontends.onnx.sweep import Sweep
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.ir import ops, stock
from torch_mlir_static.program import Entry, Fold, Program
from torch_mlir_static.support import progress


def resolve_onnx(
    module: ir.Module,
    arrays: Mapping[ir.Attribute, Array] | None = None,
    batch_names: Sequence[str | None] = (),
    record: list[Fold] | None = None,
    main: Entry | None = None,
) -> None:
    """Resolve the shapes and small constants of the ONNX operators in `module`, in place.

    Afterwards they are of one recent opset and ready for `convert-torch-onnx-to-torch`, and each
    function that nothing calls has the result types of its body.

    Args:
        arrays: The elements of literals, by attribute, where the caller has them at hand.
        batch_names: The name of the first dim of each argument of the entry function.
        record: Receives the shape computations that were resolved.
    """
    if len(list(ops.functions(module))) > 1:
        stock.run(module, 'inline{default-pipeline=""}', "inlining local functions")
    entry = ops.entry_function(module)
    for function in ops.functions(module):
        operators = nodes.operators(function)
        if operators and nodes.OPSET not in function.attributes:
            raise InputError(
                f"a function holds ONNX operators, but lacks the attribute {nodes.OPSET}"
            )
        while operators:
            sweep = Sweep(function, arrays or {})
            sweep.run(batch_names if function == entry else ())
            if record is not None:
                record += folds.of(sweep)
            emission.emit(sweep, main if function == entry else None)
            # Where `aten` ops stand between ONNX's, each kind may wait for the other.
            operators = (
                nodes.operators(function) if sweep.is_mixed and passes.resolve(module) else []
            )


def convert(
    source: Program, request: Request, started: float, arrays: Mapping[ir.Attribute, Array]
) -> None:
    """Replace every ONNX operator in the module of `source` by `aten` ops."""
    module = source.module
    progress.enter("resolving ONNX operators")
    batch_names = [spec.dim_name(0) for spec in source.inputs]
    record = source.folds if request.record_folds else None
    resolve_onnx(module, arrays, batch_names, record, source.main)
    resize.expand_resize(module, request.target)
    expansions.expand(module, request.target)
    passes.resolve(module)

    progress.enter("converting ONNX operators")
    source.module = passes.clone(module)
    if not any(
        nodes.REFUSAL in op.attributes for op in nodes.operators(module)
    ) and handover.converts(module):
        source.module = module
        return
    handover.fail(source, started)
