"""The one way to rewrite an op from Python: a `Rule` gets a `Node` from the `Driver`."""

from torch_mlir_static.rewrite.driver import Driver, Reader, rewrite_all
from torch_mlir_static.rewrite.node import DeclinedError, Node, RefusedError, RejectedError
from torch_mlir_static.rewrite.rules import Rule, Rules, Stage, files_of, forms, rule, rules_in

__all__ = [
    "DeclinedError",
    "Driver",
    "Node",
    "Reader",
    "RefusedError",
    "RejectedError",
    "Rule",
    "Rules",
    "Stage",
    "files_of",
    "forms",
    "rewrite_all",
    "rule",
    "rules_in",
]
