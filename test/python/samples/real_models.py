"""Published models by name. Each loader gives the model and the arguments that pin it."""

from functools import partial

import torch
import transformers as tf
from huggingface_hub import hf_hub_download


def _random():
    return torch.Generator().manual_seed(0)


def _tokens(length):
    return torch.randint(1000, 2000, (1, length), generator=_random())


def _text(length=32):
    mask = torch.ones(1, length, dtype=torch.int64)
    mask[:, -3:] = 0
    return {"input_ids": _tokens(length), "attention_mask": mask}


def _image():
    return {"pixel_values": torch.randn(1, 3, 224, 224, generator=_random())}


def _speech():
    return {"input_features": torch.randn(1, 80, 3000, generator=_random())}


def _module(kind, inputs, name):
    return getattr(tf, kind).from_pretrained(name).eval(), {"kwargs": inputs}


def _quantized(name):
    path = hf_hub_download(name, "onnx/model_quantized.onnx")
    inputs = {**_text(), "token_type_ids": torch.zeros(1, 32, dtype=torch.int64)}
    return path, {"kwargs": inputs}


_DECODING = {"decoder_input_ids": _tokens(8), "use_cache": False}
_MODULES = {
    "openai/whisper-tiny": ("WhisperForConditionalGeneration", _speech() | _DECODING),
    "distilbert/distilgpt2": ("AutoModelForCausalLM", _text() | {"use_cache": False}),
    "google-t5/t5-small": ("AutoModelForSeq2SeqLM", _text() | _DECODING),
    "facebook/dinov2-small": ("AutoModel", _image()),
    "microsoft/resnet-50": ("AutoModelForImageClassification", _image()),
}

MODELS = {name: partial(_module, *how, name) for name, how in _MODULES.items()} | {
    "Xenova/all-MiniLM-L6-v2, quantized ONNX": partial(_quantized, "Xenova/all-MiniLM-L6-v2")
}


def minilm(as_onnx):
    inputs = {**_text(), "token_type_ids": torch.zeros(1, 32, dtype=torch.int64)}
    if as_onnx:
        return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), {"kwargs": inputs}
    return _module("AutoModel", inputs, "sentence-transformers/all-MiniLM-L6-v2")
