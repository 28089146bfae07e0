"""Seeded models whose sizes vary, with inputs at their bounds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
import transformers as tf
from torch import Tensor, nn
from transformers.initialization import no_init_weights

import torch_mlir_static as tms

_TOKENS = 128


@dataclass(frozen=True)
class Model:
    module: nn.Module
    inputs: tuple[Tensor, ...]
    shapes: Mapping[int, tuple[int | str, ...]]
    bounds: Mapping[str, int]

    @property
    def padding(self) -> dict[str, Any]:
        return {"input_shapes": self.shapes, "max_dims": self.bounds}

    def compile(self, **options: Any) -> tms.Compiled:
        return tms.compile(self.module, self.inputs, output_type="tosa", **options)


class _HiddenState(nn.Module):
    """The first output of a Hugging Face model."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.eval()

    def forward(self, *inputs: Tensor) -> Any:
        return self.model(*inputs)[0]


class _Step(_HiddenState):
    """One token, against the keys and values that follow it and its mask."""

    def forward(self, *inputs: Tensor) -> Any:
        token, mask, *past = inputs
        cache = tf.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        return self.model(token, mask, cache=cache)[0]


def _transformer(is_small: bool) -> dict[str, Any]:
    """The sizes of MiniLM."""
    torch.manual_seed(0)
    width, layers = (48, 1) if is_small else (384, 6)
    sizes = {"hidden_size": width, "intermediate_size": 4 * width, "num_hidden_layers": layers}
    return {**sizes, "num_attention_heads": 12, "vocab_size": 30522}


def bert(is_small: bool) -> Model:
    model = tf.BertModel(tf.BertConfig(**_transformer(is_small)), add_pooling_layer=False)
    inputs = torch.randint(1000, (1, _TOKENS)), torch.ones(1, _TOKENS, dtype=torch.int64)
    return Model(_HiddenState(model), inputs, {0: (1, "n"), 1: (1, "n")}, {"n": _TOKENS})


def llama_step(is_small: bool) -> Model:
    config = tf.LlamaConfig(**_transformer(is_small), num_key_value_heads=4)
    width = config.hidden_size // config.num_attention_heads
    past = torch.randn(2 * config.num_hidden_layers, 1, 4, _TOKENS, width)
    inputs = (
        torch.tensor([[7]]),
        torch.ones(1, _TOKENS + 1, dtype=torch.int64),
        *map(torch.clone, past),
    )
    shapes: dict[int, tuple[int | str, ...]] = {1: (1, "n+1")}
    shapes |= dict.fromkeys(range(2, len(inputs)), (1, 4, "n", width))
    return Model(_Step(tf.LlamaModel(config)), inputs, shapes, {"n": _TOKENS})


def resnet(is_small: bool) -> Model:
    """ResNet-18."""
    torch.manual_seed(0)
    side, widths, depth = (32, [8, 8], 1) if is_small else (224, [64, 128, 256, 512], 2)
    config = tf.ResNetConfig(hidden_sizes=widths, depths=[depth] * len(widths), layer_type="basic")
    model = _HiddenState(tf.ResNetForImageClassification(config))
    image = torch.randn(1, 3, side, side)
    return Model(model, (image,), {0: (1, 3, "h", "w")}, {"h": side, "w": side})


def segformer(is_small: bool) -> Model:
    """SegFormer-B0."""
    torch.manual_seed(0)
    side, depth = (64, 1) if is_small else (224, 2)
    config = tf.SegformerConfig(depths=[depth] * 4, num_labels=150)
    model = _HiddenState(tf.SegformerForSemanticSegmentation(config))
    return Model(model, (torch.randn(1, 3, side, side),), {}, {})


def large_llama(is_small: bool) -> nn.Module:
    """The sizes of TinyLlama, 1.1 billion parameters in f32. No two weights are equal."""
    width, layers = (256, 2) if is_small else (2048, 22)
    sizes = {"hidden_size": width, "intermediate_size": width * 11 // 4}
    config = tf.LlamaConfig(**sizes, num_hidden_layers=layers, num_key_value_heads=4)
    torch.manual_seed(0)
    with no_init_weights():
        model: nn.Module = tf.LlamaForCausalLM(config).eval()
    for weight in model.parameters():  # A product of two random vectors is quick to fill.
        rows = weight.detach().view(-1, weight.shape[-1])
        torch.outer(torch.randn(len(rows)), torch.randn(rows.shape[1]) / width, out=rows)
    return model


MODELS: dict[str, Callable[[bool], Model]] = {
    "BERT": bert,
    "Llama step": llama_step,
    "ResNet": resnet,
}
