"""The output type `torch`: decomposed torch IR."""

from torch_mlir_static.backends import rules
from torch_mlir_static.backends.record import Backend
from torch_mlir_static.backends.rules import indexing
from torch_mlir_static.rewrite import Rules

BACKEND = Backend(
    name="torch",
    dialect="torch",
    place=0,
    converts=False,
    rules=Rules(*rules.WRONGLY_DECOMPOSED, *rules.SIGN_BITS, indexing.index.given(masks_only=True)),
)
