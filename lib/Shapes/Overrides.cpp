// Where the shape library lacks an op, or is wrong about it, and the evaluator has no rule for it.
#include "torch-mlir-static/Eval/Arithmetic.h"
#include "torch-mlir-static/Shapes/Library.h"

#include <algorithm>

namespace tms {
namespace {

Shape broadcastOfTwo(const Call &call) {
  return broadcast(call[0].tensor().shape(), call[1].tensor().shape());
}

Shape cosineSimilarity(const Call &call) {
  Shape shape = broadcastOfTwo(call);
  int64_t dim = normalizeDim(call[2].constant(), shape.size());
  if (!shape.empty())
    shape.erase(shape.begin() + dim);
  return shape;
}

/// `cross_entropy_loss(self, target, weight, reduction)`. The library knows at most two dims, and
/// no target that holds a probability for each class.
Shape crossEntropy(const Call &call) {
  Shape shape = call[0].tensor().shape();
  const Shape &target = call[1].tensor().shape();
  if (shape.empty())
    throw Raises{"the input has no dim of classes"};
  Shape losses = shape;
  losses.erase(losses.begin() + (shape.size() > 1));
  const Shape &wanted = target.size() == shape.size() ? shape : losses;
  auto mayBeEqual = [](const Integer &a, const Integer &b) { return equal(a, b) != false; };
  if (shape.size() > 1 && !std::ranges::equal(target, wanted, mayBeEqual))
    throw Raises{"the target does not fit the input"};
  return call[3].constant() == 0 ? losses : Shape{};
}

/// `fft(self, n, dim)`. The transform of a real signal keeps only half of the frequencies.
Override::ShapeRule fourier(bool halved) {
  return [=](const Call &call) {
    Shape shape = call[0].tensor().shape();
    if (shape.empty())
      throw Undecided{"the tensor is 0-d"};
    Integer &size = shape[call.dim(2, call[0].tensor())];
    size = call[1].isNone() ? size : call[1].integer();
    size = halved ? floorDivide(size, 2) + 1 : size;
    return shape;
  };
}

/// `stft(self, n_fft, hop, win_length, window, center, pad_mode, normalized, onesided, complex)`.
Shape shortTimeFourier(const Call &call) {
  Shape shape = call[0].tensor().shape();
  Integer size = call[1].integer(), half = floorDivide(size, 2);
  Integer hop = call[2].isNone() ? floorDivide(size, 4) : call[2].integer();
  if (shape.empty() || !surelyAtMost(1, hop))
    throw Undecided{"the tensor is 0-d, or the hop length may be zero"};
  // A flag that is None follows from whether the signal or the window is complex.
  auto isReal = [](const Datum &x) {
    return x.isNone() || category(x.tensor().dtype()) != Category::Complex;
  };
  bool isOneSided = call[8].isNone() ? isReal(call[0]) && isReal(call[4]) : call[8].flag();
  bool isPairs = call[9].isNone() ? isReal(call[0]) && isReal(call[4]) : !call[9].flag();

  Integer length = call[5].flag() ? shape.back() + half * 2 : shape.back();
  shape.back() = isOneSided ? half + 1 : size;
  shape.push_back(floorDivide(length - size, hop) + 1);
  if (isPairs)
    shape.push_back(2);
  return shape;
}

/// The element for `axis` of a list that may hold one number for all axes.
Integer perAxis(const Datum &list, size_t axis) {
  Shape numbers = list.integers();
  if (numbers.size() != 1 && axis >= numbers.size())
    throw Undecided{"a list is too short for the dims"};
  return numbers[numbers.size() == 1 ? 0 : axis];
}

/// `conv(input, weight, bias, stride, padding, dilation, groups)`, or when transposed
/// `(input, weight, bias, stride, padding, output_padding, groups, dilation)`.
/// The library forgets inputs without a batch dim, and pads wrongly for "same".
Override::ShapeRule convolution(bool transposed) {
  return [=](const Call &call) {
    Shape shape = call[0].tensor().shape(), weight = call[1].tensor().shape();
    auto mismatch = [&] { return Raises{"the weight does not fit the input"}; };
    if (weight.size() < 3 || (shape.size() != weight.size() && shape.size() + 1 != weight.size()))
      throw mismatch();
    auto size = shape.end() - (weight.size() - 1);
    const Integer &groups = call[6].integer();
    if (equal(*size, transposed ? weight[0] : weight[1] * groups) == false)
      throw mismatch();
    *size = transposed ? weight[1] * groups : weight[0];
    if (call[4].ifText() && call[4].text() == "same")
      return shape;

    for (size_t axis = 0; ++size != shape.end(); ++axis) {
      Integer stride = perAxis(call[3], axis);
      Integer padding = call[4].ifText() ? 0 : perAxis(call[4], axis) * 2;
      Integer reach = perAxis(call[transposed ? 7 : 5], axis) * (weight[axis + 2] - 1) + 1;
      if (!surelyAtMost(1, stride))
        throw Undecided{"a stride may be zero"};
      if (!transposed && less(*size + padding, reach) == true)
        throw Raises{"the kernel is larger than the padded input"};
      *size = transposed ? (*size - 1) * stride - padding + reach + perAxis(call[5], axis)
                         : floorDivide(*size + padding - reach, stride) + 1;
    }
    return shape;
  };
}

/// `interpolate(input, size, scale_factor)`. The library knows only two spatial dims.
Shape interpolate(const Call &call) {
  Shape shape = call[0].tensor().shape();
  for (size_t dim = 2; dim < shape.size(); ++dim) {
    if (!call[1].isNone()) {
      shape[dim] = perAxis(call[1], dim - 2);
      continue;
    }
    const List &scales = call[2].list();
    if (scales.size() != shape.size() - 2)
      throw Undecided{"there is not one scale for each spatial dim"};
    constexpr DType real = DType::Float64;
    Number scaled =
        arith::multiply(cast(shape[dim], real), cast(scales[dim - 2].number(), real), real);
    shape[dim] = cast(scaled, DType::Int64).integer();
  }
  return shape;
}

/// `pool3d(input, kernel, stride, padding, ...)`. The library takes an absent stride for 1.
void strideByKernel(List &operands) {
  if (operands.size() > 2 && operands[2].list().empty())
    operands[2] = operands[1];
}

/// `repeat_interleave(self, repeats, dim)`. The library cannot count a dim from the end.
void normalizeRepeatedDim(List &operands) {
  if (operands.size() > 2 && !operands[2].isNone())
    operands[2] = Integer(normalizeDim(operands[2].constant(), operands[0].tensor().rank()));
}

/// `grid_sampler(input, grid)`. The library knows only two spatial dims.
Shape gridSampler(const Call &call) {
  const Shape &input = call[0].tensor().shape();
  Shape shape = call[1].tensor().shape();
  if (shape.size() < 3 || shape.size() != input.size())
    throw Raises{"the grid does not fit the input"};
  shape.pop_back();
  shape.insert(shape.begin() + 1, input[1]);
  shape[0] = input[0].isConstant() ? input[0] : shape[0];
  return shape;
}

/// The library refuses more than one batch dim.
Shape determinant(const Call &call) {
  const Shape &shape = call[0].tensor().shape();
  if (shape.size() < 2 || equal(shape.back(), shape.end()[-2]) == false)
    throw Raises{"the shape " + str(shape) + " is not one of square matrices"};
  return {shape.begin(), shape.end() - 2};
}

/// The same for `_linalg_det`, whose results differ in shape: it is left to its declared types.
void atMostOneBatchDim(List &operands) {
  if (!operands.empty() && operands[0].tensor().rank() > 3)
    throw Undecided{"there are several batch dims"};
}

DType realDType(const Datum &tensor) {
  if (category(tensor.tensor().dtype()) == Category::Complex)
    throw Undecided{"the dtype is complex"};
  return tensor.tensor().dtype();
}

DType dtypeOfRealInput(const Call &call) { return realDType(call[0]); }

DType dtypeOfTwo(const Call &call) { return promote(realDType(call[0]), realDType(call[1])); }

DType dtypeOfFloatPower(const Call &call) { return promote(dtypeOfTwo(call), DType::Float64); }

/// `bincount(self, weights)`.
DType dtypeOfCounts(const Call &call) {
  if (call[1].isNone())
    return DType::Int64;
  return realDType(call[1]) == DType::Float32 ? DType::Float32 : DType::Float64;
}

Shape shapeOfInput(const Call &call) { return call[0].tensor().shape(); }

} // namespace

const Override *findOverride(std::string_view op) {
  static const Override likeInput = {shapeOfInput, "aten.detach", 1};
  static const std::unordered_map<std::string_view, Override> overrides = {
      {"aten.__interpolate.size_list_scale_list", {interpolate}},
      {"aten._adaptive_avg_pool2d", {.like = "aten.adaptive_avg_pool2d"}},
      {"aten._adaptive_avg_pool3d", {.like = "aten.adaptive_avg_pool3d"}},
      {"aten._linalg_det", {.correctOperands = atMostOneBatchDim}},
      {"aten._unsafe_index_put.hacked_twin", likeInput},
      {"aten.as_strided_copy", {.like = "aten.as_strided"}},
      {"aten.as_strided_scatter", likeInput},
      {"aten.avg_pool3d", {.correctOperands = strideByKernel}},
      {"aten.bincount", {.dtype = dtypeOfCounts}},
      {"aten.conv1d", {convolution(false)}},
      {"aten.conv1d.padding", {convolution(false), "aten.detach", 1}},
      {"aten.conv2d", {convolution(false)}},
      {"aten.conv2d.padding", {convolution(false), "aten.detach", 1}},
      {"aten.conv3d", {convolution(false)}},
      {"aten.conv3d.padding", {convolution(false), "aten.detach", 1}},
      {"aten.conv_transpose1d", {convolution(true)}},
      {"aten.conv_transpose2d.input", {convolution(true)}},
      {"aten.conv_transpose3d.input", {convolution(true)}},
      {"aten.cosine_similarity", {cosineSimilarity}},
      {"aten.cross_entropy_loss", {.shape = crossEntropy, .dtype = dtypeOfTwo}},
      {"aten.diagonal_copy", {.like = "aten.diagonal"}},
      {"aten.diagonal_scatter", likeInput},
      {"aten.erfinv", {.like = "aten.erf"}},
      {"aten.fft_fft", {fourier(false)}},
      {"aten.fft_ifft", {fourier(false)}},
      {"aten.fft_rfft", {fourier(true)}},
      {"aten.float_power.Tensor_Tensor", {.shape = broadcastOfTwo, .dtype = dtypeOfFloatPower}},
      {"aten.grid_sampler", {gridSampler}},
      {"aten.linalg_det", {determinant}},
      {"aten.linalg_slogdet", {determinant}},
      {"aten.logaddexp", {broadcastOfTwo, "aten.div.Tensor"}},
      {"aten.logaddexp2", {broadcastOfTwo, "aten.div.Tensor"}},
      {"aten.masked_scatter", {broadcastOfTwo}},
      {"aten.max_pool3d", {.correctOperands = strideByKernel}},
      {"aten.max_pool3d_with_indices", {.correctOperands = strideByKernel}},
      {"aten.norm.ScalarOpt_dim", {.dtype = dtypeOfRealInput}},
      {"aten.polar", {broadcastOfTwo}},
      {"aten.repeat_interleave.self_int", {.correctOperands = normalizeRepeatedDim}},
      {"aten.scatter.reduce", likeInput},
      {"aten.stft.center", {shortTimeFourier}},
      {"aten.unfold_copy", {.like = "aten.unfold"}},
      {"aten.xlogy.Tensor", {.like = "aten.div.Tensor"}},
  };
  auto found = overrides.find(op);
  return found == overrides.end() ? nullptr : &found->second;
}

} // namespace tms
