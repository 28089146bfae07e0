"""Folding values and refining types, by the plugin's patterns and by torch-mlir's."""

from collections import Counter
from collections.abc import Collection, Iterator

from torch_mlir import ir
from torch_mlir.passmanager import PassManager

from torch_mlir_static.errors import LoweringError
from torch_mlir_static.ir import guarded, modules, pass_runner
from torch_mlir_static.ir.native import Listener, disabled_names, manager_handle, op_handle, plugin
from torch_mlir_static.support import switches

MAX_ELEMENTS = 4096
"""Larger tensors are not folded, unless they are splats."""

_MAX_REPEATS = 4


def resolve(root: ir.Module | ir.Operation, max_elements: int = MAX_ELEMENTS) -> bool:
    """Fold values and refine types with our patterns alone. Gives whether anything changed."""
    listener = switches.current().listener
    if listener is None:
        arguments = op_handle(root), max_elements, disabled_names(), Listener()
        return bool(guarded.interruptibly(plugin.tmsResolve, *arguments))
    from torch_mlir_static.ir import attempts  # The opt driver starts without it.

    changed, tried = attempts.resolve(root, max_elements)
    for attempt in tried:
        listener(str(attempt))
    return changed


def add_resolve(
    manager: PassManager, *, on_functions: bool = False, max_elements: int = MAX_ELEMENTS
) -> None:
    """Append `resolve` to a pass manager; with `on_functions`, nested under `func.func`."""
    plugin.tmsAddResolvePass(manager_handle(manager), on_functions, max_elements)


def canonicalize(
    root: ir.Module | ir.Operation, max_elements: int = MAX_ELEMENTS, stock_options: str = ""
) -> None:
    """Run our patterns and torch-mlir's until nothing changes. Signatures stay as they are."""
    pipeline = f"canonicalize{{{stock_options}}}" if stock_options else "canonicalize"
    resolve(root, max_elements)
    for _ in _rounds(root, _MAX_REPEATS):
        _run_with_ops_hidden(root, pipeline, "canonicalizing", for_lowering=False)
        if not resolve(root, max_elements):
            break


def decompose(module: ir.Module, keep: Collection[str] = ()) -> None:
    """Run torch-mlir's decompositions, but for the ops in `keep`, and resolve what they create."""
    options = f"{{legal-ops={','.join(keep)}}}" if keep else ""
    pipeline = f"func.func(torch-recompose-complex-ops,torch-decompose-complex-ops{options})"
    resolve(module)
    canonical = None
    for _ in _rounds(module, 1):
        run_stock(module, pipeline, "decomposing")
        if modules.fingerprint(module) == canonical:
            break
        canonicalize(module)
        canonical = modules.fingerprint(module)


def run_stock(root: ir.Module | ir.Operation, pipeline: str, stage: str) -> None:
    """Run torch-mlir's passes on resolved torch IR, so that their folds find no constant."""
    _run_with_ops_hidden(root, pipeline, stage, for_lowering=True)


def refine_signatures(module: ir.Module) -> None:
    """Give each function that nothing calls the result types that its body has."""
    from torch_mlir_static.ir import signatures  # The opt driver starts without it.

    signatures.refine_results(module)
    resolve(module)


def _rounds(root: ir.Module | ir.Operation, repeats: int) -> Iterator[None]:
    """Goes on until a round has started `repeats` times from the same ops and types.

    So a loop also ends if a pattern of ours and one of torch-mlir's undo each other.
    """
    seen: Counter[int] = Counter()
    while seen[state := modules.fingerprint(root)] < repeats:
        seen[state] += 1
        yield


def _run_with_ops_hidden(
    root: ir.Module | ir.Operation, pipeline: str, stage: str, for_lowering: bool
) -> None:
    """The ops that torch-mlir would fold wrongly are opaque meanwhile: see `HideOps.cpp`."""
    plugin.tmsHide(op_handle(root), for_lowering)
    try:
        pass_runner.run(root, pipeline, stage)
    except (LoweringError, pass_runner.PassTimeoutError):  # After any other, the IR is not sound.
        plugin.tmsReveal(op_handle(root))
        raise
    plugin.tmsReveal(op_handle(root))
