"""Tiny seeded models of real architectures, and shape idioms from real code. No downloads.

    python zoo.py FOLDER [NAME ...]

writes FOLDER/NAME.legacy.onnx and FOLDER/NAME.dynamo.onnx, both with dynamic axes.
`MODELS[name].build()` is the module, and `MODELS[name].sample(batch)` its inputs.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
import transformers as tf
from torch import Tensor, nn
from torch.nn import functional as F


@dataclass(frozen=True)
class Input:
    """One model input: its shape at batch 1, and the axes exported as dynamic."""

    name: str
    shape: tuple[int, ...]
    dtype: torch.dtype
    axes: Mapping[int, str]

    def sample(self, batch: int) -> Tensor:
        shape = (batch, *self.shape[1:])
        rng = torch.Generator().manual_seed(1)
        if self.name == "attention_mask":
            mask = torch.ones(shape, dtype=self.dtype)
            mask[:, -2:] = 0
            return mask
        if self.dtype == torch.int64:
            return torch.randint(3, 90, shape, generator=rng)
        return torch.randn(shape, generator=rng)


@dataclass(frozen=True)
class Entry:
    make: Callable[[], nn.Module]
    inputs: tuple[Input, ...]
    any_batch: bool = True  # False where tracing freezes the batch size: use batch 1 only.

    def build(self) -> nn.Module:
        torch.manual_seed(0)
        return FirstOutput(self.make(), [i.name for i in self.inputs]).eval()

    def sample(self, batch: int = 1) -> tuple[Tensor, ...]:
        return tuple(i.sample(batch) for i in self.inputs)


class FirstOutput(nn.Module):
    """Takes positional tensors and returns the wrapped model's first output."""

    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *args: Tensor) -> Tensor:
        result = self.model(**dict(zip(self.names, args, strict=True)))
        return result if isinstance(result, Tensor) else result[0]


class LlamaStep(nn.Module):
    """One decoding step of a one-layer Llama against a key/value cache."""

    def __init__(self) -> None:
        super().__init__()
        config = tf.LlamaConfig(**{**TEXT, "num_hidden_layers": 1}, num_key_value_heads=2)
        self.llama = tf.LlamaModel(config)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, key: Tensor, value: Tensor
    ) -> Tensor:
        cache = tf.DynamicCache()
        cache.update(key, value, 0)
        return self.llama(input_ids, attention_mask, past_key_values=cache)[0]


class Idiom(nn.Module):
    """One expression over an input of shape (1, 6, 8) and a few constant buffers."""

    def __init__(self, body: Callable[[Idiom, Tensor], Tensor]) -> None:
        super().__init__()
        self.body = body
        self.register_buffer("past", torch.tensor(4))
        self.register_buffer("sizes", torch.tensor([2, 4]))
        self.register_buffer("table", torch.arange(64.0))
        self.register_buffer("keep", torch.tensor([1, 0, 1, 1, 0, 0, 1, 0], dtype=torch.bool))

    def forward(self, x: Tensor) -> Tensor:
        return self.body(self, x)


def seq(x: Tensor) -> Tensor:
    """The sequence length as a 0-d tensor, in a form that a tracer keeps symbolic."""
    return x.size(1) if torch.jit.is_tracing() else torch.tensor(x.size(1))


def idiom(body: Callable[[Idiom, Tensor], Tensor]) -> Entry:
    return Entry(lambda: Idiom(body), sequence("x"), any_batch=False)


def sequence(name: str) -> tuple[Input, ...]:
    return (Input(name, (1, 6, 8), torch.float32, {0: "batch", 1: "seq"}),)


def text() -> tuple[Input, ...]:
    axes = {0: "batch", 1: "seq"}
    return tuple(Input(n, (1, 16), torch.int64, axes) for n in ("input_ids", "attention_mask"))


def image(size: int, free_size: bool) -> tuple[Input, ...]:
    axes = {0: "batch", 2: "height", 3: "width"} if free_size else {0: "batch"}
    return (Input("pixel_values", (1, 3, size, size), torch.float32, axes),)


CORE = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 64,
}
TEXT = dict(CORE, vocab_size=100, max_position_embeddings=66)

