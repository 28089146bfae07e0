// Arithmetic on 0-d int64 tensors becomes arithmetic on ints, whether or not they are constant.
#include "torch-mlir-static/Transforms/Rewriter.h"

namespace tms {
namespace {

bool isZeroDimInt64(const Datum &fact) {
  const Tensor *tensor = fact.ifTensor();
  return tensor && tensor->knownDType == DType::Int64 && tensor->knownShape && tensor->rank() == 0;
}

/// An operand that can be had as a `!torch.int`: the value, or else the constant.
struct ScalarInt {
  Value value;
  int64_t constant = 0;

  Value build(Builder &builder) const { return value ? value : builder.integer(constant); }
};

/// Matches an int, and a 0-d int64 tensor that is made from one or is constant.
std::optional<ScalarInt> matchScalarInt(Value value, Rewriter &rewriter) {
  if (value.type().is(TypeKind::Int))
    return ScalarInt{value};
  const Datum &fact = rewriter.fact(value);
  // A tensor that may be written to has no elements in its fact.
  if (!isZeroDimInt64(fact) || !fact.tensor().elements.exist())
    return std::nullopt;
  if (fact.tensor().isConstant())
    return ScalarInt{{}, fact.tensor().elements[0].integer().value()};
  Op producer = value.producer();
  if ((producer.is("prim.NumToTensor.Scalar") || producer.is("aten.tensor.int") ||
       producer.is("aten.scalar_tensor")) &&
      producer.operand(0).type().is(TypeKind::Int))
    return ScalarInt{producer.operand(0)};
  return std::nullopt;
}

enum Form {
  Plain,
  /// The third operand, alpha, scales the second.
  Scaled,
  /// As `Scaled`, with the first two operands swapped.
  Reversed,
  /// The third operand is a rounding mode, which must be "floor".
  FloorMode,
};

/// add.Tensor(NumToTensor(a), NumToTensor(b), alpha)
///   -> NumToTensor(add.int(a, mul.int(b, alpha)))
Pattern scalarize(std::string_view intOp, Form form) {
  return [=](Op op, Rewriter &rewriter) {
    if (!isZeroDimInt64(rewriter.fact(op.result())) || op.numOperands() != (form == Plain ? 2 : 3))
      return false;
    auto lhs = matchScalarInt(op.operand(form == Reversed), rewriter);
    auto rhs = matchScalarInt(op.operand(form != Reversed), rewriter);
    if (!lhs || !rhs)
      return false;
    bool scales = form == Scaled || form == Reversed;
    if (scales && !op.operand(2).type().is(TypeKind::Int))
      return false;
    if (form == FloorMode && !rewriter.fact(op.operand(2)).sameAs(std::string_view("floor")))
      return false;

    Value a = lhs->build(rewriter), b = rhs->build(rewriter);
    if (scales)
      b = rewriter.intOp("aten.mul.int", b, op.operand(2));
    return rewriter.replaceWithNew("prim.NumToTensor.Scalar", {rewriter.intOp(intOp, a, b)});
  };
}

/// neg(NumToTensor(a)) -> NumToTensor(neg.int(a))
bool scalarizeNegation(Op op, Rewriter &rewriter) {
  auto operand = matchScalarInt(op.operand(0), rewriter);
  if (!operand || !isZeroDimInt64(rewriter.fact(op.result())))
    return false;
  Value negated = rewriter.op("aten.neg.int", rewriter.intType(), {operand->build(rewriter)});
  return rewriter.replaceWithNew("prim.NumToTensor.Scalar", {negated});
}

/// The one element of a tensor as a scalar that exists, or that can be computed from some.
Value scalarOf(Op op, Rewriter &rewriter) {
  Value tensor = op.operand(0);
  if (auto scalar = matchScalarInt(tensor, rewriter))
    return scalar->build(rewriter);
  const Tensor &fact = rewriter.fact(tensor).tensor();
  if (fact.countUpTo(1) != 1 || fact.knownDType != DType::Int64 ||
      !rewriter.symbols.canBuild(fact.elements[0].integer(), op))
    return {};
  return rewriter.symbols.build(fact.elements[0].integer(), rewriter);
}

/// Int.Tensor(NumToTensor(a)) -> a
/// item(select(_shape_as_tensor(x), 0, 1)) -> size.int(x, 1)
bool unwrapInt(Op op, Rewriter &rewriter) {
  TypeKind wanted = op.result().type().kind();
  if (op.numOperands() != 1 || !rewriter.fact(op.operand(0)).ifTensor() ||
      wanted == TypeKind::Other)
    return false;
  Value scalar = scalarOf(op, rewriter);
  if (!scalar)
    return false;
  if (wanted == TypeKind::Float)
    return rewriter.replaceWithNew("aten.Float.Scalar", {scalar});
  if (wanted == TypeKind::Bool)
    return rewriter.replaceWithNew("aten.Bool.int", {scalar});
  return rewriter.replace(scalar);
}

/// Float.Tensor(NumToTensor(a)) -> a, for a float in an f64 tensor.
bool unwrapFloat(Op op, Rewriter &rewriter) {
  Op wrap = op.numOperands() == 1 ? op.operand(0).producer("prim.NumToTensor.Scalar") : Op{};
  if (!wrap || !wrap.result().type().is(TypeKind::ValueTensor) ||
      rewriter.fact(wrap.result()).tensor().knownDType != DType::Float64 ||
      !wrap.operand(0).type().is(TypeKind::Float) ||
      !wrap.operand(0).type().isSubtypeOf(op.result().type()))
    return false;
  return rewriter.replace(wrap.operand(0));
}

} // namespace

PatternTable scalarizePatterns() {
  PatternTable table = {
      {"aten.add.Scalar", scalarize("aten.add.int", Scaled)},
      {"aten.add.Tensor", scalarize("aten.add.int", Scaled)},
      {"aten.div.Scalar_mode", scalarize("aten.floordiv.int", FloorMode)},
      {"aten.div.Tensor_mode", scalarize("aten.floordiv.int", FloorMode)},
      {"aten.floor_divide", scalarize("aten.floordiv.int", Plain)},
      {"aten.floor_divide.Scalar", scalarize("aten.floordiv.int", Plain)},
      {"aten.mul.Scalar", scalarize("aten.mul.int", Plain)},
      {"aten.mul.Tensor", scalarize("aten.mul.int", Plain)},
      {"aten.neg", scalarizeNegation},
      {"aten.rsub.Scalar", scalarize("aten.sub.int", Reversed)},
      {"aten.rsub.Tensor", scalarize("aten.sub.int", Reversed)},
      {"aten.sub.Scalar", scalarize("aten.sub.int", Scaled)},
      {"aten.sub.Tensor", scalarize("aten.sub.int", Scaled)},
  };
  for (const char *exit :
       {"aten.Bool.Tensor", "aten.Float.Tensor", "aten.FloatImplicit", "aten.Int.Tensor",
        "aten.IntImplicit", "aten.ScalarImplicit", "aten._local_scalar_dense", "aten.item"})
    table.insert({{exit, unwrapInt}, {exit, unwrapFloat}});
  return table;
}

} // namespace tms
