"""Modules and functions, from `compile` to numbers that agree with eager."""

import copy
import inspect
import logging
import threading
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pytest
import torch
import transformers as tf
import zoo
from torch import nn
from torch.nn import functional as F

import torch_mlir_static as tms
from torch_mlir_static import frontends, run
from torch_mlir_static.frontends.request import Request
from torch_mlir_static.ir import ops
from torch_mlir_static.ir.origins import Origin

LINALG = "linalg-on-tensors"


def results(compiled, *tensors):
    return run.execute(compiled.module, [tensor.numpy() for tensor in tensors], LINALG)


def assert_matches(compiled, tensors, expected):
    found = results(compiled, *tensors)
    assert len(found) == len(expected)
    for actual, wanted in zip(found, expected, strict=True):
        torch.testing.assert_close(torch.as_tensor(actual), wanted.detach(), atol=1e-4, rtol=1e-4)


def verified(model, args=(), kwargs=None, **options):
    compiled = tms.compile(model, args, kwargs, output_type=LINALG, **options)
    assert (verification := compiled.verify()), verification
    return compiled


def shapes(compiled):
    return {spec.name: spec.shape for spec in compiled.source.inputs}


def line_with(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(index for index, line in enumerate(lines) if text in line)


ZOO = [
    pytest.param(name, batch, marks=[pytest.mark.long] * (batch > 1 or name == "mobilevit"))
    for name, entry in zoo.ENTRIES.items()
    for batch in ((1, 3) if entry.any_batch else (1,))
    if name != "longformer"
]


@pytest.mark.parametrize(("name", "batch"), ZOO)
def test_zoo_is_static_and_verifies(name, batch):
    entry = zoo.ENTRIES[name]
    compiled = verified(entry.build(), entry.sample(batch))
    assert compiled.report.dynamic_after == 0
    assert compiled.guards.check(*entry.sample(batch)).ok


def test_longformer_gets_the_line_that_branches_on_data():
    entry = zoo.MODELS["longformer"]
    with pytest.raises(tms.DynamicShapeError, match=r"modeling_longformer\.py:\d+") as caught:
        tms.compile(entry.build(), entry.sample())
    (cause,) = caught.value.report.causes
    assert cause.kind == "data-dependent"
    assert cause.source_line.startswith("if ")


def assigned_by_mask(m, x):
    y = x.clone()
    y[:, :, m.keep] = x[:, :, :4] * 2
    return y


def counted_after_writes(m, x):
    flags = torch.zeros_like(x[0, 0])
    flags[1 : m.past] = 1
    return x[:, : int(flags.sum())]


FROM_BUFFERS = {
    "branch": lambda m, x: x[:, :2] if m.past > 3 else x,
    "range": lambda m, x: torch.stack([x[:, i] for i in range(m.past)]),
    "numpy": lambda m, x: x[:, : int(m.sizes.numpy().prod()) - 3],
    "nonzero": lambda m, x: x.index_select(2, m.keep.nonzero().flatten()),
    "where": lambda m, x: x[..., torch.where(m.table[:8] > 4)[0]],
    "masked_select": lambda m, x: x.masked_select(m.keep),
    "unique": lambda m, x: x[:, (m.table[:6].long() // 2).unique()],
    "tensor_split": lambda m, x: torch.tensor_split(x, m.sizes, dim=1)[1],
    "assignment": assigned_by_mask,
    "written": counted_after_writes,
}


@pytest.mark.parametrize("name", FROM_BUFFERS)
def test_sizes_from_buffers_resolve_and_are_guarded(name):
    model, x = zoo.Idiom(FROM_BUFFERS[name]), torch.randn(1, 6, 8)
    compiled = tms.compile(model, (x,), output_type=LINALG)
    assert_matches(compiled, [x], [model(x)])
    assert any(guard.kind == "buffer" for guard in compiled.guards)


def test_a_random_size_is_not_taken_for_a_constant():
    with pytest.raises(tms.DynamicShapeError):
        tms.compile(lambda x: x[torch.rand(4) > 0.5], (torch.ones(4),))


def test_a_mask_from_data_stays_dynamic_and_right():
    verified(lambda x: x[x > 0], (torch.tensor([1.0, -1.0, 3.0, 0.0]),), static=False)


def test_tensors_that_forward_makes_from_data():
    def model(x):
        return x * torch.from_numpy(np.arange(3, dtype="float32")) + torch.Tensor([1, 2, 3])

    verified(model, (torch.randn(3),))


def test_folds_name_the_buffer():
    entry = zoo.IDIOMS["item_slice"]
    (fold,) = frontends.load(entry.build(), Request(entry.sample(), record_folds=True)).folds
    assert (fold.op, fold.value) == ("aten.item", "4")
    assert "model.past" in fold.reason
    assert fold.origin.file == zoo.__file__


def test_keyword_and_nested_inputs_and_several_outputs():
    Pair = namedtuple("Pair", "left right")

    @dataclass
    class Options:
        bias: torch.Tensor
        repeat: int

    def model(pair, batch, *, options, scale=1.0):
        total = pair.left * scale + batch["rows"][1] + options.bias
        return {"a": total.repeat(options.repeat), "none": None, "b": (pair.right, len(total))}

    a, b, c, d, e = torch.randn(5, 3)
    args, kwargs = (Pair(a, b), {"rows": [c, d]}), {"scale": 0.5, "options": Options(e, 2)}
    compiled = verified(model, args, kwargs)
    assert list(shapes(compiled)) == [
        *("pair_0", "pair_1", "batch_rows_0", "batch_rows_1", "options_bias")
    ]
    assert_matches(compiled, [a, b, c, d, e], [(a * 0.5 + d + e).repeat(2), b, torch.tensor(3)])


def test_the_same_example_twice_is_two_inputs():
    x, y = torch.randn(2, 3)
    compiled = tms.compile(torch.sub, (x, x), output_type=LINALG)
    assert_matches(compiled, [x, y], [x - y])


def test_hugging_face_output_with_a_cache():
    model = tf.LlamaForCausalLM(tf.LlamaConfig(**zoo.TEXT, num_key_value_heads=2)).eval()
    ids = torch.randint(100, (1, 5))
    compiled = tms.compile(model, kwargs={"input_ids": ids}, output_type=LINALG)
    eager = model(ids)
    cache = [t for layer in eager.past_key_values.layers for t in (layer.keys, layer.values)]
    assert_matches(compiled, [ids], [eager.logits, *cache])
    assert compiled.guards.check(ids).ok


def test_a_cache_as_input_is_not_filled():
    model = zoo.LlamaStep().llama.eval()
    cache = tf.DynamicCache()
    cache.update(torch.randn(1, 2, 3, 8), torch.randn(1, 2, 3, 8), 0)
    verified(model, (torch.randint(100, (1, 2)),), {"past_key_values": cache})
    assert cache.get_seq_length() == 3


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_float_types(dtype):
    model = nn.Sequential(nn.Linear(16, 8), nn.ReLU(), nn.Linear(8, 1)).to(dtype)
    verified(model, (torch.randn(2, 16, dtype=dtype),))


@pytest.mark.parametrize("count", [0, 1, 3, 40])
def test_weights_of_any_layout_keep_their_values(count):
    turned = torch.arange(count * 3.0).reshape(3, count).T
    large = (2**62 + torch.arange(count * 2))[::2]
    flags = (torch.arange(count * 3) % 3 == 0).reshape(count, 3)

    def model(x):
        return torch.cat([x, turned, flags.float()]), torch.cat([x[0].long(), large])

    x = torch.ones(1, 3)
    for found, wanted in zip(
        results(tms.compile(model, (x,), output_type=LINALG), x), model(x), strict=True
    ):
        np.testing.assert_array_equal(found, wanted)


def test_a_number_in_a_tensors_place_keeps_its_precision():
    x = torch.tensor([0.3, 1.0], dtype=torch.float64)
    compiled = tms.compile(lambda x: x.div(0.1, rounding_mode="trunc"), (x,), output_type=LINALG)
    assert_matches(compiled, [x], [x.div(0.1, rounding_mode="trunc")])


def test_cond_takes_either_branch():
    class Choice(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear = nn.Linear(3, 3)

        def forward(self, x):
            return torch.cond(x.sum() > 0, lambda x: self.linear(x), lambda x: x * 2, (x,))

    model, x = Choice(), torch.ones(3)
    compiled = tms.compile(model, (x,), output_type=LINALG)
    assert_matches(compiled, [x], [model.linear(x)])
    assert_matches(compiled, [-x], [-2 * x])


def test_torchs_transformer_layer():
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
    verified(layer, (torch.randn(2, 3, 8),))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.skipif(not hasattr(torch.jit, "script"), reason="this torch makes no TorchScript")
@pytest.mark.parametrize("how", ["script", "trace"])
def test_torchscript(how):
    model, x = nn.Sequential(nn.Linear(4, 3), nn.Tanh()).eval(), torch.randn(2, 4)
    scripted = torch.jit.script(model) if how == "script" else torch.jit.trace(model, x)
    compiled = tms.compile(scripted, (x,), output_type=LINALG)
    assert_matches(compiled, [x], [model(x)])
    with torch.no_grad():
        next(scripted.parameters()).add_(1)
    assert not compiled.guards.check(x).ok


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(3)
        self.register_buffer("step", torch.tensor(1))
        self.total = torch.zeros(3)
        self.calls, self.history = 0, []

    def forward(self, x):
        self.calls += 1
        self.step += 1
        self.total.add_(x[0])
        self.history.append(x)
        self.last = x
        return self.norm(x)[: self.step.item()] + self.total


def test_the_callers_model_is_never_changed():
    model, x = Stateful(), torch.randn(4, 3)
    before = copy.deepcopy(model)
    with pytest.warns(UserWarning, match=r"updates model\.step.* in place"):
        compiled = verified(model, (x,))
    assert (model.calls, model.history, hasattr(model, "last")) == (0, [], False)
    torch.testing.assert_close(model.state_dict(), before.state_dict())
    assert not model.total.any()
    assert "__getattribute__" not in {*vars(Stateful), *vars(nn.BatchNorm1d)}
    assert compiled.guards.check(x).ok
    assert_matches(compiled, [x], [before(x)])


def test_a_failed_trace_leaves_the_model_alone():
    model = Stateful()
    with pytest.raises(tms.InputError, match=r"self\.total\.add_"):
        tms.compile(model, (torch.ones(4, 5),))
    assert (model.calls, model.step.item()) == (0, 1)


def test_later_changes_of_weights_do_not_reach_the_module():
    model, x = nn.Linear(40, 4), torch.randn(2, 40)
    expected = model(x)
    compiled = tms.compile(model, (x,), output_type=LINALG)
    model.weight.data.zero_()
    model.bias.data.zero_()
    assert_matches(compiled, [x], [expected])


def test_each_op_has_its_module_its_name_and_the_models_line():
    def helper(x):
        return F.gelu(x)

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear = nn.Linear(4, 4, bias=False)

        def forward(self, x):
            return helper(self.linear(x))

    module = frontends.load(nn.Sequential(Block()), Request((torch.ones(2, 4),))).module
    found = {ops.name_of(op): Origin.of(op.location) for op in ops.walk(module)}
    mm_line = line_with(Block, "return helper")
    assert found["aten.mm"] == Origin("0.linear", "aten.mm", __file__, mm_line)
    assert found["aten.gelu"] == Origin("0", "aten.gelu", __file__, line_with(helper, "F.gelu"))


def test_models_that_carry_their_inputs():
    bert = tf.BertModel(tf.BertConfig(**zoo.TEXT)).eval()
    assert shapes(tms.compile(bert)) == {"input_ids": tuple(bert.dummy_inputs["input_ids"].shape)}
    linear = nn.Linear(4, 2)
    linear.example_input_array = torch.ones(3, 4)
    assert shapes(verified(linear)) == {"input": (3, 4)}
    assert shapes(verified(linear, input_shapes={0: (5, 4)})) == {"input": (5, 4)}


def test_shapes_alone():
    bert = tf.BertModel(tf.BertConfig(**zoo.TEXT)).eval()
    compiled = verified(bert, input_shapes={"input_ids": (1, 7), "attention_mask": (1, 7)})
    assert [spec.dtype for spec in compiled.source.inputs] == ["int64", "int64"]
    compiled = verified(nn.Linear(4, 2).double(), input_shapes={"input": (3, 4)})
    assert compiled.source.inputs[0].dtype == "float64"


def test_a_free_batch_runs_at_any_size():
    entry = zoo.MODELS["bert"]
    model, free = entry.build(), {0: (None, 16), 1: (None, 16)}
    compiled = tms.compile(
        model, entry.sample(), input_shapes=free, static=False, output_type=LINALG
    )
    assert {cause.kind for cause in compiled.report.causes} == {"unpinned-input"}
    for batch in (1, 3):
        assert (result := compiled.guards.check(*entry.sample(batch))), result
        assert_matches(compiled, entry.sample(batch), [model(*entry.sample(batch))])


def test_arithmetic_on_free_sizes_is_pythons():
    def model(x):
        n = x.size(0)
        return F.pad(x, (0, -n % 8)) + torch.sym_max(n - 7, 0) * n**-0.5

    options = {"input_shapes": {"x": (None,)}, "static": False, "output_type": LINALG}
    compiled = tms.compile(model, (torch.ones(13),), **options)
    for x in (torch.randn(5), torch.randn(13)):
        assert_matches(compiled, [x], [model(x)])


def test_a_free_dim_that_the_model_fixes_becomes_static():
    compiled = tms.compile(nn.Linear(4, 2), (torch.ones(3, 4),), input_shapes={0: (3, None)})
    assert shapes(compiled) == {"input": (3, 4)}


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (nn.Linear(4, 2), {}, r"input_shapes=\{'input'"),
        (tf.ViTModel(tf.ViTConfig(**zoo.CORE)), {}, "pixel_values"),
        (nn.Linear(4, 2), {"input_shapes": {"y": (1, 4)}}, "its inputs are 'input'"),
        (nn.Linear(4, 2), {"input_shapes": {0: (1, 5)}}, "cannot be traced"),
        (nn.Embedding(4, 2), {"input_shapes": {0: (1, 5)}}, "pass examples"),
        (nn.Linear(4, 2), {"args": (torch.ones(4),) * 2}, "too many positional"),
        (nn.Linear(4, 2), {"args": torch.ones(4), "input_shapes": {0: (1, 4)}}, "rank"),
        (nn.Linear(4, 2), {"args": torch.ones(2, 4), "input_shapes": {0: (1, 4)}}, "its example"),
        (nn.Linear(4, 2), {"args": torch.ones(4), "dims": {"batch": 1}}, "'batch'"),
        (nn.LazyLinear(2), {"args": torch.ones(4)}, "not initialized"),
        (nn.Linear(4, 2, device="meta"), {"args": torch.ones(4)}, "meta device"),
        (nn.Linear, {"args": torch.ones(4)}, "instance"),
        (lambda x: None, {"args": torch.ones(4)}, "returns no tensor"),
    ],
)
def test_bad_input_says_what_to_do(model, options, words):
    with pytest.raises(tms.InputError, match=words):
        tms.compile(model, **options)


def test_two_threads_compile_at_once():
    found = {}

    def work(width):
        found[width] = tms.compile(nn.Linear(4, width), (torch.ones(1, 4),))

    threads = [threading.Thread(target=work, args=(width,)) for width in (2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(f"-> !torch.vtensor<[1,{n}],f32>" in str(found[n].module) for n in (2, 3))


def test_shapes_that_do_not_fit_log_no_traceback(caplog, monkeypatch):
    logger = logging.getLogger("torch._subclasses.fake_tensor")
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    with pytest.raises(tms.InputError, match="same reduction dim"):
        tms.compile(nn.Linear(4, 3), (torch.ones(2, 5),))
    assert logger.name not in [record.name for record in caplog.records]
