#include "torch-mlir-static/IR/Views.h"

namespace tms {
namespace {

using enum ViewKind;
constexpr bool takenForCopy = true;

/// An overload that is not listed counts as `Other` if another of that op is.
constexpr View table[] = {
    {"aten._unsafe_view", InOrder, takenForCopy},
    {"aten.alias", InOrder, takenForCopy},
    {"aten.atleast_1d", InOrder, takenForCopy},
    {"aten.atleast_2d", InOrder, takenForCopy},
    {"aten.detach", InOrder},
    {"aten.squeeze", InOrder},
    {"aten.squeeze.dim", InOrder},
    {"aten.unflatten.int", InOrder},
    {"aten.unsqueeze", InOrder},
    {"aten.view", InOrder},
    {"prims.squeeze", InOrder},
    {"prims.view_of", InOrder},
    {"tensor_static_info_cast", InOrder},
    {"aten.diagonal", Picked},
    {"aten.movedim.int", Picked},
    {"aten.narrow", Picked},
    {"aten.numpy_T", Picked},
    {"aten.permute", Picked},
    {"aten.select.int", Picked},
    {"aten.slice.Tensor", Picked},
    {"aten.t", Picked},
    {"aten.transpose.int", Picked},
    {"aten.broadcast_to", Expansion},
    {"aten.expand", Expansion},
    {"aten.expand_as", Expansion},
    {"aten._cast_Float", Cast, takenForCopy},
    {"aten._cast_Long", Cast, takenForCopy},
    {"aten.to.device", Cast},
    {"aten.to.dtype", Cast},
    {"aten.to.dtype_layout", Cast},
    {"aten.to.other", Cast, takenForCopy},
    {"aten.to.prim_Device", Cast, takenForCopy},
    {"aten.type_as", Cast, takenForCopy},
    {"aten.flatten.using_ints", Reshape},
    {"aten.reshape", Reshape},
    {"aten.reshape_as", Reshape, takenForCopy},
    {"aten.__getitem__.t", Other},
    {"aten._reshape_alias", Other},
    {"aten.as_strided", Other},
    {"aten.broadcast_tensors", Other},
    {"aten.chunk", Other},
    {"aten.contiguous", Other},
    {"aten.cpu", Other, takenForCopy},
    {"aten.cuda", Other, takenForCopy},
    {"aten.dropout", Other, takenForCopy},
    {"aten.einsum", Other, takenForCopy},
    {"aten.get.default_str", Other},
    {"aten.imag", Other},
    {"aten.keys.str", Other},
    {"aten.list.t", Other},
    {"aten.meshgrid", Other},
    {"aten.real", Other},
    {"aten.split.Tensor", Other},
    {"aten.split_with_sizes", Other},
    {"aten.tensor_split.sections", Other},
    {"aten.unbind.int", Other},
    {"aten.unfold", Other},
    {"aten.view_as_complex", Other},
    {"aten.view_as_real", Other},
    {"prims.collapse", Other},
    {"prims.split_dim", Other},
};

} // namespace

std::span<const View> views() { return table; }

} // namespace tms
