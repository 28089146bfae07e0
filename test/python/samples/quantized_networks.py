"""Small networks, and the usual tools' ways to quantize them."""

import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from bounded import Body
from torch import nn
from torch.nn import functional as F

IMAGE, TOKENS = (1, 3, 16, 16), (1, 8, 16)


@dataclass(frozen=True)
class Network:
    make: object
    shape: tuple = IMAGE

    def sample(self, seed):
        return np.random.default_rng(seed).standard_normal(self.shape, np.float32)

    def model(self):
        torch.manual_seed(0)
        model = self.make().eval()
        for weight in model.parameters():
            if weight.dim() > 1:  # So that the input still matters at the last layer.
                nn.init.kaiming_normal_(weight)
        return model

    def onnx(self, form="QDQ", codes="QInt8", weights="QInt8", per_channel=True, opset=17, **more):
        """Quantized by onnxruntime."""
        from onnxruntime import quantization as q

        feeds = ({"x": self.sample(seed)} for seed in range(8))

        class Reader(q.CalibrationDataReader):
            def get_next(self):
                return next(feeds, None)

        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            source, path = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
            example = (torch.from_numpy(self.sample(0)),)
            options = {"dynamo": False, "input_names": ["x"], "opset_version": opset}
            torch.onnx.export(self.model(), example, source, **options)
            types = {"activation_type": q.QuantType[codes], "weight_type": q.QuantType[weights]}
            form = q.QuantFormat[form]
            q.quantize_static(
                source, path, Reader(), form, per_channel=per_channel, **types, **more
            )
            return onnx.load(path)

    def pt2e(self, quantizer=None, **options):
        """Quantized by torchao: by default every op, as a quantizer for an NPU does."""
        from pt2e_quantizer import EveryOp
        from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

        samples = [torch.from_numpy(self.sample(seed)) for seed in range(8)]
        exported = torch.export.export(self.model(), (samples[0],)).module()
        prepared = prepare_pt2e(exported, quantizer or EveryOp(**options))
        for sample in samples:
            prepared(sample)
        return convert_pt2e(prepared)


def conv(inputs, outputs, **options):
    return nn.Conv2d(inputs, outputs, 3, padding=1, **options)


def net(body, *layers, shape=IMAGE):
    """`layers` is a function that makes them."""
    return Network(lambda: Body(body, *(layers[0]() if layers else ())), shape)


def chain(layers, shape=IMAGE):
    return Network(lambda: nn.Sequential(*layers()), shape)


def between(function, channels=8):
    """`function` between two convolutions."""
    return net(lambda a, b, x: b(function(a(x))), lambda: [conv(3, 8), nn.Conv2d(channels, 4, 1)])


def _encoder(norm, qkv, out, norm2, up, down, x):
    q, k, v = (part.view(1, 8, 2, 8).transpose(1, 2) for part in qkv(norm(x)).split(16, -1))
    mixed = (q @ k.transpose(2, 3) * 8**-0.5).softmax(-1) @ v
    x = x + out(mixed.transpose(1, 2).reshape(1, 8, 16))
    return x + down(F.gelu(up(norm2(x))))


def _norm(kind, *sizes):
    norm = kind(*sizes)
    nn.init.normal_(norm.weight, 1, 0.5)
    if getattr(norm, "bias", None) is not None:
        nn.init.normal_(norm.bias)
    return norm


# fmt: off
TYPICAL = {
    "classifier": chain(lambda: [
        conv(3, 8), nn.ReLU(), nn.MaxPool2d(2), conv(8, 16), nn.ReLU(), nn.Flatten(),
        nn.Linear(1024, 32),
    ]),
    "inverted_residual": net(
        lambda up, each, down, x: F.avg_pool2d(x + down(F.relu6(each(F.relu6(up(x))))), 2),
        lambda: [nn.Conv2d(3, 12, 1), conv(12, 12, groups=12), nn.Conv2d(12, 3, 1)],
    ),
    "detector_neck": net(
        lambda a, b, c, x: c(torch.cat([y := F.silu(a(x)), F.interpolate(b(y), None, 2)], 1)),
        lambda: [conv(3, 8), conv(8, 8, stride=2), conv(16, 4)],
    ),
    "attention": net(
        lambda q, k, v, x: (q(x) @ k(x).transpose(1, 2) / 4).softmax(-1) @ v(x),
        lambda: [nn.Linear(16, 16) for _ in range(3)], shape=TOKENS,
    ),
}

