"""Compile a real Piper voice to static TOSA, speak a sentence of any length, and write a .wav."""

import argparse
import json
import sys
import wave
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download

import torch_mlir_static as tms

VOICE = "rhasspy/piper-voices", "en/en_US/john/medium/en_US-john-medium.onnx"
HELLO_WORLD = "həlˈoʊ wˈɜːld."  # noqa: RUF001


def compile_voice(phonemes: int, frames: int) -> tms.Compiled:
    """The number of frames depends on data. `explain` calls it "range", after its operator."""
    return tms.compile(
        hf_hub_download(*VOICE),
        dims={"batch_size": 1},
        max_dims={"phonemes": phonemes, "range": frames},
        output_type="tosa",
    )


def settings() -> Any:
    return json.loads(Path(hf_hub_download(VOICE[0], VOICE[1] + ".json")).read_text("utf-8"))


def inputs_for(ipa: str, noise: float) -> list[np.ndarray]:
    """The voice reads a blank after each symbol, and marks for the start and the end."""
    voice = settings()
    codes, scales = voice["phoneme_id_map"], voice["inference"]
    if unknown := sorted(set(ipa) - set(codes)):
        raise ValueError(f"the voice has no phoneme {unknown[0]!r}")
    ids = [code for symbol in "_".join(f"^{ipa}$") for code in codes[symbol]]
    factors = [scales["noise_scale"] * noise, scales["length_scale"], scales["noise_w"] * noise]
    return [np.array([ids]), np.array([len(ids)]), np.array(factors, np.float32)]


def write_wav(path: str, audio: np.ndarray) -> None:
    with wave.open(path, "wb") as file:
        file.setparams((1, 2, settings()["audio"]["sample_rate"], 0, "NONE", ""))
        file.writeframes((audio.clip(-1, 1) * 32767).astype("<i2").tobytes())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "ipa", nargs="?", default=HELLO_WORLD, help="as `espeak-ng -q --ipa` prints"
    )
    parser.add_argument("-o", dest="output", default="speech.wav")
    parser.add_argument("--phonemes", type=int, default=64, help="the bound, blanks included")
    parser.add_argument("--frames", type=int, default=192, help="the bound; 86 are a second")
    parser.add_argument("--noise", type=float, default=1.0, help="1 is the voice's own, 0 is none")
    options = parser.parse_args()
    try:
        inputs = inputs_for(options.ipa.strip(), options.noise)
        (audio,) = compile_voice(options.phonemes, options.frames)(*inputs)
    except (tms.Error, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    write_wav(options.output, audio)
    print(f"{options.output}: {audio.size:,} samples from {inputs[0].size} phonemes")
    return 0


if __name__ == "__main__":
    sys.exit(main())
