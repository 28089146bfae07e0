"""Decoders as one file whose entry points share their weights and their cache."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers as tf
from serving import long
from torch import nn
from torch.testing import assert_close

import torch_mlir_static as tms

EXAMPLE = Path(__file__).resolve().parents[3] / "examples" / "distilgpt2.py"


def assert_small(compiled, model, path):
    compiled.save(path)
    assert path.stat().st_size < 1.1 * sum(weight.nbytes for weight in model.parameters())


@pytest.mark.parametrize("output_type", ["tosa", *long("stablehlo")])
def test_llama_generates_as_eager_does(output_type, tmp_path):
    example = runpy.run_path(str(EXAMPLE))
    torch.manual_seed(0)
    config = tf.LlamaConfig(
        vocab_size=8000,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.3,  # So that earlier tokens matter.
    )
    model = tf.LlamaForCausalLM(config).eval()
    decoder = example["compile_decoder"](model, output_type)
    assert_small(decoder, model, tmp_path / "llama.mlirbc")
    for prompt in ([*range(100, 116)], [7], [5, 900, 31]):
        assert example["generate"](decoder, prompt, 6) == example["generate_eagerly"](
            model, prompt, 6
        )
    with pytest.raises(tms.GuardError, match="n <= 16"):
        example["generate"](decoder, [1] * 17, 1)


class Transcriber(nn.Module):
    """`encode` leaves the encoded audio in a buffer, where `decode` finds it beside its cache."""

    def __init__(self, whisper):
        super().__init__()
        config, self.whisper = whisper.config, whisper
        self.register_buffer("audio", torch.zeros(1, config.max_source_positions, config.d_model))
        self.cache = tf.StaticCache(config=config, max_cache_len=8)
        heads = config.decoder_attention_heads
        self.cache.early_initialization(1, heads, config.d_model // heads, torch.float32, "cpu")

    def encode(self, features):
        return self.audio.copy_(self.whisper.model.encoder(features)[0]).mean()

    def decode(self, token, position):
        self.audio.copy_(self.audio)
        for layer in self.cache.layers:
            layer.cumulative_length.copy_(position[0])
        hidden = self.whisper.model.decoder(
            token,
            encoder_hidden_states=self.audio,
            position_ids=position[None],
            cache=tf.EncoderDecoderCache(self.cache, tf.DynamicCache()),
        )[0]
        return self.whisper.proj_out(hidden)


@pytest.mark.parametrize("output_type", ["stablehlo", *long("tosa")])
@torch.no_grad()
def test_whisper_decodes_as_eager_does(output_type, tmp_path):
    torch.manual_seed(0)
    sides = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    config = tf.WhisperConfig(
        **{f"{side}_{key}": sides[key] for side in ("encoder", "decoder") for key in sides},
        d_model=16,
        num_mel_bins=8,
        max_source_positions=10,
        init_std=0.3,
    )
    whisper = tf.WhisperForConditionalGeneration(config).eval()
    model, tokens = Transcriber(whisper), torch.tensor([[4, 50, 600, 7000]])
    options = {"state": True, "output_type": output_type}
    both = tms.merge(
        {
            "encode": tms.compile(model.encode, torch.ones(1, 8, 20), **options),
            "decode": tms.compile(model.decode, (tokens[:, :1], torch.tensor([0])), **options),
        }
    )
    assert_small(both, whisper, tmp_path / "whisper.mlirbc")
    for features in torch.randn(2, 1, 8, 20):
        both["encode"](features)
        logits = [both["decode"](tokens[:, [n]], torch.tensor([n])) for n in range(4)]
        wanted = whisper(features, decoder_input_ids=tokens, use_cache=False).logits
        assert_close(torch.cat(logits, 1), wanted, atol=1e-4, rtol=1e-4)


@pytest.mark.long
@pytest.mark.hub
@pytest.mark.parametrize("output_type", ["stablehlo", "tosa"])
def test_the_distilgpt2_example(output_type, tmp_path):
    command = [sys.executable, EXAMPLE, "--output-type", output_type]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0 and "the same tokens" in done.stdout, done.stderr
    weights = 4 * 81_912_576  # The parameters of distilgpt2, in float32.
    assert (tmp_path / "distilgpt2.mlirbc").stat().st_size < 1.1 * weights
    (tmp_path / "distilgpt2.mlirbc").unlink()
