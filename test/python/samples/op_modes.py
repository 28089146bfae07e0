"""Each mode, flag and dtype of the ops that have many, as the `aten` op itself in torch IR."""

# ruff: noqa: E501

import re

import torch
from op_programs import NAMES
from torch_mlir import fx

A = NAMES["A"] = torch.ops.aten

MODES = """
    A.grid_sampler(x4, grid, {0|1|2}, {0|1|2}, {False|True})
    A.grid_sampler(x5, W(1, 2, 3, 2, 3), {0|1}, {0|2}, False)
    A.embedding_bag.padding_idx(m, picks.flatten(), C([0, 4, 9]), False, {0|1|2}, False, None, {False|True}, {None|1})[0]
    A.embedding_bag.padding_idx(m, picks.flatten(), C([0, 4]), False, 0, False, f[:9], False, {None|2})[0]
    A.batch_norm(x4, v[:4], v[3:], {None, None, True|v[:4], v[3:].abs(), False}, 0.1, 1e-5, False)
    A.native_batch_norm(x4, v[:4], None, None, None, True, 0.1, 1e-5)[{0|1|2}]
    A.instance_norm(x4, v[:4], v[3:], {None, None, True|v[:4], v[3:].abs(), False}, 0.1, 1e-5, False)
    A.dropout(m, {0.0|1.0}, True)
    A.native_dropout(m, 0.5, False)[{0|1}]
    A.nll_loss_forward(m[:3], rows, {None|v[:6]}, {0|1|2}, {-100|2})[0]
    A.cross_entropy_loss(m[:3], {rows|m2[:3].softmax(1)}, {None|v[:6].abs()}, {0|1}, -100, {0.0|0.2})
    A.binary_cross_entropy_with_logits(m, m2.sigmoid(), {None|v[:6]}, {None|v[1:]}, {0|1})
    A.kl_div(m, m2.abs(), {0|1}, log_target={False|True})
    A.scaled_dot_product_attention(x4, x4, x4, {None|sq[0, 0] + W(7, 7)|W(7, 7) > -0.5}, 0.0, False, scale={None|0.3})
    A.scaled_dot_product_attention(x4, x4[:, :{4|2}], x4[:, :2].repeat(1, 1, 1, 1)[:, :1].expand(2, 2, 7, 6), None, 0.0, True, enable_gqa=True)
    A.gelu({m|h}, approximate={"none"|"tanh"})
    A.elu(m, 0.5, 2.0, 0.3); A.softplus(m * 9, {1.0|3.0}, 2.0); A.celu(m, 0.3); A.logit(m.sigmoid(), 0.3)
    A.rrelu(m, 0.1, 0.5, False); A.threshold(m, 0.1, -3); A.hardtanh(i, -2, 3); A.leaky_relu(m, -2.0)
    A.round.decimals(m * 30, decimals={1|-1}); A.nan_to_num(special, 1.0, {None|2.0}, {None|-3.0})
    A.sum.dim_IntList(i, [0], False, dtype=torch.{float32|int8}); A.cumsum(m * 5, 1, dtype=torch.int64)
    A.mean.dim(i, [0], False, dtype=torch.float32); A.prod.dim_int(m * 3, 0, dtype=torch.int64)
    A.softmax.int(h, 1, torch.float32); A.log_softmax.int({h|i}, 0, torch.float32)
    A.linalg_vector_norm(m, {0|1|-1|inf|-inf|0.5}, [1], False); A.renorm(m, {1|3}, 0, 1.0)
    A.linalg_norm(m, {1|2|inf}, [0, 1], False); A.frobenius_norm.dim(m, [0], True)
    A.var.correction(m, [0], correction={0|1.5|5}); A.std.correction(m, None, correction=2, keepdim=True)
    A.topk(m, 2, {0|1}, {False|True}, True)[{0|1}]; A.argsort(m, 0, True); A.argmax(m, None, True)
    A.scatter.reduce(m, 1, picks, m2, reduce={"add"|"multiply"}); A.scatter.value(m, 0, picks, 2)
    A.scatter_reduce.two(m, 0, picks, m2, {"sum"|"prod"|"mean"|"amax"|"amin"}, include_self={False|True})
    A.index_put(m, [repeated], m2[:3], True); A.index_add(m, 0, repeated, m2[:3], alpha=2)
    A.add.Scalar(m, 2, 3); A.sub.Scalar(i, 2, 3); A.rsub.Scalar(m, 2, 3); A.add.Tensor(p, q, alpha=False)
    A.addmm(m[:, :4], m, m2.t(), beta={0|2}, alpha=3); A.baddbmm(x3[..., :4], x3, x3.mT, beta=0.5, alpha=3)
    A.avg_pool2d(x4, [3, 2], [2, 2], [1, 1], {False|True}, {False|True}, {None|5})
    A.avg_pool1d(x3, [4], [3], [2], {False|True}, {False|True})
    A.max_pool2d(x4, [2, 3], [], [1, 1], [{1|2}, 1], {False|True})
    A.pad(x4, [1, 2, 2, 0], {"reflect"|"replicate"|"circular"}); A.pad(i, [1, 2], "constant", 2.0)
    A.upsample_bilinear2d(x4, [14, 12], {False|True}, {None, None|2.1, 2.05})
    A.upsample_nearest2d(x4, [14, 12], {None, None|2.1, 2.05})
    A.convolution(x4, W(4, 2, 2, 3), None, [2, 1], [1, 0], [1, 2], {False, [0, 0], 2|True, [1, 0], 1})
    A.conv2d.padding(x4, W(2, 4, 2, 4), None, [1, 1], {"same"|"valid"}, [{1|2}, 1])
    A.searchsorted.Tensor(v.sort()[0], v, right={False|True}); A.bucketize.Tensor(v, v.sort()[0], right={False|True})
    A.isclose(special, special + 0.05, 0.1, 0.01, {False|True}); A.tril(m, -1); A.triu(x4, 2)
    A.diag_embed(m, {1|-2}, 0, 2); A.diagonal(x4, -1, 3, 1); A.rot90(m, {1|2|-1}, [1, 0])
    A.linalg_cross(x4[:, :3], x4[:, 1:], dim=1); A.count_nonzero(ties, 0); A.logsumexp(masked, [1], True)
    A.cosine_similarity(m, m2 * 0, 1, 0.5); A.lerp.Scalar(m, m2, 1.5); A.addcdiv(m, m, m2, value=2)
    A.mse_loss(m, m2, {0|2}); A.l1_loss(m, m2, {0|2}); A.one_hot(rows, 5); A.heaviside(ties, s)
    A.poisson_nll_loss(m.abs(), m2.abs() * 2, {False|True}, {False|True}, 0.1, 1)
    A.stft.center(W(32) * s, 8, 4, 8, W(8), {False|True}, {"reflect"|"constant"}, {False|True}, True, False)
    A.bitwise_{left|right}_shift.Tensor(i32, j.int() * 9); A.linspace(0, 5, 4, dtype=torch.int64) + one
    A.sign({special|i|p}); A.{floor|ceil|trunc|round}(i); A.{amax|amin}(u8, [0]); A.logical_not(special)
    A.mul.Scalar(special, 0); A.mul.Tensor(special, torch.zeros(8)); A.sub.Tensor(special, special)
"""


