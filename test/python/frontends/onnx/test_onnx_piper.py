"""The example that speaks: a real voice on TOSA, with bounds on its phonemes and frames alone."""

import importlib.util
import wave
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import torch_mlir_static as tms

pytestmark = [pytest.mark.hub, pytest.mark.long]
EXAMPLE = Path(__file__).parents[4] / "examples" / "piper.py"


@pytest.fixture(scope="module")
def piper():
    spec = importlib.util.spec_from_file_location("piper_example", EXAMPLE)
    example = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(example)
    return example


def test_the_frames_are_the_one_size_without_a_natural_bound(piper):
    with pytest.raises(tms.DynamicShapeError) as raised:
        path = piper.hf_hub_download(*piper.VOICE)
        tms.compile(path, dims={"batch_size": 1}, max_dims={"phonemes": 32})
    assert [cause.name for cause in raised.value.report.causes] == ["range"]


def test_the_voice_equals_onnxruntime_and_is_written_as_a_wav(piper, tmp_path, monkeypatch):
    voice = piper.compile_voice(phonemes=32, frames=96)
    session = onnxruntime.InferenceSession(piper.hf_hub_download(*piper.VOICE))
    for ipa in ("", "haɪ.", piper.HELLO_WORLD):  # noqa: RUF001
        inputs = piper.inputs_for(ipa, noise=0)
        feeds = dict(zip(("input", "input_lengths", "scales"), inputs, strict=True))
        (expected,) = session.run(None, feeds)
        np.testing.assert_allclose(voice(*inputs)[0], expected, atol=1e-4, rtol=0, strict=True)

    slowly = np.float32([0, 3, 0])
    with pytest.raises(tms.GuardError, match="range <= 96"):
        voice(*inputs[:2], slowly)

    monkeypatch.setattr(piper, "compile_voice", lambda *_: voice)
    monkeypatch.setattr("sys.argv", ["piper.py", "--noise=0", "-o", str(tmp_path / "hello.wav")])
    assert piper.main() == 0
    with wave.open(str(tmp_path / "hello.wav")) as file:
        assert file.getframerate() == 22050
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    np.testing.assert_allclose(samples / 32767, expected.ravel(), atol=2e-4)
