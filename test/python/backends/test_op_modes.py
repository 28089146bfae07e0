"""No mode or flag of an op in torch IR is ignored: it is right, or it is refused."""

import op_modes
import pytest
import torch
from op_programs import Program
from test_legalize_ops import TARGETS, wrong_ones

import torch_mlir_static as tms

IGNORED_BY_TORCH_MLIR = {
    "linalg-on-tensors": """
        A.grid_sampler(x4, grid, 2, 0, False); A.grid_sampler(x4, grid, 1, 2, True);
        A.var.correction(m, [0], correction=5); A.bitwise_left_shift.Tensor(i32, j.int() * 9);
        A.embedding_bag.padding_idx(m, rows, C([0, 2]), False, 0, False, v[:3], False, 2)[0]""",
    "tosa": """
        A.mul.Scalar(special, 0); A.isclose(special, special + 0.05, 0.1, 0.01, True);
        A.scaled_dot_product_attention(x4, x4, x4, (W(7, 7) > -0.5).tril(-1))""",
    "stablehlo": """
        A.instance_norm(x4, None, None, v[:4], v[3:].abs(), False, 0.1, 1e-5, False);
        A.cross_entropy_loss(m[:3], rows, v[:6].abs(), 1, -100, 0.0); A.dropout(m, 1.0, True)""",
}


def check(texts, target):
    program = Program(*texts)
    compiled = tms.compile(op_modes.as_ir(program), output_type=target)
    assert not wrong_ones(texts, program, compiled, program.inputs)


@pytest.mark.parametrize("target", TARGETS)
def test_the_modes_that_torch_mlir_ignores(target):
    check(op_modes.expressions(IGNORED_BY_TORCH_MLIR[target]), target)


@pytest.mark.long
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("part", range(8))
def test_every_mode(part, target):
    texts = [text for line in op_modes.LINES[part::8] for text in op_modes.expressions(line)]
    check([text for text in texts if not op_modes.is_lacking(text, target)], target)
    for text in texts:
        if op_modes.is_lacking(text, target):
            with pytest.raises(tms.LoweringError):
                tms.compile(op_modes.as_ir(Program(text)), output_type=target)


def test_a_mode_that_no_rule_can_rewrite_is_refused_with_its_reason():
    free = (({2: torch.export.Dim("height", max=64)}, None),)
    module = op_modes.as_ir(Program("A.grid_sampler(x4, grid, 2, 0, False)"), dynamic_shapes=free)
    with pytest.raises(
        tms.LoweringError, match=r"(?s)grid_sampler.*only be bilinear.*op_programs.py"
    ):
        tms.compile(module, static=False, output_type="linalg-on-tensors")