LACKING = {
    "": r"with_logits.*v\[1:\]|log_softmax|linalg_norm|index_add|baddbmm|.same.|searchsorted"
    r"|poisson.*True, 0.1|stft",
    "tosa": "frobenius",
    "stablehlo": "diag_embed",
}
"""What is refused, by every back end and by each."""

LINES = [line.strip() for line in MODES.strip().splitlines()]


def expressions(line):
    """`{a|b}` stands for each of `a` and `b`."""
    found, todo = [], [text.strip() for text in line.split(";")]
    while todo:
        text = todo.pop(0)
        if choice := re.search(r"\{(.*?)\}", text):
            todo[:0] = [text.replace(choice[0], one, 1) for one in choice[1].split("|")]
        else:
            found.append(text)
    return found


def is_lacking(text, target):
    return any(re.search(LACKING[key], text) for key in ("", target) if key in LACKING)


def as_ir(program, **options):
    """Imported by torch-mlir alone, so that no decomposition hides an op."""
    exported = torch.export.export(program, program.inputs, **options)
    for node in exported.graph.find_nodes(op="call_function", target=A.detach_.default):
        node.replace_all_uses_with(node.args[0])  # `C` and `W` leave these.
        exported.graph.erase_node(node)
    return fx.export_and_import(exported, decomposition_table={})
