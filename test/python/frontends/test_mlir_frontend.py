"""Torch-dialect IR as input: files, modules and their pins."""

import codecs
import io
import subprocess
import sys

import numpy as np
import pytest
from onnx_models import result_shapes
from torch_mlir import ir

import torch_mlir_static as tms
from torch_mlir_static.frontends.mlir import pin_arguments
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.ir import literals, ops
from torch_mlir_static.ir.origins import Origin

T = "!torch.vtensor<[?,4],f32>"
TANH = f"""// A comment with ((( and "a quote.
func.func @main(%tokens: {T}) -> {T} {{
  %0 = torch.aten.tanh %tokens : {T} -> {T}
  return %0 : {T}
}}
"""
SYMBOLIC = f"""func.func @main(%arg0: {T}, %arg1: {T}) -> {T} {{
  %n = torch.symbolic_int "n" {{min_val = 3, max_val = 64}} : !torch.int
  torch.bind_symbolic_shape %arg0, [%n], affine_map<()[s0] -> (s0, 4)> : {T}
  torch.bind_symbolic_shape %arg1, [%n], affine_map<()[s0] -> (s0 * 2, 4)> : {T}
  %0 = torch.aten.tanh %arg1 : {T} -> {T}
  torch.bind_symbolic_shape %0, [%n], affine_map<()[s0] -> (s0 * 2, 4)> : {T}
  return %0 : {T}
}}"""


def parse(text):
    return ir.Module.parse(text, ops.new_context())


def bytecode(text):
    parse(text).operation.write_bytecode(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        TANH.encode(),
        TANH.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + TANH.encode(),
        TANH.encode("utf-16"),
    ],
    ids=["plain", "crlf", "bom", "utf-16"],
)
def test_text_keeps_its_names_and_lines(tmp_path, content):
    (path := tmp_path / "M.MLIR").write_bytes(content)
    compiled = tms.compile(path, input_shapes={"tokens": (2, 4)})
    assert result_shapes(compiled) == [(2, 4)]
    tanh = next(op for op in ops.walk(compiled.module) if op.name == "torch.aten.tanh")
    assert str(Origin.of(tanh.location)) == f"{path}:3"


def test_bytecode_is_pinned_by_an_example(tmp_path):
    (path := tmp_path / "m.mlirbc").write_bytes(bytecode(TANH))
    assert result_shapes(tms.compile(path, np.zeros((5, 4), np.float32))) == [(5, 4)]


def test_the_callers_module_is_not_changed():
    module = parse(TANH)
    before = module.operation.get_asm(enable_debug_info=True)
    assert result_shapes(tms.compile(module, input_shapes={"arg0": (2, 4)})) == [(2, 4)]
    assert module.operation.get_asm(enable_debug_info=True) == before


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TANH.encode()[:-20], "cut off"),
        (bytecode(TANH)[:-20], "cut off"),
        (b"// nothing\n", "no function"),
        (b"\x08\xff\xfe garbage", "not valid"),
        (TANH.replace("%0 :", "%1 :").encode(), "line 4"),
        (b"module attributes {a.b = " + b"[" * 100_000, "nest deeper"),
        (b"module {" * 100_000, "nest deeper"),
    ],
    ids=["text", "bytecode", "comment", "garbage", "undefined", "arrays", "regions"],
)
def test_bad_files_are_named(tmp_path, content, words):
    (path := tmp_path / "m.mlir").write_bytes(content)
    with pytest.raises(tms.InputError, match=rf"m\.mlir.*{words}"):
        tms.compile(path)


def test_symbols_name_the_dims():
    assert result_shapes(tms.compile(parse(SYMBOLIC), dims={"n": 5})) == [(10, 4)]


@pytest.mark.parametrize(
    ("shapes", "words"),
    [({0: (65, 4)}, r"\[3, 64\]"), ({0: (5, 4), 1: (9, 4)}, "10 would fit"), ({1: (9, 4)}, "9")],
)
def test_pins_that_break_the_symbols(shapes, words):
    with pytest.raises(tms.GuardError, match=words):
        tms.compile(parse(SYMBOLIC), input_shapes=shapes)


def test_type_bounds_are_the_declared_shapes():
    module = parse(f"""
        func.func @forward(%x: !torch.tensor {{torch.type_bound = {T}}}) -> !torch.tensor {{
          %0 = torch.aten.tanh %x : !torch.tensor -> !torch.tensor
          return %0 : !torch.tensor
        }}""")
    assert result_shapes(tms.compile(module, input_shapes={0: (2, None)})) == [(2, 4)]


