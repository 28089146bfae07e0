"""ONNX files as they are found: with external data, stale types, damage, or imported to IR."""

import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx_models import check, floats, model, result_shapes
from test_onnx_control_flow import GROWING

import torch_mlir_static as tms

X = floats(2, 128)
# The stock importer writes this operator as a call of a function.
CALLING = "(float[n,3] x) => (float[n,3] y) { y = MeanVarianceNormalization<axes=[1]>(x) }"


def linear():
    """Its weight is large enough to be passed by reference."""
    source = model("(float[n,128] x) => (float[n,96] y) { t = MatMul(x, w)  y = Add(t, b) }")
    weights = {"w": floats(128, 96, seed=1), "b": floats(96, seed=2)}
    source.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in weights.items())
    return source


@pytest.fixture
def external(tmp_path):
    (tmp_path / "home").mkdir()
    path = tmp_path / "home" / "m.onnx"
    onnx.save(linear(), path, save_as_external_data=True, location="m.data", size_threshold=0)
    return path


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Relu(x)  y = Neg(x)", "more than one node computes 'y'"),
        ("y = Flatten<axis=[1]>(x)", "onnx.Flatten .* 'axis' must be of type INT"),
        ("y = Concat<axis=1.5>(x, x)", "onnx.Concat .* 'axis' must be of type INT"),
        ('y = Einsum<equation="ab,bc->ac">(x, x)', "onnx.Einsum .* 'b' the sizes 3 and 2"),
    ],
)
def test_invalid_nodes(body, message):
    with pytest.raises(tms.InputError, match=message):
        tms.compile(model(f"(float[2,3] x) => (float[] y) {{ {body} }}"))


def test_an_opset_from_the_future_gets_a_warning():
    source = model("(float[2] x) => (float[2] y) { y = Relu(x) }")
    source.opset_import[0].version = 999
    with pytest.warns(UserWarning, match="opset 999"):
        tms.compile(source)


def test_weights_in_the_file_are_resources(tmp_path):
    onnx.save(linear(), path := tmp_path / "M.ONNX", format="protobuf")
    assert "dense_resource" in str(check(path, X).module)


def test_a_weight_in_a_constant_node_of_a_subgraph(tmp_path):
    source = model("""(float[n,128] x, bool c) => (float[] y) {
        y = If(c) <then_branch = t () => (float[] u) { u = Mul(x, w) },
                   else_branch = e () => (float[] v) { v = Neg(x) }> }""")
    weight = helper.make_node("Constant", [], ["w"], value=numpy_helper.from_array(floats(64, 128)))
    source.graph.node[0].attribute[0].g.node.insert(0, weight)
    onnx.save(source, path := tmp_path / "m.onnx")
    check(path, floats(64, 128, seed=3), np.array(True))


def test_a_model_proto_is_not_changed():
    source = linear()
    before = source.SerializeToString()
    check(source, X)
    assert source.SerializeToString() == before


def test_external_data(external):
    check(external, X)


def test_external_data_behind_the_links_of_a_hub_cache(external, tmp_path):
    (tmp_path / "snapshot").mkdir()
    for file in external.parent.iterdir():
        (tmp_path / "snapshot" / file.name).symlink_to(file)
    assert result_shapes(tms.compile(tmp_path / "snapshot" / "m.onnx", X)) == [(2, 96)]


def test_missing_and_cut_off_external_data(external):
    data = external.with_name("m.data")
    data.write_bytes(data.read_bytes()[:-8])
    with pytest.raises(tms.InputError, match=r"m\.data.*cut off"):
        tms.compile(external, X)
    data.unlink()
    with pytest.raises(tms.InputError, match=r"m\.data: no such file"):
        tms.compile(external, X)
    with pytest.raises(tms.InputError, match="not loaded"):
        tms.compile(onnx.load(external, load_external_data=False), X)


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_external_data_outside_the_folder_is_not_read(external, tmp_path, way):
    outside = external.with_name("m.data").rename(tmp_path / "m.data")
    external.with_name("link").symlink_to(outside)
    source = onnx.load(external, load_external_data=False)
    for tensor in source.graph.initializer:
        location = next(entry for entry in tensor.external_data if entry.key == "location")
        location.value = {"relative": "../m.data", "absolute": str(outside), "link": "link"}[way]
    external.write_bytes(source.SerializeToString())
    with pytest.raises(tms.InputError, match="outside the model's folder"):
        tms.compile(external, X)


def test_initializers_listed_as_inputs_are_no_inputs():
    source = linear()
    source.graph.input.insert(0, helper.make_tensor_value_info("b", onnx.TensorProto.FLOAT, [96]))
    assert [spec.name for spec in check(source, X).source.inputs] == ["x"]


def test_stale_value_info_is_not_believed():
    source = linear()
    source.graph.value_info.append(helper.make_tensor_value_info("t", 1, [1, 96]))
    source.graph.output[0].type.tensor_type.shape.dim[0].dim_value = 1
    assert result_shapes(tms.compile(source, static=False)) == [(None, 96)]
    check(source, X)


def test_nodes_out_of_order():
    source = linear()
    source.graph.node.reverse()
    check(source, X)


def test_a_file_cut_anywhere_is_named(tmp_path):
    data = linear().SerializeToString()
    for length in [*range(1, 120), len(data) // 2, *range(len(data) - 60, len(data))]:
        (path := tmp_path / "cut.onnx").write_bytes(data[:length])
        with pytest.raises(tms.InputError, match=r"cut\.onnx"):
            tms.compile(path, X)


@pytest.mark.parametrize("suffix", [".onnx", ".mlir", ".mlirbc", ".pt2"])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS"),
    ],
)
def test_what_is_no_model_is_named(tmp_path, suffix, content, words):
    path = tmp_path / f"m{suffix}"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(tms.InputError, match=f"m{suffix}.*{words}"):
        tms.compile(path)


def test_names_stay_text():
    source = model("(float[n] x) => (float[n] y) { y = Relu(x) }")
    name = 'input:0 "\\\n%é'
    source.graph.input[0].name = source.graph.node[0].input[0] = source.graph.node[0].name = name
    compiled = tms.compile(source, input_shapes={name: (3,)})
    assert compiled.source.inputs[0].name == name
    assert result_shapes(compiled) == [(3,)]


@pytest.mark.parametrize(
    ("source", "shape", "expected"),
    [
        (linear(), (2, 128), [(2, 96)]),
        (model(GROWING), (3, 2), [(12, 2), (3, 2)]),
        (model(CALLING), (2, 3), [(2, 3)]),
    ],
    ids=["weights", "loop", "functions"],
)
def test_ir_from_the_stock_importer_is_pinned_later(tmp_path, source, shape, expected):
    for output in source.graph.output:  # The stock importer demands a rank.
        if not output.type.tensor_type.shape.dim:
            output.CopyFrom(helper.make_tensor_value_info(output.name, 1, [None, None]))
    onnx.save(source, path := tmp_path / "m.onnx")
    imported = tmp_path / "m.mlir"
    importer = [sys.executable, "-m", "torch_mlir.tools.import_onnx"]
    subprocess.run([*importer, path, "-o", imported], check=True)
    assert result_shapes(tms.compile(imported, input_shapes={0: shape})) == expected
    x = floats(*shape)
    reference = tms.compile(path, x).source.reference([x])
    assert (verification := tms.compile(imported, x).verify([x], expected=reference)), verification
