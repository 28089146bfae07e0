// Hides ops from torch-mlir's folds and patterns where those are wrong: see
// docs/contributing/torch-mlir-faults.md.
// A hidden op is a `torch.operator` that keeps the name, operands, attributes and location.
#include "torch-mlir-static/IR/Builder.h"
#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Shapes/Inference.h"
#include "torch-mlir-static/Transforms/Passes.h"

#include <algorithm>
#include <unordered_set>

namespace tms {
namespace {

using Names = std::unordered_set<std::string_view>;

constexpr std::string_view hiddenPrefix = "hidden.";

/// Scalar ops with a faulty fold or pattern. No pass of torch-mlir has to see them but a back end.
const Names faultyScalarOps = {
    "aten.Float.Tensor", "aten.FloatImplicit", "aten.Int.Scalar",     "aten.Int.Tensor",
    "aten.Int.float",    "aten.IntImplicit",   "aten.ScalarImplicit", "aten.__range_length",
    "aten.ceil.Scalar",  "aten.ceil.float",    "aten.div.float",      "aten.eq.float",
    "aten.floordiv.int", "aten.ge.float",      "aten.item",           "aten.remainder.int"};

/// Tensor ops with a faulty fold or pattern. We have folded those that are constant, but torch-mlir
/// may make more constants as it goes. Identities.cpp does for them what torch-mlir does right.
const Names faultyTensorOps = {"aten.add.Scalar",
                               "aten.add.Tensor",
                               "aten.any.dims",
                               "aten.div.Scalar_mode",
                               "aten.div.Tensor_mode",
                               "aten.eq.Scalar",
                               "aten.eq.Tensor",
                               "aten.full",
                               "aten.ge.Scalar",
                               "aten.gt.Scalar",
                               "aten.index_select",
                               "aten.le.Scalar",
                               "aten.lt.Scalar",
                               "aten.mul.Scalar",
                               "aten.mul.Tensor",
                               "aten.ne.Scalar",
                               "aten.ones",
                               "aten.remainder.Scalar",
                               "aten.rsub.Scalar",
                               "aten.select.int",
                               "aten.slice.Tensor",
                               "aten.sub.Scalar",
                               "aten.sub.Tensor",
                               "aten.tensor",
                               "aten.tensor.float",
                               "aten.tensor.int",
                               "aten.where.ScalarOther",
                               "aten.where.ScalarSelf",
                               "aten.where.self",
                               "aten.zeros",
                               "prim.NumToTensor.Scalar"};

std::optional<DType> dtypeOf(Value value) {
  Datum type = describe(value.type());
  return type.ifTensor() ? type.tensor().knownDType : std::nullopt;
}

/// Whether torch-mlir would read an operand as it was made, though it may have changed since.
bool readsStaleOperand(Op op, Mutations &mutations) {
  static const Names readShape = {"aten.dim", "aten.numel", "aten.size", "aten.size.int"};
  std::string_view name = op.name();
  return std::ranges::any_of(op.operands(), [&](Value operand) {
    if (operand.type().is(TypeKind::MutableTensor) && name == "aten.masked_fill.Tensor")
      return operand == op.operand(2) && mutations.of(operand) != Mutation::Nothing;
    bool isRead =
        operand.type().is(TypeKind::List)
            ? name.starts_with("aten.") || name.starts_with("prim.m") || name.starts_with("prims.")
            : readShape.contains(name);
    return isRead && mutations.of(operand) == Mutation::Anything;
  });
}

/// Whether torch-mlir may turn the exponent of `pow` into an int scalar.
bool isPlainPower(Op op) {
  if (!isFloat(dtypeOf(op.operand(0)).value_or(DType::Bool)))
    return false;
  auto base = TensorType::of(op.operand(0).type()), exponent = TensorType::of(op.operand(1).type());
  if (!exponent)
    return true;
  if (!base->sizes || !exponent->sizes || exponent->sizes->size() > base->sizes->size())
    return false;
  auto dtype = dtypeOf(op.operand(1));
  return dtype == DType::Int64 || dtype == dtypeOf(op.operand(0));
}

/// For ops whose patterns are worth keeping, the forms on which they go wrong.
bool hasFaultyForm(Op op, std::string_view name) {
  // As a scalar, the exponent may promote and broadcast otherwise, and `true` becomes -1.
  if (name == "aten.pow.Tensor_Scalar" || name == "aten.pow.Tensor_Tensor")
    return !isPlainPower(op);
  // torch-mlir crashes on a `dense_resource` value.
  if (name == "aten.masked_fill.Tensor") {
    Op literal = op.operand(2).producer("vtensor.literal");
    return literal && Literal::of(literal) && !Literal::of(literal)->isSplat();
  }
  // torch-mlir drops every operand if all are empty.
  if (name == "aten.cat") {
    Datum type = describe(op.result().type());
    return type.ifTensor() && type.tensor().countUpTo(0);
  }
  return false;
}

/// Containers.cpp has rewritten those of these that can be rewritten.
bool readsContainerInSight(Op op) {
  static const Names readers = {"aten.__getitem__.t", "aten.slice.t", "prim.ListUnpack",
                                "prim.TupleIndex"};
  return readers.contains(op.name()) && (op.operand(0).producer("prim.ListConstruct") ||
                                         op.operand(0).producer("prim.TupleConstruct"));
}

/// torch-mlir drops the rounding of a bool, which eager refuses.
bool roundsBool(Op op) {
  static const Names roundings = {"aten.ceil", "aten.floor", "aten.round", "aten.trunc"};
  return roundings.contains(op.name()) && dtypeOf(op.operand(0)) == DType::Bool;
}

/// torch-mlir's decompositions take a rank for granted, and crash or never end without one. The op
/// is in sight again once its operands have theirs.
bool cannotBeDecomposed(Op op) {
  auto sizesOf = [](Value value) { return TensorType::of(value.type())->sizes; };
  static const Names needDims = {"aten.nonzero", "aten.var_mean.correction", "aten.var_mean.dim",
                                 "prims.var"};
  if (needDims.contains(op.name()) && sizesOf(op.operand(0)) == Sizes{})
    return true;
  return (op.name().starts_with("aten.") || op.name().starts_with("prims.")) &&
         std::ranges::any_of(op.operands(), [&](Value operand) {
           return operand.type().is(TypeKind::ValueTensor) && !sizesOf(operand);
         });
}

/// An op that puts a constant into a tensor whose dtype cannot hold it. Eager raises, and
/// torch-mlir's decomposition would wrap the constant around.
bool overflowsItsDType(Op op, Inference &inference) try {
  static const std::unordered_map<std::string_view, std::vector<size_t>> valueOperands = {
      {"aten.full", {1}},
      {"aten.masked_fill.Scalar", {2}},
      {"aten.scalar_tensor", {0}},
      {"aten.where.Scalar", {1, 2}},
      {"aten.where.ScalarOther", {2}},
      {"aten.where.ScalarSelf", {1}}};
  auto found = valueOperands.find(op.name());
  // It matters only where the op could have been folded.
  if (found == valueOperands.end() || std::ranges::any_of(op.operands(), [&](Value operand) {
        const Tensor *tensor = inference.of(operand).ifTensor();
        return tensor && !tensor->elements.exist();
      }))
    return false;
  auto dtype = inference.of(op.result()).tensor().knownDType;
  for (size_t index : found->second)
    if (const Number *value = inference.of(op.operand(index)).ifNumber(); value && dtype)
      checkedCast(*value, *dtype);
  return false;
} catch (Undecided) {
  return true;
}

bool mustHide(Op op, NextPass next, Inference &inference, Mutations &mutations) {
  if (!op.fullName().starts_with("torch.") || op.fullName() == "torch.operator")
    return false;
  std::string_view name = op.name();
  // torch-mlir takes for granted that an op is valid.
  if (inference.raises(op) || overflowsItsDType(op, inference) || roundsBool(op) ||
      readsStaleOperand(op, mutations) || readsContainerInSight(op))
    return true;
  if (next == NextPass::Lowering) {
    // Tensor ops stay in sight, but see no constant. Ops on mutable tensors have to be converted.
    auto isMutable = [](Value value) { return value.type().is(TypeKind::MutableTensor); };
    return (name == "vtensor.literal" || name == "prim.NumToTensor.Scalar" ||
            faultyScalarOps.contains(name) || cannotBeDecomposed(op)) &&
           std::ranges::none_of(op.operands(), isMutable) &&
           std::ranges::none_of(op.results(), isMutable);
  }
  return faultyScalarOps.contains(name) || faultyTensorOps.contains(name) ||
         hasFaultyForm(op, name);
}

/// Replaces `op` by an op that differs in its name and attributes alone.
void rename(Op op, std::string_view fullName, const std::vector<MlirNamedAttribute> &attributes) {
  std::vector<Type> types;
  for (Value result : op.results())
    types.push_back(result.type());
  Op renamed = Builder(op).create(fullName, types, op.operands(), attributes);
  for (size_t index = 0; index < types.size(); ++index)
    op.result(index).replaceUsesWith(renamed.result(index));
  op.erase();
}

std::vector<Op> collect(Op root, const std::function<bool(Op)> &isWanted) {
  std::vector<Op> found;
  root.walk([&](Op op) {
    if (isWanted(op))
      found.push_back(op);
  });
  return found;
}

} // namespace

void hideOps(Op root, NextPass next) {
  Inference inference(root, {});
  inference.infer(root);
  Mutations mutations;
  auto isUnsafe = [&](Op op) { return mustHide(op, next, inference, mutations); };
  for (Op op : collect(root, isUnsafe)) {
    std::vector<MlirNamedAttribute> attributes = op.attributes();
    attributes.push_back(
        Builder(op).stringAttribute("name", std::string(hiddenPrefix).append(op.fullName())));
    rename(op, "torch.operator", attributes);
  }
}

void revealOps(Op root) {
  for (Op op : collect(root, [](Op op) { return op.name().starts_with(hiddenPrefix); })) {
    std::vector<MlirNamedAttribute> attributes = op.attributes();
    std::erase_if(attributes, [](auto &entry) { return nameOf(entry) == "name"; });
    rename(op, op.name().substr(hiddenPrefix.size()), attributes);
  }
}

} // namespace tms
