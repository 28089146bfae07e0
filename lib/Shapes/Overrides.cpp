// Ops that the shape library lacks, and that have the shape and dtype of another op.
// Where the library is wrong or too weak, a rule in Eval/ goes first.
#include "torch-mlir-static/Shapes/Library.h"

#include <unordered_map>

namespace tms {

const Override *findOverride(std::string_view op) {
  constexpr Override likeInput = {"aten.detach", 1};
  static const std::unordered_map<std::string_view, Override> overrides = {
      {"aten._adaptive_avg_pool2d", {"aten.adaptive_avg_pool2d"}},
      {"aten._adaptive_avg_pool3d", {"aten.adaptive_avg_pool3d"}},
      {"aten._unsafe_index_put.hacked_twin", likeInput},
      {"aten.as_strided_copy", {"aten.as_strided"}},
      {"aten.as_strided_scatter", likeInput},
      {"aten.diagonal_copy", {"aten.diagonal"}},
      {"aten.diagonal_scatter", likeInput},
      {"aten.erfinv", {"aten.erf"}},
      {"aten.logsumexp", {"aten.amax"}},
      {"aten.scatter.reduce", likeInput},
      {"aten.unfold_copy", {"aten.unfold"}},
      {"aten.xlogy.Tensor", {"aten.div.Tensor"}},
  };
  auto found = overrides.find(op);
  return found == overrides.end() ? nullptr : &found->second;
}

} // namespace tms
