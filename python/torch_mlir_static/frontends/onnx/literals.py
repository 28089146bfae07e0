from torch_mlir_static.irtools.literals import *  # noqa: F403
