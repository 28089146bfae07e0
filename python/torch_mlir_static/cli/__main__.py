"""`python -m torch_mlir_static.cli`."""

from torch_mlir_static.cli import script

raise SystemExit(script())