MODELS: dict[str, Entry] = {
    "bert": Entry(lambda: tf.BertModel(tf.BertConfig(**TEXT)), text()),
    "distilbert": Entry(
        lambda: tf.DistilBertModel(
            tf.DistilBertConfig(vocab_size=100, dim=32, n_layers=2, n_heads=4, hidden_dim=64)
        ),
        text(),
    ),
    "roberta": Entry(lambda: tf.RobertaModel(tf.RobertaConfig(**TEXT)), text()),
    "gpt2": Entry(
        lambda: tf.GPT2Model(
            tf.GPT2Config(
                vocab_size=100, n_embd=32, n_layer=2, n_head=4, n_positions=64, use_cache=False
            )
        ),
        text(),
    ),
    "llama": Entry(
        lambda: tf.LlamaModel(tf.LlamaConfig(**TEXT, num_key_value_heads=2, use_cache=False)),
        text(),
    ),
    "llama_kv": Entry(
        LlamaStep,
        (
            Input("input_ids", (1, 4), torch.int64, {0: "batch", 1: "seq"}),
            Input("attention_mask", (1, 16), torch.int64, {0: "batch", 1: "total"}),
            Input("key", (1, 2, 12, 8), torch.float32, {0: "batch", 2: "past"}),
            Input("value", (1, 2, 12, 8), torch.float32, {0: "batch", 2: "past"}),
        ),
    ),
    "t5_encoder": Entry(
        lambda: tf.T5EncoderModel(
            tf.T5Config(vocab_size=100, d_model=32, d_kv=8, d_ff=64, num_layers=2, num_heads=4)
        ),
        text(),
    ),
    "vit": Entry(
        lambda: tf.ViTModel(tf.ViTConfig(**CORE, image_size=32, patch_size=8)), image(32, False)
    ),
    "swin": Entry(
        lambda: tf.SwinModel(
            tf.SwinConfig(
                image_size=32,
                patch_size=2,
                embed_dim=16,
                depths=[2, 1],
                num_heads=[2, 4],
                window_size=4,
            )
        ),
        image(32, True),
    ),
    "whisper_encoder": Entry(
        lambda: (
            tf.WhisperModel(
                tf.WhisperConfig(
                    d_model=32,
                    encoder_layers=2,
                    decoder_layers=1,
                    encoder_attention_heads=4,
                    decoder_attention_heads=4,
                    encoder_ffn_dim=64,
                    decoder_ffn_dim=64,
                    num_mel_bins=8,
                    max_source_positions=20,
                )
            ).encoder
        ),
        (Input("input_features", (1, 8, 40), torch.float32, {0: "batch"}),),
    ),
    "convnext": Entry(
        lambda: tf.ConvNextModel(
            tf.ConvNextConfig(num_stages=2, hidden_sizes=[16, 32], depths=[1, 1])
        ),
        image(32, True),
    ),
    "lstm": Entry(lambda: nn.LSTM(8, 16, num_layers=2, batch_first=True), sequence("input")),
    "segformer": Entry(
        lambda: tf.SegformerForSemanticSegmentation(
            tf.SegformerConfig(
                num_encoder_blocks=2,
                depths=[1, 1],
                sr_ratios=[2, 1],
                hidden_sizes=[16, 32],
                patch_sizes=[7, 3],
                strides=[4, 2],
                num_attention_heads=[1, 2],
                mlp_ratios=[2, 2],
                decoder_hidden_size=16,
                initializer_range=0.2,
            )
        ),
        image(32, True),
    ),
    "longformer": Entry(
        lambda: tf.LongformerModel(
            tf.LongformerConfig(**{**TEXT, "num_hidden_layers": 1}, attention_window=8)
        ),
        text(),
        any_batch=False,
    ),
    "mobilevit": Entry(
        lambda: tf.MobileViTModel(
            tf.MobileViTConfig(
                image_size=64,
                hidden_sizes=[16, 16, 16],
                num_attention_heads=2,
                neck_hidden_sizes=[8, 8, 8, 16, 16, 16, 32],
                expand_ratio=2.0,
                initializer_range=0.3,
            )
        ),
        image(128, True),
    ),
}

IDIOMS: dict[str, Entry] = {
    "ones_int_buffer": idiom(lambda m, x: torch.ones(1, int(seq(x) + m.past)) * x.sum()),
    "ones_0d": idiom(lambda m, x: torch.ones(1, seq(x) + m.past) * x.sum()),
    "item_slice": idiom(lambda m, x: x[:, : m.past.item()]),
    "item_view": idiom(lambda m, x: x.view(1, -1, m.past.item())),
    "arange_0d": idiom(lambda m, x: torch.arange(m.past, m.past + seq(x)) * x.sum()),
    "split_tolist": idiom(lambda m, x: torch.split(x, m.sizes.tolist(), dim=1)[1]),
    "constant_mask": idiom(lambda m, x: x[:, :, m.keep]),
    "repeat_interleave": idiom(lambda m, x: x[:, :2].repeat_interleave(m.sizes, dim=1)),
    "ceil_div": idiom(lambda m, x: x[:, : torch.ceil(seq(x) / 4).long()]),
    "min_length": idiom(lambda m, x: x[:, : torch.minimum(seq(x), m.past)]),
    "numel_view": idiom(lambda m, x: x.reshape(x.numel() // 4, 4)),
    "negative_mod_pad": idiom(lambda m, x: F.pad(x, (0, 0, 0, -seq(x) % 4))),
    "squeeze_batch": idiom(lambda m, x: x.squeeze(0) + 1),
    "upsample": idiom(lambda m, x: F.interpolate(x.transpose(1, 2).unsqueeze(2), scale_factor=2.0)),
}

ENTRIES = MODELS | IDIOMS

BEYOND_DYNAMO = ("longformer", "swin", "t5_encoder")
"""The models that PyTorch's dynamo exporter cannot write with dynamic axes."""

ONNX_FILES = [f"{name}.legacy" for name in ENTRIES] + [
    f"{name}.dynamo" for name in MODELS if name not in BEYOND_DYNAMO
]


def export(entry: Entry, path: Path, dynamo: bool) -> None:
    """Write `entry` with dynamic axes."""
    batch = 2 if entry.any_batch else 1  # torch.export would freeze a size of 1.
    if dynamo:
        axes = tuple(dict.fromkeys(i.axes, torch.export.Dim.AUTO) for i in entry.inputs)
        options = {"dynamic_shapes": (axes,), "external_data": False, "verbose": False}
    else:
        options = {
            "dynamic_axes": {i.name: dict(i.axes) for i in entry.inputs},
            "opset_version": 17,
        }
    torch.onnx.export(
        entry.build(),
        entry.sample(batch),
        path,
        dynamo=dynamo,
        input_names=[i.name for i in entry.inputs],
        output_names=["out"],
        **options,
    )


def export_file(stem: str, path: Path) -> None:
    """Write one of `ONNX_FILES`."""
    name, exporter = stem.split(".")
    export(ENTRIES[name], path, dynamo=exporter == "dynamo")


if __name__ == "__main__":
    folder, names = Path(sys.argv[1]), sys.argv[2:]
    folder.mkdir(parents=True, exist_ok=True)
    for stem in ONNX_FILES:
        if not names or stem.split(".")[0] in names:
            export_file(stem, folder / f"{stem}.onnx")
