"""`torch.ops.aten` for tables of rules, which must load although a release of torch drops an op."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

import torch

from torch_mlir_static.frontends.pytorch.internals.failing import moved


@dataclass(frozen=True)
class AbsentOp:
    """Stands for the op and each of its overloads. No graph has it, so its rule never applies."""

    name: str

    def __getattr__(self, overload: str) -> AbsentOp:
        if overload.startswith("_"):
            raise AttributeError(overload)
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise moved(f"aten.{self.name}")

    def overloads(self) -> list[str]:
        return []


class _Aten:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            return getattr(torch.ops.aten, name)
        op = vars(self)[name] = getattr(torch.ops.aten, name, AbsentOp(name))
        return op


aten: Any = _Aten()
