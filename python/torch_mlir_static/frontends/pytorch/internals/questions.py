"""Sorts the questions that a trace is asked about its sizes, by who asks."""

from __future__ import annotations

import sys
from pathlib import Path
from types import FrameType
from typing import Any

import sympy
import torch


def _files(*names: str) -> tuple[str, ...]:
    return tuple(str(Path(torch.__file__).parent / name) for name in names)


_RELAYS = _files("__init__.py", "fx/experimental/sym_node.py", "fx/experimental/symbolic_shapes.py")

_LAYOUT_CODE = _files(
    *("_ops.py", "_export/utils.py", "_export/non_strict_utils.py"),  # These call into C++.
    *("_subclasses", "_prims_common", "_meta_registrations.py"),
)

_DECOMPOSITIONS = _files("_decomp", "_refs")


class Question:
    """Whether a symbolic bool is true. Make it in the function that evaluates `node`."""

    def __init__(self, node: Any) -> None:
        self._expr, self.answer = node.expr, node.hint
        frame: Any = sys._getframe(2)
        self.is_check = False
        """Whether it holds, and the other answer would raise an error."""
        self._is_from_cpp = False
        while frame.f_code.co_filename.startswith(_RELAYS):
            self._is_from_cpp = frame.f_code.co_filename.endswith("sym_node.py")
            self.is_check |= frame.f_code.co_name == "expect_true" and bool(self.answer)
            frame = frame.f_back
        self._asker: FrameType = frame

    def only_skips_a_shortcut(self) -> bool:
        """Whether the path that the answer leads to is right for the other answer too."""
        if self.is_check or self.answer is None or not self._expr.is_Relational:
            return False
        fact = self._expr if self.answer else sympy.Not(self._expr)
        differs = isinstance(fact, sympy.Ne)
        file = self._asker.f_code.co_filename
        if file.startswith(_LAYOUT_CODE) or (
            self._is_from_cpp and file.startswith(_DECOMPOSITIONS)
        ):
            return differs or (isinstance(fact, sympy.Ge) and fact.rhs == 2 and not self.answer)
        is_not_one = (differs or isinstance(fact, sympy.Gt)) and fact.rhs == 1
        return is_not_one and _is_masked_attention(self._asker)


def asks_whether_empty(node: Any) -> bool:
    """Whether `node` compares a size that depends on data with 0."""
    return node.hint is None and isinstance(node.expr, sympy.Eq) and node.expr.rhs == 0


def _is_masked_attention(frame: FrameType) -> bool:
    """transformers treats a lone query apart, which matters only for causality without a mask."""
    is_sdpa = frame.f_code.co_name == "sdpa_attention_forward"
    if not is_sdpa or not frame.f_globals["__name__"].startswith("transformers."):
        return False
    values = frame.f_locals
    return values.get("attention_mask") is not None or values.get("is_causal") is False
