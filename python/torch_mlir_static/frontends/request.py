"""What a frontend is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from torch_mlir_static import backends
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.program import Options, Target


@dataclass(frozen=True)
class Request(Options):
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    pins: Pins = field(default_factory=Pins)
    target: Target = field(default_factory=lambda: backends.named("torch"), kw_only=True)
