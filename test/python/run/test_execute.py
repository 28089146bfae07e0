"""Running IR of each output type on each engine."""

import numpy as np
import pytest
from torch_mlir import ir

from torch_mlir_static import InputError, run
from torch_mlir_static.ir import ops, pass_runner
from torch_mlir_static.ir.builder import Builder
from torch_mlir_static.ir.types import ELEMENT_TYPES
from torch_mlir_static.run.engines.prepare import new_context

LINALG = "linalg-on-tensors"
RUNNERS = [
    *[(output_type, "llvm") for output_type in ("torch", LINALG, "tosa", "stablehlo")],
    *[(output_type, "iree") for output_type in (LINALG, "tosa", "stablehlo")],
]
ENGINES = pytest.mark.parametrize("engine", ["llvm", "iree"])


def parse(text):
    return ir.Module.parse(text, new_context())


def lowered(module, output_type):
    if output_type != "torch":
        pass_runner.run(module, f"torch-backend-to-{output_type}-backend-pipeline", "lowering")
    return module


def products(dtypes):
    """`a * b` and `a > b` for a matrix and a 0-d tensor of each dtype."""
    arguments, body, results, types = [], [], [], []
    for n, dtype in enumerate(dtypes):
        a, b = (f"!torch.vtensor<{shape},{ELEMENT_TYPES[dtype]}>" for shape in ("[2,3]", "[]"))
        arguments.append(f"%a{n}: {a}, %b{n}: {b}")
        for op, type in (("mul", a), ("gt", "!torch.vtensor<[2,3],i1>")):
            body.append(f"%{op}{n} = torch.aten.{op}.Tensor %a{n}, %b{n} : {a}, {b} -> {type}")
            results.append(f"%{op}{n}")
            types.append(type)
    return parse(f"""
        func.func @main({",".join(arguments)}) -> ({",".join(types)}) {{
          {" ".join(body)}
          return {",".join(results)} : {",".join(types)}
        }}""")


@pytest.mark.parametrize(("output_type", "engine"), RUNNERS)
def test_dtypes_and_several_outputs(output_type, engine):
    dtypes = ["float32", "float16", "bfloat16", "int64", "int32", "uint8"]
    inputs, expected = [], []
    for dtype in map(np.dtype, dtypes):
        a, b = (np.arange(6).reshape(2, 3) * 1.37).astype(dtype), np.array(3.3).astype(dtype)
        inputs += [a, b]
        expected += [a * b, a > b]
    outputs = run.execute(lowered(products(dtypes), output_type), inputs, output_type, engine)
    for output, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_array_equal(output.view(wanted.dtype), wanted)


CHECKED = """
func.func @main(%x: tensor<?xf32>, %n: i64) -> (tensor<?xf32>, i64) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %positive = arith.cmpi sgt, %n, %zero : i64
  cf.assert %positive, "n must be positive"
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %empty = tensor.empty(%size) : tensor<?xf32>
  %y = linalg.map { arith.addf } ins(%x, %x : tensor<?xf32>, tensor<?xf32>)
      outs(%empty : tensor<?xf32>)
  %square = arith.muli %n, %n : i64
  return %y, %square : tensor<?xf32>, i64
}"""


@ENGINES
def test_dynamic_dims_scalars_and_a_failed_assert(engine):
    with run.Program(parse(CHECKED), LINALG, engine) as program:
        with pytest.raises(run.RunError, match="n must be positive"):
            program([np.ones(2, np.float32), 0])
        for size in (1, 5):
            x = np.arange(size * 2, dtype=np.float32)[::2]
            doubled, square = program([x, 2**20])
            assert (doubled.tolist(), square) == ((x * 2).tolist(), 2**40)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([np.ones(2, np.float32)], "takes 2 inputs, but 1"),
        ([np.ones(2), 1], r"input 0 must be float32\[\?\], but is float64\[2\]"),
        ([np.ones((2, 1), np.float32), 1], r"but is float32\[2,1\]"),
        ([np.ones(2, np.float32), 1.5], "input 1 must be int64"),
        (["text", 1], "not an array of numbers"),
    ],
)
def test_inputs_are_checked(inputs, message):
    with pytest.raises(InputError, match=message):
        run.execute(parse(CHECKED), inputs, LINALG)


