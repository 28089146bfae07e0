"""The modes that torch-mlir's conversion to linalg ignores.

Rules rewrite these ops where their shapes are static. What is left would be silently wrong.
"""

from typing import Any

from torch_mlir_static.rewrite import Node, Stage, rule

_ANY_FORM: dict[str, Any] = {"stage": Stage.REST, "dynamic": True, "scalars": True}


@rule("grid_sampler", **_ANY_FORM)
def grid_modes(node: Node, _x: Any, _grid: Any, mode: Any, padding: Any, _aligned: Any) -> None:
    """grid_sampler of a dynamic shape is refused, unless it is bilinear with zeros"""
    if (mode, padding) != (0, 0):
        node.refuse("with a dynamic shape or mode, it can only be bilinear and pad with zeros")
    node.decline("the back end has it")


@rule("__interpolate.size_list_scale_list", **_ANY_FORM)
def interpolation_modes(node: Node, _x: Any, _size: Any, _scales: Any, *options: Any) -> None:
    """__interpolate of a dynamic image is refused if it antialiases or is nearest-exact"""
    mode, *_, antialias = options
    if antialias is not False or mode == "nearest-exact":
        node.refuse("with a dynamic image, it can neither antialias nor be nearest-exact")
    node.decline("the back end has it")


@rule("embedding_bag.padding_idx", **_ANY_FORM)
def bag_options(node: Node, *operands: Any) -> None:
    """embedding_bag of a dynamic shape is refused, unless it is a plain sum"""
    *_, weights, has_last_offset, padding = operands
    if (weights, has_last_offset, padding) != (None, False, None):
        node.refuse("with a dynamic shape, it takes no weights, last offset or padding index")
    if any(result.is_used for result in node.results[1:]):
        node.refuse("only its first result is computed")
    node.decline("the back end has it")
