"""Exported programs and `.pt2` files."""

import zipfile

import pytest
import torch
import zoo
from eager import Body
from torch import nn
from torch.export import Dim, export

import torch_mlir_static as tms
from torch_mlir_static import frontends, run
from torch_mlir_static.frontends.pins import Pins
from torch_mlir_static.frontends.request import Request

LINALG = "linalg-on-tensors"


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 40)

    def forward(self, x):
        if x.size(1) > 10:
            return self.linear(x)
        return -self.linear(x)


def shapes(compiled):
    return [spec.shape for spec in compiled.source.inputs]


def assert_matches(compiled, model, *tensors):
    (found,) = run.execute(compiled.module, [tensor.numpy() for tensor in tensors], LINALG)
    torch.testing.assert_close(torch.as_tensor(found), model(*tensors), atol=1e-4, rtol=1e-4)


@pytest.fixture(scope="module")
def model():
    return Branching().requires_grad_(False)


@pytest.fixture(scope="module")
def live(model):
    dynamic = {"x": {0: Dim("batch", max=8), 1: Dim.AUTO}}
    return export(model, (torch.randn(2, 12, 4),), dynamic_shapes=dynamic)


@pytest.fixture(scope="module")
def saved(live, tmp_path_factory):
    path = tmp_path_factory.mktemp("pt2") / "model.pt2"
    torch.export.save(live, path)
    return path


@pytest.fixture(params=["live", "saved"])
def program(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def related():
    n = Dim("n", min=2, max=16)
    function = Function(lambda x, y, z: torch.cat([x + y, z]))
    examples = (torch.ones(3), torch.ones(3), torch.ones(7))
    return export(function, examples, dynamic_shapes=({0: n}, {0: n}, {0: 2 * n + 1}))


def test_shapes_or_examples_specialize(program, model):
    x = torch.randn(1, 20, 4)
    for pins in ({"input_shapes": {"x": (1, 20, 4)}}, {"args": (x,)}, {"kwargs": {"x": x}}):
        compiled = tms.compile(program, output_type=LINALG, **pins)
        assert shapes(compiled) == [(1, 20, 4)]
    assert_matches(compiled, model, x)
    assert compiled.verify()


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((1, 5, 4), r"x\.size\(1\) > 10: expected > 10, found 5"),
        ((9, 12, 4), r"x\.size\(0\) <= 8: expected <= 8, found 9"),
        ((1, 12, 5), r"x\.size\(2\) == 4"),
    ],
)
def test_a_pin_that_breaks_a_constraint(program, shape, words):
    with pytest.raises(tms.GuardError, match=words):
        tms.compile(program, input_shapes={"x": shape})
    with pytest.raises(tms.GuardError, match=words):
        tms.compile(program, (torch.ones(shape),))


def test_an_implicit_guard_has_its_line(live):
    with pytest.raises(tms.GuardError, match=r"test_pytorch_programs\.py:\d+"):
        tms.compile(live, input_shapes={"x": (1, 5, 4)})


def test_unpinned_dims_stay_free_and_guarded(program, model):
    with pytest.raises(tms.DynamicShapeError):
        tms.compile(program)
    compiled = tms.compile(program, static=False, output_type=LINALG)
    assert_matches(compiled, model, torch.randn(3, 11, 4))
    assert compiled.guards.check(torch.ones(1, 11, 4)).ok
    failed = {f.guard.expression for f in compiled.guards.check(torch.ones(9, 10, 4)).failures}
    assert {"x.size(0) <= 8", "x.size(1) > 10"} <= failed


def test_dims_go_by_the_users_names(related):
    assert shapes(tms.compile(related, dims={"n": 5})) == [(5,), (5,), (11,)]
    with pytest.raises(tms.InputError, match=r"'batch'.*'n'"):
        tms.compile(related, dims={"batch": 5})
    with pytest.raises(tms.InputError, match="'n'"):
        tms.compile(related, dims={"n": 5}, input_shapes={"x": (4,)})


