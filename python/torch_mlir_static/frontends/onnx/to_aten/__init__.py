"""The rules that turn an ONNX operator into `aten` ops. Every file here is part of a table."""

from torch_mlir_static.frontends.onnx.resize import to_aten as resize
from torch_mlir_static.frontends.onnx.to_aten import shaping
from torch_mlir_static.rewrite import Rules, files_of, rules_in

SHAPING_RULES = Rules(*rules_in(*files_of(shaping.__name__)))
"""For `resolve`. They get `infer.value.Value`s, which know how sizes relate."""

RULES = Rules(*rules_in(resize, *files_of(__name__)))
"""For `expand`. They get `rewrite.tensor.Tensor`s, as the rules of the back ends do."""

Rules(*SHAPING_RULES, *RULES)  # An operator in both is an error.
