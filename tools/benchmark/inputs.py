"""Writes each row's input, and beside it a `.npz` of inputs and PyTorch's or onnxruntime's outputs.

Each function runs in a process of its own, and imports only what it needs.
"""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LINK = """\
  %size{n} = torch.aten.size.int %wide{n}, %int0 : !torch.vtensor<[?],f32>, !torch.int -> !torch.int
  %boxed{n} = torch.prim.NumToTensor.Scalar %size{n} : !torch.int -> {scalar}
  %sum{n} = torch.aten.add.Tensor %boxed{n}, %one, %int1 : {scalar}, {scalar}, !torch.int -> {scalar}
  %length{next} = torch.aten.Int.Tensor %sum{n} : {scalar} -> !torch.int
"""  # noqa: E501
_BROADCAST = """\
  %shape{n} = torch.prim.ListConstruct %length{n} : (!torch.int) -> !torch.list<int>
  %wide{n} = torch.aten.broadcast_to %x, %shape{n}
    : !torch.vtensor<[1],f32>, !torch.list<int> -> !torch.vtensor<[?],f32>
"""
_LARGE_WIDTH = 4096


def chain(path: str, links: str) -> None:
    """`x` is broadcast to one more than the length of the last broadcast, `links` times over."""
    import torch

    scalar = "!torch.vtensor<[],si64>"
    with Path(path).open("w") as file:
        file.write("func.func @main(%x: !torch.vtensor<[1],f32>) -> !torch.vtensor<[?],f32> {\n")
        for name, value in (("int0", 0), ("int1", 1), ("length0", 1)):
            file.write(f"  %{name} = torch.constant.int {value}\n")
        file.write(f"  %one = torch.vtensor.literal(dense<1> : tensor<si64>) : {scalar}\n")
        for n in range(int(links)):
            file.write((_BROADCAST + _LINK).format(n=n, next=n + 1, scalar=scalar))
        file.write(_BROADCAST.format(n=links))
        file.write(f"  return %wide{links} : !torch.vtensor<[?],f32>\n}}\n")

    wide = x = torch.tensor([1.5])
    for _ in range(int(links)):
        wide = x.broadcast_to([int(torch.tensor(wide.size(0)) + torch.tensor(1))])
    _save_reference(path, [x.numpy()], [wide.numpy()])


def minilm_onnx(path: str) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)
    tokens = _tokens(128)
    feeds = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}
    _save_onnx_reference(path, feeds)


def minilm_reference(path: str) -> None:
    import torch

    from benchmark.peers import load_minilm

    tokens = _tokens(128)
    with torch.no_grad():
        outputs = load_minilm()(torch.from_numpy(tokens))
    _save_reference(path, [tokens], [output.numpy() for output in outputs])


def bert_onnx(path: str, layers: str) -> None:
    """A narrow BERT, so that the graph and not the weights is the work."""
    import torch
    from transformers import BertConfig, BertModel

    class Encoder(torch.nn.Module):
        """The exporter would pass each of BERT's optional arguments by position."""

        def __init__(self, config: Any) -> None:
            super().__init__()
            self.bert = BertModel(config)

        def forward(self, input_ids: torch.Tensor) -> Any:
            return self.bert(input_ids=input_ids)[0]

    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=1000,
        hidden_size=64,
        intermediate_size=128,
        num_attention_heads=4,
        num_hidden_layers=int(layers),
    )
    tokens = _tokens(16)
    torch.onnx.export(
        Encoder(config).eval(),
        (torch.from_numpy(tokens),),
        path,
        input_names=["input_ids"],
        dynamic_axes={"input_ids": {0: "batch", 1: "seq"}},
        opset_version=17,
        dynamo=False,
    )
    _save_onnx_reference(path, {"input_ids": tokens})


def fixed_onnx(path: str, name: str, size: str) -> None:
    """MiniLM, ResNet-18 or SegFormer, with the sizes of its inputs written into the file."""
    if name == "MiniLM":
        from benchmark.peers import pin_onnx_inputs

        minilm_onnx(path)
        pin_onnx_inputs(path, path, "1", "128")
        return
    import torch

    from benchmark import models

    model = {"ResNet-18": models.resnet, "SegFormer": models.segformer}[name](size == "small")
    options: dict[str, Any] = {"input_names": ["image"], "opset_version": 17, "dynamo": False}
    torch.onnx.export(model.module, model.inputs, path, **options)
    _save_onnx_reference(path, {"image": model.inputs[0].numpy()})


def large_onnx(path: str, layers: str) -> None:
    """Matrix products with 64 MiB of external data each, reshaped by a computed shape."""
    import onnx
    from onnx import TensorProto, helper

    random = np.random.default_rng(0)
    nodes, weights = [helper.make_node("Shape", ["x0"], ["shape"])], []
    with Path(path).with_name("weights.bin").open("wb") as file:
        for n in range(int(layers)):
            data = random.random((_LARGE_WIDTH, _LARGE_WIDTH), np.float32)
            weight = TensorProto(name=f"w{n}", data_type=TensorProto.FLOAT, dims=data.shape)
            weight.data_location = TensorProto.EXTERNAL
            place = {"location": "weights.bin", "offset": file.tell(), "length": data.nbytes}
            for key, value in place.items():
                weight.external_data.add(key=key, value=str(value))
            file.write(data.data)
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"x{n}", f"w{n}"], [f"y{n}"]))
            nodes.append(helper.make_node("Reshape", [f"y{n}", "shape"], [f"x{n + 1}"]))
    first, last = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", _LARGE_WIDTH])
        for name in ("x0", f"x{layers}")
    )
    graph = helper.make_graph(nodes, "main", [first], [last], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)


def _tokens(length: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).integers(1000, size=(1, length))


def _save_onnx_reference(path: str, feeds: Mapping[str, NDArray[Any]]) -> None:
    import onnxruntime

    session = onnxruntime.InferenceSession(path)
    inputs = [feeds[declared.name] for declared in session.get_inputs()]
    _save_reference(path, inputs, session.run(None, feeds))


def _save_reference(
    path: str, inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]
) -> None:
    arrays: dict[str, Any] = {f"input{n}": array for n, array in enumerate(inputs)}
    arrays |= {f"output{n}": array for n, array in enumerate(outputs)}
    np.savez(Path(path).with_suffix(".npz"), **arrays)
