"""The `torch.compile` back end `torch_mlir_static`, and Dynamo's guards in a readable form."""

from torch_mlir_static.dynamo.readable import dynamo_guards
from torch_mlir_static.dynamo.specializing import backend

__all__ = ["backend", "dynamo_guards"]