def test_tensors_without_elements():
    type = "!torch.vtensor<[2,0],f32>"
    module = parse(f"""
        func.func @main(%x: {type}) -> {type} {{
          %y = torch.aten.exp %x : {type} -> {type}
          return %y : {type}
        }}""")
    (output,) = run.execute(lowered(module, LINALG), [np.ones((2, 0), np.float32)], LINALG, "llvm")
    assert output.shape == (2, 0)


def test_resources_of_every_size():
    large = np.arange(200, dtype=np.int64)
    module = parse(f"""
        func.func @main() -> (tensor<f32>, tensor<200xi64>) {{
          %small = arith.constant dense_resource<small> : tensor<f32>
          %large = arith.constant dense_resource<large> : tensor<200xi64>
          return %small, %large : tensor<f32>, tensor<200xi64>
        }}
        {{-# dialect_resources: {{ builtin: {{
          small: "0x040000000000C03F", large: "0x08000000{large.tobytes().hex()}"
        }} }} #-}}""")
    outputs = run.execute(module, [], LINALG, "llvm")
    assert [output.tolist() for output in outputs] == [1.5, large.tolist()]


def test_unknown_engine():
    with pytest.raises(InputError, match="unknown engine 'gpu'"):
        run.execute(parse(CHECKED), [], LINALG, "gpu")


def test_crash_is_an_error():
    module = parse("""
        func.func @main(%x: tensor<4xf32>, %i: index) -> f32 {
          %y = tensor.extract %x[%i] : tensor<4xf32>
          return %y : f32
        }""")
    with run.Program(module, LINALG) as program:
        with pytest.raises(run.RunError, match="crashed"):
            program([np.ones(4, np.float32), 2**58])
        assert program([np.arange(4, dtype=np.float32), 2]) == [2]


@pytest.mark.parametrize("output_type", [LINALG, "tosa", "stablehlo"])
def test_heavy_loops_and_large_weights(output_type):
    """Both are taken out of the function, and the caller's module keeps them."""
    rng = np.random.default_rng(0)
    x, weight = rng.standard_normal((2, 160, 160), np.float32)
    type = "!torch.vtensor<[160,160],f32>"
    module = parse(f"func.func @main(%x: {type}) -> {type} {{ return %x : {type} }}")
    end = ops.walk(module)[-1]
    builder = Builder(end)
    end.operands[0] = builder.op("aten.mm", type, end.operands[0], weight)
    before = str(lowered(module, output_type))
    with run.Program(module, output_type) as program:
        for _ in range(2):
            np.testing.assert_allclose(program([x])[0], x @ weight, atol=1e-4)
    assert str(module) == before


SCATTER = """
func.func @main(%x: tensor<4x3xf32>, %i: tensor<5x1xi64>, %u: tensor<5x3xf32>) -> tensor<4x3xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
      index_vector_dim = 1>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %sum = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %sum : tensor<f32>
  }) : (tensor<4x3xf32>, tensor<5x1xi64>, tensor<5x3xf32>) -> tensor<4x3xf32>
  return %y : tensor<4x3xf32>
}"""


def test_scatter_adds_repeats_and_skips_what_is_out_of_bounds():
    x, updates = np.ones((4, 3), np.float32), np.arange(15, dtype=np.float32).reshape(5, 3)
    indices = np.array([[2], [0], [2], [4], [-1]])
    expected = x.copy()
    np.add.at(expected, [2, 0, 2], updates[:3])
    (output,) = run.execute(parse(SCATTER), [x, indices, updates], "stablehlo", "llvm")
    np.testing.assert_array_equal(output, expected)


SORT = """
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = "stablehlo.sort"(%x) <{dimension = 0 : i64}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %less : tensor<i1>
  }) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}"""


def test_what_the_wheel_lacks_falls_to_iree():
    inputs = [np.array([3, 1, 4, 2], np.float32)]
    with pytest.raises(run.RunError, match=r"stablehlo\.sort has no lowering"):
        run.execute(parse(SORT), inputs, "stablehlo", "llvm")
    with run.Program(parse(SORT), "stablehlo") as program:
        assert (program(inputs)[0].tolist(), program.engine) == ([1, 2, 3, 4], "iree")