KINDS = {
    "encoder": net(_encoder, lambda: [
        _norm(nn.LayerNorm, 16), nn.Linear(16, 48), nn.Linear(16, 16), _norm(nn.LayerNorm, 16),
        nn.Linear(16, 32), nn.Linear(32, 16),
    ], shape=TOKENS),
    "convolutions": chain(lambda: [
        nn.Conv2d(3, 8, 5, 2), conv(8, 8, groups=2), conv(8, 16, groups=8, bias=False),
        nn.Conv2d(16, 8, (1, 3), padding=(0, 2), dilation=2), nn.Conv2d(8, 8, 4, 4),
    ], (2, 3, 20, 23)),
    "transposed": chain(lambda: [
        nn.ConvTranspose2d(3, 8, 2, 2), nn.ReLU(), nn.ConvTranspose2d(8, 4, 3, 2, 1, 1),
        nn.ConvTranspose2d(4, 4, 4, 2, 1),
    ], (1, 3, 5, 6)),
    "transposed_groups": chain(lambda: [nn.ConvTranspose2d(4, 4, 4, 2, 1, groups=4)], (1, 4, 5, 6)),
    "audio": chain(lambda: [
        nn.Conv1d(3, 8, 5, 2, 2), nn.ReLU(), nn.MaxPool1d(2), nn.Conv1d(8, 8, 3, 1, 2, 2, 8),
        nn.AvgPool1d(2), nn.ConvTranspose1d(8, 4, 4, 2, 1),
    ], (1, 3, 64)),
    "volume": chain(lambda: [nn.Conv3d(2, 4, 3, padding=1)], (1, 2, 4, 6, 6)),
    "excitation": net(
        lambda a, b, c, x: c((y := F.hardswish(a(x))) * F.hardsigmoid(b(y.mean((2, 3), True)))),
        lambda: [conv(3, 8), nn.Conv2d(8, 8, 1), nn.Conv2d(8, 4, 1)],
    ),
    "head": chain(lambda: [
        conv(3, 16), nn.LeakyReLU(0.1), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 10),
        nn.Softmax(-1),
    ]),
    "functions": between(lambda y: F.mish(F.elu(torch.tanh(F.gelu(y)) * 3 - 1)).abs().sqrt()),
    "arithmetic": between(lambda y: (y[:, :4] - y[:, 4:]) * y[:, 2:6].sigmoid(), 4),
    "quotient": between(lambda y: y[:, :4] / (y[:, 4:].abs() + 1), 4),
    "maximum": between(lambda y: torch.maximum(y[:, :4], y[:, 4:] * 2), 4),
    "pools": between(lambda y: F.avg_pool2d(
        F.avg_pool2d(F.max_pool2d(y, 3, 2, ceil_mode=True), 3, 1, 1), 3, 2, 1, False, False
    )),
    "adaptive": between(lambda y: F.adaptive_avg_pool2d(F.max_pool2d(y, 3, 2, 1), 2)),
    "pads": between(lambda y: F.pad(
        F.pad(F.pad(y, (1, 2, 0, 1)), (2, 1, 1, 1), "reflect"), (1, 1, 2, 0), "replicate"
    )),
    "bilinear": between(lambda y: F.interpolate(y, scale_factor=2, mode="bilinear")),
    "corners": between(lambda y: F.interpolate(y, (31, 40), mode="bilinear", align_corners=True)),
    "shrink": between(lambda y: F.interpolate(F.interpolate(y, (24, 21)), (9, 7), mode="bilinear")),
    "shuffle": between(lambda y: F.pixel_shuffle(
        y.view(1, 2, 4, 16, 16).transpose(1, 2).reshape(1, 8, 16, 16), 2
    ), 2),
    "focus": between(lambda y: torch.cat([y[..., ::2, ::2], y[..., 1::2, 1::2].flip(3)], 1), 16),
    "channel_softmax": between(lambda y: y.softmax(1)),
    "log_softmax": between(lambda y: y.log_softmax(-1)),
    "prelu": chain(lambda: [conv(3, 8), _norm(nn.PReLU, 8), conv(8, 4)]),
    "group_norm": chain(lambda: [conv(3, 8), _norm(nn.GroupNorm, 2, 8), nn.SiLU(), conv(8, 4)]),
    "batch_norm": chain(lambda: [conv(3, 8), nn.ReLU(), _norm(nn.BatchNorm2d, 8), conv(8, 4)]),
    "rms_norm": net(
        lambda a, b, x: b((y := a(x)) * torch.rsqrt(y.pow(2).mean(-1, True) + 1e-6)),
        lambda: [nn.Linear(16, 32), nn.Linear(32, 8)], shape=TOKENS,
    ),
}
# fmt: on

NOT_IN_ONNX = {
    "uneven": between(lambda y: F.adaptive_avg_pool2d(y, (7, 5))),
    "antialias": between(lambda y: F.interpolate(y, (6, 7), mode="bilinear", antialias=True)),
}


class _Features(nn.Module):
    """A model of transformers, whose norms have statistics that suit its random weights."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        return self.model(x).logits


@dataclass(frozen=True)
class FullSize(Network):
    shape: tuple = (1, 3, 224, 224)

    def model(self):
        model = super().model().train()
        for layer in model.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 1.0
        with torch.no_grad():
            model(torch.from_numpy(np.concatenate([self.sample(8), self.sample(9)])))
        return model.eval()


def _classifier(name, **options):
    import transformers

    config = getattr(transformers, f"{name}Config")(num_labels=1000, **options)
    return _Features(getattr(transformers, f"{name}ForImageClassification")(config))


_RESNET_18 = {"layer_type": "basic", "depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512]}
FULL_SIZE = {
    "mobilenet_v2": FullSize(lambda: _classifier("MobileNetV2", tf_padding=False)),
    "resnet_18": FullSize(lambda: _classifier("ResNet", **_RESNET_18)),
}
