"""What a frontend is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from torch_mlir_static import backends
from torch_mlir_static.errors import InputError
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.program import Options, Target


@dataclass(frozen=True)
class Request(Options):
    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    pins: Pins = field(default_factory=Pins)
    decomposed: frozenset[str] = frozenset()
    """The ops that the frontend is to decompose, since the back end turned out to lack them."""
    target: Target = field(default_factory=lambda: backends.named("torch"), kw_only=True)

    def __post_init__(self) -> None:
        """Check the options. `max_dims` may come with the pins or alone, and ends up in both."""
        pins = self.pins if self.max_dims == {} else replace(self.pins, max_dims=self.max_dims)
        pins.require_sizes()
        object.__setattr__(self, "pins", pins)
        object.__setattr__(self, "max_dims", pins.max_dims)
        object.__setattr__(self, "pad", self.pad or bool(pins.max_dims))
        if self.pad and not self.static:
            raise InputError(
                "max_dims and pad make every shape static, so they do not go with static=False "
                "(--allow-dynamic)"
            )
