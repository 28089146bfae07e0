"""The ops and functions of PyTorch whose names are private."""

from typing import Any

import torch

aten: Any = torch.ops.aten

ITEM = aten._local_scalar_dense.default
ASSERTS = (aten._assert_async.default, aten._assert_async.msg)
ASSERT_SCALAR = aten._assert_scalar.default
ASSERT_METADATA = aten._assert_tensor_metadata.default
IS_ALL_TRUE = aten._is_all_true.default
IS_ANY_TRUE = aten._is_any_true.default
UNIQUE = aten._unique2.default
GROUPED_MM = aten._grouped_mm.default
FUSED_ATTENTION = aten._native_multi_head_attention.default
FUSED_ENCODER_LAYER = aten._transformer_encoder_layer_fwd.default

PYTHON_ASSERT = torch._assert
PACK = torch._pack_padded_sequence
UNPACK = torch._pad_packed_sequence