def test_a_saved_program_lists_its_symbols(saved):
    free = tms.compile(saved, static=False).source.inputs[0]
    dims = dict(zip(free.dim_names, (3, 11), strict=False))
    assert shapes(tms.compile(saved, dims=dims)) == [(3, 11, 4)]
    words = rf"does not keep the names.* x \[{free.dim_names[0]}, "
    with pytest.raises(tms.InputError, match=words):
        tms.compile(saved, dims={"batch": 1})


def test_one_pin_fixes_the_dims_that_follow_from_it(related):
    assert shapes(tms.compile(related, input_shapes={"z": (9,)})) == [(4,), (4,), (9,)]


@pytest.mark.parametrize(
    "pins", [{"x": (4,), "y": (5,)}, {"z": (8,)}, {"x": (1,)}, {"x": (4,), "z": (11,)}]
)
def test_relations_between_inputs_hold(related, pins):
    with pytest.raises(tms.GuardError):
        tms.compile(related, input_shapes=pins)


def test_a_size_of_one_for_an_automatic_dim_is_accepted_with_a_warning():
    program = export(nn.ReLU(), (torch.ones(3),), dynamic_shapes=({0: Dim.AUTO},))
    with pytest.warns(UserWarning, match="at least 2"):
        assert shapes(tms.compile(program, input_shapes={0: (1,)})) == [(1,)]


def test_guards_on_nested_and_variadic_inputs(tmp_path):
    def function(batch, *rest, k):
        sizes = batch["a"].size(0), rest[0].size(0), k.size(0)
        assert sizes[0] > 3 and sizes[1] % 2 == 0 and sizes[2] < 9
        return torch.cat([batch["a"], rest[0], k])

    args, kwargs = ({"a": torch.ones(4)}, torch.ones(4)), {"k": torch.ones(4)}
    auto = {0: Dim.AUTO}
    dynamic = {"batch": {"a": auto}, "rest": (auto,), "k": auto}
    program = export(Function(function), args, kwargs, dynamic_shapes=dynamic)
    compiled = tms.compile(program, static=False)
    assert not compiled.guards.unchecked
    failures = compiled.guards.check({"a": torch.ones(3)}, torch.ones(5), k=torch.ones(9)).failures
    assert {failure.path for failure in failures} == {"batch['a']", "rest_0", "k"}


def test_examples_must_agree_with_what_was_exported():
    x = torch.ones(3)
    program = export(Function(lambda x, scale: x * scale), (x, 2))
    assert tms.compile(program, (x, 2), output_type=LINALG).verify()
    with pytest.raises(tms.GuardError, match="scale == 2: expected 2, found 3"):
        tms.compile(program, (x, 3))
    with pytest.raises(tms.GuardError, match="dtype"):
        tms.compile(program, (x.long(), 2))


def test_a_dynamic_integer_takes_the_examples_value():
    function = Function(lambda x, n: x.repeat(n))
    program = export(function, (torch.ones(3), 2), dynamic_shapes=(None, Dim.DYNAMIC))
    compiled = tms.compile(program, (torch.ones(3), 5))
    assert "-> !torch.vtensor<[15],f32>" in str(compiled.module)
    assert not compiled.guards.check(torch.ones(3), 2).ok


@pytest.mark.parametrize("name", ["item_slice", "split_tolist", "constant_mask"])
def test_sizes_from_buffers_resolve(name, tmp_path):
    entry = zoo.IDIOMS[name]
    torch.export.save(export(entry.build(), entry.sample()), tmp_path / "m.pt2")
    compiled = tms.compile(tmp_path / "m.pt2", output_type=LINALG)
    assert_matches(compiled, entry.build(), *entry.sample())
    assert any(guard.kind == "buffer" for guard in compiled.guards)


@pytest.mark.parametrize("name", ["bert", "llama"])
def test_a_hugging_face_export_at_other_sizes(name):
    entry = zoo.MODELS[name]
    model, auto = entry.build(), {0: Dim.AUTO, 1: Dim.AUTO}
    program = export(model, entry.sample(2), dynamic_shapes=((auto, auto),))
    text = str(program)
    inputs = [tensor[:, :9].contiguous() for tensor in entry.sample(3)]
    compiled = tms.compile(program, input_shapes={0: (3, 9), 1: (3, 9)}, output_type=LINALG)
    assert_matches(compiled, model.requires_grad_(False), *inputs)
    assert str(program) == text


