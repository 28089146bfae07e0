"""If, Loop, Scan, sequences and local functions."""

import numpy as np
import pytest
from onnx_models import check, floats, model, op_names, result_shapes

import torch_mlir_static as tms

LENGTH = "s = Shape(x) zero = Constant<value_int=0>() n = Gather(s, zero)"


def test_known_condition_hides_a_branch_that_the_pins_would_break():
    source = model(f"""(float[n,4] x) => (float[] y) <int64 one = {{1}}, int64[1] a = {{0}}> {{
        {LENGTH}  c = Equal(n, one)
        y = If(c) <then_branch = t () => (float[] u) {{ u = Squeeze(x, a) }},
                   else_branch = e () => (float[] v) {{ v = Neg(x) }}> }}""")
    assert result_shapes(tms.compile(source, dims={"n": 1})) == [(4,)]
    check(source, floats(3, 4))


@pytest.mark.parametrize("condition", [True, False])
def test_unknown_condition_joins_the_branches(condition):
    source = model("""(float[n,4] x, bool c) => (float[] y) {
        y = If(c) <then_branch = t () => (float[] u) { u = Relu(x) },
                   else_branch = e () => (float[] v) { v = Neg(x) }> }""")
    assert result_shapes(tms.compile(source, dims={"n": 3})) == [(3, 4)]
    check(source, floats(3, 4), np.array(condition))


def test_branches_of_different_sizes_stay_dynamic():
    source = model("""(float[2,4] x, bool c) => (float[2,4] y) {
        y = If(c) <then_branch = t () => (float[] u) { u = Relu(x) },
                   else_branch = e () => (float[] v) { v = Concat<axis=0>(x, x) }> }""")
    assert result_shapes(tms.compile(source, static=False)) == [(None, 4)]


GROWING = f"""(float[n,2] x) => (float[] y, float[] steps) {{ {LENGTH}
    y, steps = Loop(n, "", x) <body = b (int64 i, bool c, float[] h)
                                       => (bool d, float[] g, float[] row) {{
        d = Identity(c)  g = Concat<axis=0>(h, x)  row = Gather(x, i) }}> }}"""


def test_loop_with_a_known_trip_count_unrolls():
    assert result_shapes(tms.compile(model(GROWING), dims={"n": 3})) == [(12, 2), (3, 2)]
    check(model(GROWING), floats(3, 2))


def test_loop_that_needs_a_pin_says_so():
    with pytest.raises(tms.DynamicShapeError) as caught:
        tms.compile(model(GROWING))
    assert caught.value.report.causes[0].kind == "unpinned-input"


def test_while_loop_on_a_known_counter_unrolls():
    source = model("""(float[n] x) => (float[] y) <bool go = {1}, int64 limit = {20}> {
        y = Loop("", go, x) <body = b (int64 i, bool c, float[] h) => (bool d, float[] g) {
            g = Concat<axis=0>(h, h)  k = Size(g)  d = Less(k, limit) }> }""")
    assert result_shapes(tms.compile(source, dims={"n": 3})) == [(24,)]


@pytest.mark.parametrize("trips", [0, 2, 50])
def test_loop_on_data_stays_a_loop_with_static_shapes(trips):
    source = model("""(float[n] x, int64 m) => (float[] y) <bool go = {1}, float top = {40}> {
        y = Loop(m, go, x) <body = b (int64 i, bool c, float[] h) => (bool d, float[] g) {
            f = Cast<to=1>(i)  g = Add(h, f)  t = ReduceSum<keepdims=0>(g)  d = Less(t, top)
        }> }""")
    check(source, floats(3), np.array(trips))


def test_carried_size_that_grows_an_unknown_number_of_times_stays_dynamic():
    source = model("""(float[2,3] x, int64 m) => (float[] y) {
        y = Loop(m, "", x) <body = b (int64 i, bool c, float[] h) => (bool d, float[] g) {
            d = Identity(c)  g = Concat<axis=0>(h, x) }> }""")
    assert result_shapes(tms.compile(source, static=False)) == [(None, 3)]


