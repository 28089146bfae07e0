"""What a report says of padding, and the refusal of an op without a rule."""

import pytest
import torch
from bounded import Body, parsed

import torch_mlir_static as tms

NO_RULE = """
func.func @main(%x: !torch.vtensor<[?,3],f32>) -> !torch.vtensor<[?,3],f32> {
  %y = torch.operator "torch.aten.special_trick"(%x)
      : (!torch.vtensor<[?,3],f32>) -> !torch.vtensor<[?,3],f32> loc("model.py":7:1)
  return %y : !torch.vtensor<[?,3],f32>
}
"""


def causes(*args, **options):
    with pytest.raises(tms.DynamicShapeError) as error:
        tms.compile(*args, **options)
    return error.value.report.causes


def test_an_op_without_a_rule_is_refused_with_its_line(tmp_path):
    (path := tmp_path / "m.mlir").write_text(NO_RULE)
    with pytest.raises(tms.LoweringError, match=r"aten.special_trick at model.py:7 .* no rule"):
        tms.compile(path, input_shapes={0: ("n", 3)}, max_dims={"n": 4})
    (cause, *_) = causes(path)
    assert cause.padding.startswith("does not cure it") and "special_trick" in cause.padding


def test_a_free_dim_is_told_its_flag_and_a_bounded_one_is_no_cause():
    model = parsed("(float[b, n] x) => (float[b, n] y)", "y = Softmax(x)")()
    assert {cause.name for cause in causes(model)} == {"b", "n"}
    (cause,) = causes(model, max_dims={"n": 4})
    assert "`--max-dim b=N`" in cause.padding


def test_a_natural_bound_needs_only_the_flag():
    (cause,) = causes(Body(torch.nonzero), torch.ones(4))
    assert cause.name == "nonzero" and "`--pad`" in cause.padding


def spread(x, first, second):
    parts = [x.repeat_interleave(times) for times in (first, second, first)]
    return torch.cat(parts), x[x > 0]


def test_each_independent_size_without_a_bound_is_one_cause():
    args = torch.randn(3), torch.tensor([1, 2, 0]), torch.tensor([3, 1, 1])
    options = {"input_shapes": dict.fromkeys(range(3), ("n",)), "output_type": "stablehlo"}
    found = causes(Body(spread), args, max_dims={"n": 4}, **options)
    names = [cause.name for cause in found]
    assert names == ["repeat_interleave", "repeat_interleave_2"]
    assert all(f"--max-dim {cause.name}=N" in cause.padding for cause in found)
    assert "repeat_interleave(times)" in found[0].source_line

    compiled = tms.compile(
        Body(spread), args, max_dims={"n": 4, names[0]: 3, names[1]: 6}, **options
    )
    assert compiled.outputs[0].shape == (12,)
    torch.testing.assert_close(compiled(*args), spread(*args))
    with pytest.raises(tms.Error, match="repeat_interleave <= 3"):
        compiled(args[0], args[2], args[2])


def test_a_check_in_the_model_is_a_natural_bound():
    def ones(x, count):
        n = count.item()
        torch._check(n >= 0)
        torch._check(n <= 2 * x.size(0))
        return torch.ones(n)

    args = torch.ones(3), torch.tensor(2)
    compiled = tms.compile(Body(ones), args, input_shapes={0: ("n",)}, max_dims={"n": 4})
    assert compiled.outputs[0].shape == (8,)
    assert compiled(args[0], torch.tensor(6)).tolist() == [1] * 6
    with pytest.raises(tms.GuardError):
        compiled(args[0], torch.tensor(7))
