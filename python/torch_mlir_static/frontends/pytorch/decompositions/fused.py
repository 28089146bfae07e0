"""The fused ops that `nn.MultiheadAttention` and `nn.TransformerEncoderLayer` call in inference."""

import torch
from torch import Tensor
from torch.nn import functional

from torch_mlir_static.frontends.pytorch import internals

_MASKS_KEYS = 1
"""The mask type whose mask is by batch and key. The others broadcast against the scores."""


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    wants_weights: bool = True,
    averages_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    parts = zip((query, key, value), in_weight.chunk(3), in_bias.chunk(3), strict=True)
    query, key, value = (
        torch.unflatten(functional.linear(*part), 2, (heads, -1)).transpose(1, 2) for part in parts
    )
    scores = query * (width // heads) ** -0.5 @ key.transpose(2, 3)
    if mask is not None:
        mask = mask[:, None, None] if mask_type == _MASKS_KEYS else mask
        scores = scores.masked_fill(mask.bool(), -torch.inf)
    weights = scores.softmax(-1)
    output = functional.linear((weights @ value).transpose(1, 2).flatten(2), out_weight, out_bias)
    if not wants_weights:
        return output, None
    return output, weights.mean(1) if averages_weights else weights


def _encoder_layer(
    x: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    uses_gelu: bool,
    is_norm_first: bool,
    eps: float,
    first_scale: Tensor,
    first_shift: Tensor,
    second_scale: Tensor,
    second_shift: Tensor,
    up_weight: Tensor,
    up_bias: Tensor,
    down_weight: Tensor,
    down_bias: Tensor,
    mask: Tensor | None = None,
    mask_type: int | None = None,
) -> Tensor:
    def attend(x: Tensor) -> Tensor:
        weights = in_weight, in_bias, out_weight, out_bias
        return _attention(x, x, x, width, heads, *weights, mask, False, False, mask_type)[0]

    def feed_forward(x: Tensor) -> Tensor:
        hidden = functional.linear(x, up_weight, up_bias)
        hidden = functional.gelu(hidden) if uses_gelu else hidden.relu()
        return functional.linear(hidden, down_weight, down_bias)

    blocks = (attend, first_scale, first_shift), (feed_forward, second_scale, second_shift)
    for block, scale, shift in blocks:
        if is_norm_first:
            x = x + block(functional.layer_norm(x, (width,), scale, shift, eps))
        else:
            x = functional.layer_norm(x + block(x), (width,), scale, shift, eps)
    return x


RULES: internals.Table = {
    internals.FUSED_ATTENTION: _attention,
    internals.FUSED_ENCODER_LAYER: _encoder_layer,
}
