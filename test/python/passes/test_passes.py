"""The passes and the pipeline as Python functions: scale, threads, limits and crashes."""

import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from torch_mlir import ir
from torch_mlir.passmanager import PassManager
from traced_ir import Trace, exact_type

import torch_mlir_static as tms
from torch_mlir_static import passes
from torch_mlir_static.ir import analysis, ops, pass_runner
from torch_mlir_static.ir.types import TensorType
from torch_mlir_static_opt import stock_binary

CASES = Path(__file__).parents[2] / "Cases"
VECTOR = "!torch.vtensor<[?],f32>"


def parse(text):
    return ir.Module.parse(text, ops.new_context())


def result_type(module):
    return TensorType.of(ops.entry_function(module).attributes["function_type"].value.results[0])


def chain(length):
    """Each tensor is one element longer than the one before, by way of a 0-d tensor."""
    trace = Trace(lambda eager: TensorType((None,) * eager.dim(), exact_type(eager).dtype))
    value = seed = trace.argument(torch.zeros(1))
    for _ in range(length):
        size = trace.call("aten.size.int", value, 0)
        size = trace.call("prim.NumToTensor.Scalar", size, eager=torch.tensor(size.eager))
        size = trace.call("aten.Int.Tensor", trace.call("aten.add.Scalar", size, 1, 1))
        value = trace.call("aten.broadcast_to", seed, [size])
    return trace.text([value]), exact_type(value.eager)


def test_one_run_resolves_a_long_chain():
    text, expected = chain(2000)
    module = parse(text)
    assert passes.resolve(module)
    assert not passes.resolve(module)
    passes.refine_signatures(module)
    assert result_type(module) == expected


def test_resolve_runs_under_a_multithreaded_pass_manager():
    lengths = range(1, 41)
    functions = [chain(n)[0].partition("\n{-#")[0].replace("@main", f"@f{n}") for n in lengths]
    module = parse("\n".join(functions))
    module.context.enable_multithreading(True)
    manager = PassManager(context=module.context)
    passes.add_resolve(manager, on_functions=True)
    manager.run(module.operation)
    passes.refine_signatures(module)
    types = [f.attributes["function_type"].value.results[0] for f in ops.functions(module)]
    assert [TensorType.of(type).shape for type in types] == [(n + 1,) for n in lengths]


def test_threads_compile_at_once():
    def compiled_type(length):
        return result_type(tms.compile(parse(chain(length)[0])).module)

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(compiled_type, range(100, 116)))
    assert found == [chain(length)[1] for length in range(100, 116)]


def test_calls_that_double_at_each_level_end():
    levels = [
        f"""func.func @f{n}(%x: {VECTOR}) -> {VECTOR} {{
          %0 = call @f{n + 1}(%x) : ({VECTOR}) -> {VECTOR}
          %1 = call @f{n + 1}(%0) : ({VECTOR}) -> {VECTOR}
          return %1 : {VECTOR}
        }}"""
        for n in range(50)
    ]
    last = f"func.func @f50(%x: {VECTOR}) -> {VECTOR} {{ return %x : {VECTOR} }}"
    module = parse("\n".join([*levels, last]))
    assert not passes.resolve(module)


def test_compile_inlines_calls_and_unrolls_a_growing_loop():
    module = parse(f"""
        func.func @twice(%x: {VECTOR}) -> {VECTOR} {{
          %int0 = torch.constant.int 0
          %both = torch.prim.ListConstruct %x, %x : ({VECTOR}, {VECTOR}) -> !torch.list<vtensor>
          %y = torch.aten.cat %both, %int0 : !torch.list<vtensor>, !torch.int -> {VECTOR}
          return %y : {VECTOR}
        }}
        func.func @main(%x: {VECTOR}) -> {VECTOR} {{
          %true = torch.constant.bool true
          %int3 = torch.constant.int 3
          %y = torch.prim.Loop %int3, %true, init(%x) {{
          ^bb0(%trip: !torch.int, %carried: {VECTOR}):
            %next = func.call @twice(%carried) : ({VECTOR}) -> {VECTOR}
            torch.prim.Loop.condition %true, iter(%next : {VECTOR})
          }} : (!torch.int, !torch.bool, {VECTOR}) -> {VECTOR}
          return %y : {VECTOR}
        }}""")
    compiled = tms.compile(module, input_shapes={0: (5,)})
    assert result_type(compiled.module).shape == (5 * 2**3,)
    assert "?" not in str(compiled.module)


def test_analysis_names_what_raises_and_changes_nothing():
    module = parse((CASES / "tensor-div-by-zero.mlir").read_text())
    before = str(module)
    raising = {ops.name_of(op): why for op, why in analysis.analyze(module).raising.items()}
    assert raising == {"aten.div.Tensor_mode": "integer division by zero"}
    assert str(module) == before


def test_a_stock_crash_becomes_an_error_with_a_reproducer(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    module = parse((CASES / "int-tensor-compared-with-float.mlir").read_text())
    with pytest.raises(tms.LoweringError, match=r"SIGSEGV.*'tidying'") as caught:
        pass_runner.run(module, "canonicalize", "tidying")
    _, *arguments = shlex.split(str(caught.value).partition("To reproduce it: ")[2])
    assert Path(arguments[-1]).parent == tmp_path
    assert subprocess.run([stock_binary(), *arguments], capture_output=True).returncode < 0
    assert result_type(tms.compile(CASES / "minilm-ones.mlir").module).shape == (1, 128)


def test_a_stock_failure_names_the_stage_and_the_line():
    module = parse(f"""func.func @main(%x: {VECTOR}) -> {VECTOR} {{
          %y = torch.operator "odd"(%x) : ({VECTOR}) -> {VECTOR} loc("model.py":7:0)
          return %y : {VECTOR}
        }}""")
    with pytest.raises(tms.LoweringError, match=r"(?s)reducing failed.*model\.py:7"):
        pass_runner.run(module, "func.func(torch-reduce-op-variants)", "reducing")