def test_loop_beyond_the_budget_is_not_unrolled():
    source = model("""(float[2] x) => (float[] y) <int64 m = {1000000000}> {
        y = Loop(m, "", x) <body = b (int64 i, bool c, float[] h) => (bool d, float[] g) {
            d = Identity(c)  g = Tanh(h) }> }""")
    compiled = tms.compile(source)
    assert op_names(compiled).count("aten.tanh") == 1
    assert result_shapes(compiled) == [(2,)]


def test_scan_in_both_directions():
    source = model("""(float[b] h, float[b,t] x) => (float[] last, float[] all) {
        last, all = Scan(h, x) <num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1],
            scan_output_axes=[-1], body = s (float[b] a, float[b] e) => (float[b] n, float[b] o) {
                m = Add(a, e)  n = Tanh(m)  o = Neg(n) }> }""")
    check(source, floats(2), floats(2, 4))


def test_sequences_of_known_length():
    source = model("""(float[n,4] x) => (float[] y, int64 k, float[] z)
        <int64 two = {2}, int64 last = {-1}, int64 first = {0}> {
        parts = SplitToSequence(x, two)  tail = SequenceAt(parts, last)
        more = SequenceInsert(parts, tail, first)  fewer = SequenceErase(more, two)
        mapped = SequenceMap(fewer) <body = b (float[] e) => (float[] f) { f = Neg(e) }>
        y = ConcatFromSequence<axis=0>(mapped)  k = SequenceLength(more)
        columns = SplitToSequence<axis=1, keepdims=0>(x)
        z = ConcatFromSequence<axis=0, new_axis=1>(columns) }""")
    check(source, floats(5, 4))


def test_a_sequence_is_returned_item_by_item():
    check(model("(float[n,4] x) => (seq(float[1,4]) y) { y = SplitToSequence(x) }"), floats(2, 4))


FUNCTIONS = """(float[n,m] x) => (float[] y) { t = local.Twice<along=1>(x)  y = local.Both(t) }
    <domain: "local", opset_import: ["" : 17]>
    Twice <along> (a) => (b) { b = Concat<axis: int = @along>(a, a) }
    <domain: "local", opset_import: ["" : 17, "local" : 1]>
    Both (a) => (b) { c = local.Twice<along=0>(a)  b = Relu(c) }"""


def test_local_functions_with_attributes():
    check(model(FUNCTIONS, domains='"local" : 1'), floats(2, 3))


def calling_chain(depth, calls):
    header = '<domain: "local", opset_import: ["" : 17, "local" : 1]>'
    body = "t = local.F{0}(a) b = local.F{0}(t)" if calls == 2 else "b = local.F{0}(a)"
    functions = [f"{header} F{i} (a) => (b) {{ {body.format(i + 1)} }}" for i in range(depth)]
    functions.append(f"{header} F{depth} (a) => (b) {{ b = Relu(a) }}")
    graph = "(float[2] x) => (float[2] y) { y = local.F0(x) }"
    return model("\n".join([graph, *functions]), domains='"local" : 1')


@pytest.mark.parametrize(
    ("depth", "calls", "message"), [(2000, 1, "nest deeper"), (50, 2, "expand to more")]
)
def test_functions_without_bounds_are_refused(depth, calls, message):
    with pytest.raises(tms.InputError, match=message):
        tms.compile(calling_chain(depth, calls))


def test_a_function_that_calls_itself_is_refused():
    source = calling_chain(1, 1)
    source.functions[0].node[0].op_type = "F0"
    with pytest.raises(tms.InputError, match="call themselves"):
        tms.compile(source)


def test_a_loop_that_must_unroll_beyond_the_budget_states_the_limit():
    with pytest.raises(tms.Error, match=r"(?s)onnx\.Loop.*4096"):
        tms.compile(model(GROWING), dims={"n": 10**6})
