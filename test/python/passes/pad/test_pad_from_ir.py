"""Rules for ops that reach padding whole only in IR."""

import numpy as np
import onnxruntime
import pytest
import torch
from bounded import parsed

import torch_mlir_static as tms


def compiled(folder, text, **options):
    (path := folder / "m.mlir").write_text(text.replace("T<", "!torch.vtensor<"))
    return tms.compile(path, **options)


SUPPRESS = """
func.func @main(%boxes: T<[?,4],f32>, %scores: T<[?],f32>) -> T<[?],si64> {
  %limit = torch.constant.float 0.3
  %kept = torch.torchvision.nms %boxes, %scores, %limit
      : T<[?,4],f32>, T<[?],f32>, !torch.float -> T<[?],si64>
  return %kept : T<[?],si64>
}
"""


def test_suppression(tmp_path):
    model = parsed(
        "(float[1, n, 4] boxes, float[1, 1, n] scores) => (int64[k, 3] kept)",
        "most = Constant<value = int64[1] {99}>() overlap = Constant<value = float[1] {0.3}>() "
        "kept = NonMaxSuppression(boxes, scores, most, overlap)",
    )()
    session = onnxruntime.InferenceSession(model.SerializeToString())
    shapes = {0: ("n", 4), 1: ("n",)}
    nms = compiled(tmp_path, SUPPRESS, input_shapes=shapes, max_dims={"n": 12}, output_type="tosa")
    rng = np.random.default_rng(0)
    for count in 1, 7, 12:
        corners, scores = rng.random((count, 2), np.float32), rng.random(count, np.float32)
        boxes = np.hstack([corners, corners + 0.8])
        (kept,) = session.run(None, {"boxes": boxes[None], "scores": scores[None, None]})
        assert nms(boxes, scores)[0].tolist() == kept[:, 2].tolist()
    assert len(kept) < count


SAMPLE = """
func.func @main(%x: T<[1,2,?,?],f32>, %grid: T<[1,?,3,2],f32>) -> T<[1,2,?,3],f32> {
  %mode = torch.constant.int MODE
  %edge = torch.constant.int EDGE
  %corners = torch.constant.bool CORNERS
  %y = torch.aten.grid_sampler %x, %grid, %mode, %edge, %corners
      : T<[1,2,?,?],f32>, T<[1,?,3,2],f32>, !torch.int, !torch.int, !torch.bool -> T<[1,2,?,3],f32>
  return %y : T<[1,2,?,3],f32>
}
"""


@pytest.mark.parametrize(("mode", "edge", "corners"), [(0, 0, False), (1, 1, True)])
def test_sampling_an_image_of_any_size(tmp_path, mode, edge, corners):
    text = SAMPLE.replace("MODE", str(mode)).replace("EDGE", str(edge))
    result = compiled(
        tmp_path,
        text.replace("CORNERS", str(corners).lower()),
        input_shapes={0: (1, 2, "h", "w"), 1: (1, "h", 3, 2)},
        max_dims={"h": 5, "w": 6},
        output_type="stablehlo",
    )
    torch.manual_seed(0)
    x, grid = torch.randn(1, 2, 3, 4), torch.randn(1, 3, 3, 2)
    assert result.verify([x, grid], expected=torch.grid_sampler(x, grid, mode, edge, corners))


def test_an_axis_that_varies_is_refused(tmp_path):
    text = """
    func.func @main(%x: T<[?,3],f32>, %axis: T<[],si64>) -> T<[?,?],f32> {
      %one = torch.constant.int 1
      %none = torch.constant.none
      %dim = torch.aten.item %axis : T<[],si64> -> !torch.int
      %y = torch.aten.slice.Tensor %x, %dim, %one, %none, %one
          : T<[?,3],f32>, !torch.int, !torch.int, !torch.none, !torch.int -> T<[?,?],f32>
      return %y : T<[?,?],f32>
    }
    """
    with pytest.raises(tms.LoweringError, match=r"aten.slice.Tensor at .*m.mlir:6 .* varies"):
        compiled(tmp_path, text, input_shapes={0: ("n", 3)}, max_dims={"n": 4})
