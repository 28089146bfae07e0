"""The rules that say an ONNX operator with simpler ones, or give the shape of its result.

They get their operands as `infer.value.Value`. Every file here is part of the table.
"""

from torch_mlir_static.frontends.onnx.resize import padded, to_onnx
from torch_mlir_static.rewrite import Rules, files_of, rules_in

RULES = Rules(*rules_in(to_onnx, padded, *files_of(__name__)))