def test_pinned_ir_verifies_where_users_need_the_old_type():
    module = parse(f"""
        func.func @main(%x: {T}) -> ({T}, {T}) {{
          %0 = call @inner(%x) : ({T}) -> {T}
          return %x, %0 : {T}, {T}
        }}
        func.func @inner(%x: {T}) -> {T} {{
          %0:2 = call @main(%x) : ({T}) -> ({T}, {T})
          return %0#0 : {T}
        }}""")
    (spec,) = pin_arguments(module, Pins({0: (2, 4)}))
    assert spec.shape == (2, 4)
    assert module.operation.verify()


def test_onnx_operators_between_aten_ops():
    module = parse(f"""
        func.func @main(%x: {T}) -> {T} attributes {{torch.onnx_meta.opset_version = 9 : si64}} {{
          %0 = torch.operator "onnx.Concat"(%x, %x) {{torch.onnx.axis = 0 : si64}}
            : ({T}, {T}) -> {T}
          %1 = torch.aten.tanh %0 : {T} -> {T}
          %2 = torch.operator "onnx.Shape"(%1) : ({T}) -> !torch.vtensor<[2],si64>
          %3 = torch.operator "onnx.ConstantOfShape"(%2) : (!torch.vtensor<[2],si64>) -> {T}
          return %3 : {T}
        }}""")
    assert result_shapes(tms.compile(module, input_shapes={0: (3, 4)})) == [(6, 4)]


def test_compiling_ir_imports_neither_torch_nor_onnx(tmp_path):
    (path := tmp_path / "m.mlir").write_text(TANH)
    code = (
        "import sys, torch_mlir_static as tms; tms.compile(sys.argv[1], input_shapes={0: (1, 4)});"
        "assert not {'torch', 'onnx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    (path := tmp_path / "m.onnx").write_bytes(b"\x08\x09")
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(tms.InputError, match=r"torch-mlir-static\[onnx\]"):
        tms.compile(path)


def test_an_object_that_is_no_model():
    with pytest.raises(tms.InputError, match="cannot compile a dict"):
        tms.compile({})


def test_pins_that_an_op_cannot_take_name_it():
    module = parse(f"""
        func.func @main(%x: {T}, %y: {T}) -> {T} {{
          %0 = torch.aten.mul.Tensor %x, %y : {T}, {T} -> {T}
          return %0 : {T}
        }}""")
    with pytest.raises(tms.InputError, match=r"aten\.mul\.Tensor at .*:3"):
        tms.compile(module, input_shapes={0: (2, 4), 1: (3, 4)})


@pytest.mark.parametrize("element", ["i1", "ui8", "si8", "si64", "f16", "bf16", "f32", "f64"])
@pytest.mark.parametrize("numbers", [[1], [1, 1], [0, 1, 100], list(range(101)) * 50], ids=len)
def test_literals_are_read_back_as_written(element, numbers):
    array = np.array(numbers).astype(literals.numpy_dtype(element))
    read = literals.to_array(literals.to_attribute(array, ops.new_context()))
    assert read.dtype == array.dtype
    assert read.tolist() == array.tolist()


def test_an_empty_resource_survives_bytecode(tmp_path):
    text = """
        func.func @main() -> (!torch.vtensor<[2],si8>, !torch.vtensor<[0],si64>) {
          %0 = torch.vtensor.literal(dense_resource<ones> : tensor<2xsi8>) : !torch.vtensor<[2],si8>
          %1 = torch.vtensor.literal(dense_resource<no> : tensor<0xsi64>) : !torch.vtensor<[0],si64>
          return %0, %1 : !torch.vtensor<[2],si8>, !torch.vtensor<[0],si64>
        }
        {-# dialect_resources: { builtin: { ones: "0x080000000101", no: "0x08000000" } } #-}"""
    module = ir.Module.parse(text, ops.new_context())
    with (path := tmp_path / "m.mlirbc").open("wb") as file:
        module.operation.write_bytecode(file)
    for model in (module, path):
        result = tms.compile(model).verify([], expected=[np.int8([1, 1]), np.int64([])])
        assert result, result


@pytest.mark.parametrize("form", ["escaped", "raw", "bytecode"])
def test_a_name_that_is_not_utf8(tmp_path, form):
    text = rb"""func.func @main(%x: !torch.vtensor<[3],f32>) -> !torch.vtensor<[?,1],si64> {
      %y = torch.aten.nonzero %x : !torch.vtensor<[3],f32> -> !torch.vtensor<[?,1],si64>
        loc("C:\\Ed\C3\A9caf\E9.py":7:1)
      return %y : !torch.vtensor<[?,1],si64>
    }"""
    with (path := tmp_path / "model.mlir").open("wb") as file:
        if form == "bytecode":
            ir.Module.parse(text, ops.new_context()).operation.write_bytecode(file)
        else:
            file.write(text.replace(rb"\E9", b"\xe9") if form == "raw" else text)
    with pytest.raises(tms.DynamicShapeError, match=r"C:\\Edécaf.\.py:7"):
        tms.compile(path)
