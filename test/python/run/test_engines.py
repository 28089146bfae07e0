"""`verify(engine=...)` runs the real tools, and says what is missing."""

import dataclasses

import pytest
import torch

import torch_mlir_static as tms
from torch_mlir_static.ir import ops
from torch_mlir_static.run import engines

X = torch.tensor([[-2.0, 3.0]])


def compiled_to(output_type):
    return tms.compile(lambda x: (x**2, x.argmax(1)), (X,), output_type=output_type)


@pytest.mark.parametrize(
    ("output_type", "engine"),
    [("tosa-1.0", "tosa-reference"), ("tosa", "iree"), ("stablehlo", "xla"), ("stablehlo", "iree")],
)
def test_each_tool(output_type, engine):
    compiled = compiled_to(output_type)
    found = compiled.verify(engine=engine)
    assert found.ok and found.compared and found.engine == engine, found
    assert not compiled.verify([X], expected=[X, X.argmax(1)], engine=engine)


def test_an_undefined_result_is_no_match():
    table = torch.nn.Embedding(3, 2)
    compiled = tms.compile(table, (torch.tensor([1]),), output_type="tosa-1.0")
    found = compiled.verify([torch.tensor([7])], expected=[X], engine="tosa-reference")
    assert "undefined" in found.error


def test_a_tool_for_another_output_type():
    with pytest.raises(tms.InputError, match="'xla' runs stablehlo, but the output type is tosa"):
        compiled_to("tosa").verify(engine="xla")


def test_a_missing_tool_gives_the_line_that_installs_it(monkeypatch):
    absent = dataclasses.replace(engines.ENGINES["xla"], packages=["no_such_package.part"])
    monkeypatch.setitem(engines.ENGINES, "xla", absent)
    with pytest.raises(tms.InputError, match=r"pip install 'torch-mlir-static\[xla\]'"):
        compiled_to("stablehlo").verify(engine="xla")


@pytest.mark.parametrize(("output_type", "name"), [("tosa", "m.vhlo"), ("stablehlo", "m.TOSA")])
def test_another_type_s_format_is_refused_and_the_file_kept(output_type, name, tmp_path):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(tms.InputError, match=f"this module is {output_type}"):
        compiled_to(output_type).save(path)
    assert path.read_text() == "old"


def test_a_number_as_an_argument_is_not_pure_and_says_so():
    text = b"""
        func.func @main(%x: !torch.vtensor<[2],f32>, %y: !torch.float) -> !torch.vtensor<[2],f32> {
          %0 = torch.aten.mul.Scalar %x, %y
            : !torch.vtensor<[2],f32>, !torch.float -> !torch.vtensor<[2],f32>
          return %0 : !torch.vtensor<[2],f32>
        }"""
    with pytest.warns(UserWarning, match="which is not stablehlo"):
        compiled = tms.compile(text, output_type="stablehlo")
    assert "tensor.from_elements" in {op.name for op in ops.walk(compiled.module)}
