"""Compile the real DistilGPT2 to one file with `prefill` and `decode`, and generate text with it.

Both entry points share the weights and the key/value cache. The tokens are compared with PyTorch's.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

import torch_mlir_static as tms

MODEL = "distilbert/distilgpt2"
PROMPTS = ["Static shapes are", "The capital of France is Paris, and the capital of Italy is"]
MAX_PROMPT, MAX_LENGTH = 16, 64


def compile_decoder(model: Any, output_type: str) -> tms.Linked:
    """`prefill` takes any prompt up to its bound, and `decode` takes one token."""
    model.generation_config = GenerationConfig(use_cache=True, cache_implementation="static")
    step = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=MAX_LENGTH)
    token = {"input_ids": torch.tensor([[0]]), "cache_position": torch.tensor([0])}
    prefill = tms.compile(
        step,
        kwargs=token,
        input_shapes={"input_ids": (1, "n"), "cache_position": ("n",)},
        max_dims={"n": MAX_PROMPT},
        state=True,
        output_type=output_type,
    )
    decode = tms.compile(step, kwargs=token, state=True, output_type=output_type)
    return tms.merge({"prefill": prefill, "decode": decode})


def generate(decoder: tms.Linked, prompt: list[int], count: int) -> list[int]:
    """`prompt` and the `count` likeliest tokens after it."""
    decoder.reset()
    tokens, done = list(prompt), 0
    for entry in ["prefill"] + ["decode"] * (count - 1):
        ids, positions = torch.tensor([tokens[done:]]), torch.arange(done, len(tokens))
        logits = decoder[entry](input_ids=ids, cache_position=positions)
        done = len(tokens)
        tokens.append(int(logits[0, -1].argmax()))
    return tokens


@torch.no_grad()
def generate_eagerly(model: Any, prompt: list[int], count: int) -> list[int]:
    """The same in PyTorch, without any cache."""
    tokens = list(prompt)
    for _ in range(count):
        logits = model(torch.tensor([tokens]), use_cache=False).logits
        tokens.append(int(logits[0, -1].argmax()))
    return tokens


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", nargs="*", default=PROMPTS, metavar="PROMPT")
    parser.add_argument("--output-type", default="stablehlo", help="stablehlo (default) or tosa")
    parser.add_argument("--tokens", type=int, default=8, help="how many to generate (default: 8)")
    parser.add_argument("-o", dest="output", type=Path, default=Path("distilgpt2.mlirbc"))
    options = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    prompts = [tokenizer.encode(prompt) for prompt in options.prompts]
    if not all(1 <= len(prompt) <= MAX_PROMPT for prompt in prompts):
        parser.error(f"a prompt has 1 to {MAX_PROMPT} tokens")
    if not 1 <= options.tokens <= MAX_LENGTH - MAX_PROMPT:
        parser.error(f"--tokens is 1 to {MAX_LENGTH - MAX_PROMPT}")

    model = AutoModelForCausalLM.from_pretrained(MODEL).eval()
    decoder = compile_decoder(model, options.output_type)
    decoder.save(options.output)
    size, weights = options.output.stat().st_size, sum(w.nbytes for w in model.parameters())
    print(f"{options.output}: {size / 1e6:.0f} MB, {size / weights:.3f} times the weights")

    for prompt in prompts:
        tokens = generate(decoder, prompt, options.tokens)
        print(repr(tokenizer.decode(tokens)))
        if tokens != (wanted := generate_eagerly(model, prompt, options.tokens)):
            print(f"PyTorch gives {tokenizer.decode(wanted)!r}", file=sys.stderr)
            return 1
    print("PyTorch gives the same tokens")
    return 0


if __name__ == "__main__":
    sys.exit(main())
