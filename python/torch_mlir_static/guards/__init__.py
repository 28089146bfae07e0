"""What a compiled module assumes, and checks of it on the host. Needs neither torch nor MLIR."""

from torch_mlir_static.guards.collection import Guards
from torch_mlir_static.guards.guard import CheckResult, Failure, Guard

__all__ = ["CheckResult", "Failure", "Guard", "Guards"]