def test_a_decomposed_program_with_state():
    model, x = nn.BatchNorm1d(3), torch.randn(4, 3)
    program = export(model, (x,)).run_decompositions()
    with pytest.warns(UserWarning, match="running_mean"):
        compiled = tms.compile(program, output_type=LINALG)
    assert compiled.verify()
    assert not model.running_mean.any()
    assert_matches(compiled, model.requires_grad_(False), x)


def test_a_data_dependent_size_keeps_its_line():
    class Sparse(nn.Module):
        def forward(self, x):
            return torch.nonzero(x > 0)

    with pytest.raises(tms.DynamicShapeError, match=r"test_pytorch_programs\.py:\d+"):
        tms.compile(export(Sparse(), (torch.ones(3),)))


def test_folds_show_the_programs_arithmetic():
    function = Function(lambda x, past: torch.ones(x.size(0) + past.size(0)))
    program = export(function, (torch.ones(8), torch.ones(4)), dynamic_shapes=({0: Dim.AUTO}, None))
    (fold,) = frontends.load(program, Request(pins=Pins({"x": (100,)}), record_folds=True)).folds
    assert (fold.op, fold.value, fold.reason) == ("aten.ones", "[104]", "100 + 4 = 104")


def flip_a_weight(saved, path):
    data = bytearray(saved.read_bytes())
    with zipfile.ZipFile(saved) as archive:
        name = next(name for name in archive.namelist() if name.endswith("weight_0"))
        data[data.index(archive.read(name))] ^= 1
    path.write_bytes(data)


def spoil_the_graph(saved, path):
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, b"{" if name.endswith("model.json") else source.read(name))


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda saved, path: path.write_bytes(saved.read_bytes()[:900]), "is cut off"),
        (lambda saved, path: path.write_text("hello"), "not a .pt2 archive"),
        (lambda saved, path: torch.save({}, path), "torch.export.save"),
        (flip_a_weight, "checksum"),
        (spoil_the_graph, "cannot be loaded"),
    ],
)
def test_a_bad_file_is_named(saved, tmp_path, capfd, write, words):
    write(saved, tmp_path / "bad.pt2")
    with pytest.raises(tms.InputError, match=rf"bad\.pt2: .*{words}"):
        tms.compile(tmp_path / "bad.pt2")
    assert "Traceback" not in capfd.readouterr().err


def test_an_upper_case_extension(saved, tmp_path):
    (tmp_path / "M.PT2").write_bytes(saved.read_bytes())
    assert shapes(tms.compile(tmp_path / "M.PT2", input_shapes={0: (1, 11, 4)})) == [(1, 11, 4)]


def test_an_input_may_be_named_like_a_buffer():
    class Masked(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("mask", torch.arange(3.0))

        def forward(self, mask):
            return mask.add_(1) - self.mask

    program = torch.export.export(Masked(), (torch.ones(3),)).run_decompositions()
    with pytest.warns(UserWarning, match="updates its input mask in place"):
        compiled = tms.compile(program, output_type="tosa")
    assert compiled(torch.ones(3)).tolist() == [2, 1, 0]


def test_the_keys_of_a_mapping_may_come_in_any_order():
    a, b = torch.ones(2), torch.zeros(2)
    program = torch.export.export(Body(lambda d: d["a"] - d["b"]), ({"a": a, "b": b},))
    compiled = tms.compile(program, ({"b": b, "a": a},), output_type="tosa")
    assert compiled({"b": a, "a": b}).tolist() == [-1, -1]
    assert not compiled.guards.check({"a": a, "c": b})


def test_effect_tokens_are_no_inputs():
    matrix = torch.tensor([[0.0, 2.0], [4.0, 1.0]])
    program = torch.export.export(Body(torch.linalg.inv), (matrix,)).run_decompositions()
    torch.testing.assert_close(tms.compile(program, output_type="tosa")(matrix), matrix.inverse())
