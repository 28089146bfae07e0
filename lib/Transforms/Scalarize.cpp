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
Rewrite arithmetic(std::string_view intOp, Form form) {
  return [=](Op op, Rewriter &rewriter) {
    if (!isZeroDimInt64(rewriter.fact(op.result())) || op.numOperands() != (form == Plain ? 2 : 3))
      return rewriter.fail("the result is not a 0-d int64 tensor");
    auto lhs = matchScalarInt(op.operand(form == Reversed), rewriter);
    auto rhs = matchScalarInt(op.operand(form != Reversed), rewriter);
    if (!lhs || !rhs)
      return rewriter.fail("an operand is not a 0-d int64 tensor that is made from an int");
    bool scales = form == Scaled || form == Reversed;
    if (scales && !op.operand(2).type().is(TypeKind::Int))
      return rewriter.fail("alpha is not an int");
    if (form == FloorMode && !rewriter.fact(op.operand(2)).sameAs(std::string_view("floor")))
      return rewriter.fail("the rounding mode is not floor");

    Value a = lhs->build(rewriter), b = rhs->build(rewriter);
    if (scales)
      b = rewriter.intOp("aten.mul.int", b, op.operand(2));
    return rewriter.replaceWithNew("prim.NumToTensor.Scalar", {rewriter.intOp(intOp, a, b)});
  };
}

/// neg(NumToTensor(a)) -> NumToTensor(neg.int(a))
Result negation(Op op, Rewriter &rewriter) {
  auto operand = matchScalarInt(op.operand(0), rewriter);
  if (!operand || !isZeroDimInt64(rewriter.fact(op.result())))
    return rewriter.fail("the operand is not a 0-d int64 tensor that is made from an int");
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
Result unwrapInt(Op op, Rewriter &rewriter) {
  TypeKind wanted = op.result().type().kind();
  if (op.numOperands() != 1 || !rewriter.fact(op.operand(0)).ifTensor() ||
      wanted == TypeKind::Other)
    return rewriter.fail("it does not turn a tensor into a number");
  Value scalar = scalarOf(op, rewriter);
  if (!scalar)
    return rewriter.fail("the element is not an int that is at hand");
  if (wanted == TypeKind::Float)
    return rewriter.replaceWithNew("aten.Float.Scalar", {scalar});
  if (wanted == TypeKind::Bool)
    return rewriter.replaceWithNew("aten.Bool.int", {scalar});
  return rewriter.replace(scalar);
}

/// The float that is the one element of an f64 tensor. Undecided unless it is in sight.
Value wrappedFloat(Value value, Rewriter &rewriter) {
  Op wrap = value.producer();
  if (!wrap.is("prim.NumToTensor.Scalar") && !wrap.is("aten.tensor.float") && !wrap.is("aten.full"))
    throw Undecided{"the tensor is not made from a number"};
  const Tensor &tensor = rewriter.fact(wrap.result()).tensor();
  Value scalar = wrap.operand(wrap.is("aten.full") ? 1 : 0);
  if (!wrap.result().type().is(TypeKind::ValueTensor) || tensor.knownDType != DType::Float64 ||
      tensor.countUpTo(1) != 1)
    throw Undecided{"the tensor is not one f64 that never changes"};
  if (!scalar.type().is(TypeKind::Float))
    throw Undecided{"the number is not a float"};
  return scalar;
}

/// Float.Tensor(NumToTensor(a)) -> a, for a float in an f64 tensor.
Result unwrapFloat(Op op, Rewriter &rewriter) {
  // Most of these ops fail here, which is quicker than an exception.
  const Tensor *tensor = op.numOperands() == 1 ? rewriter.fact(op.operand(0)).ifTensor() : nullptr;
  if (!tensor || tensor->knownDType != DType::Float64)
    return rewriter.fail("the operand is not an f64 tensor");
  Value scalar = wrappedFloat(op.operand(0), rewriter);
  if (!scalar.type().isSubtypeOf(op.result().type()))
    return rewriter.fail("the result is not a float");
  return rewriter.replace(scalar);
}

/// masked_fill.Tensor(x, mask, NumToTensor(a)) -> masked_fill.Scalar(x, mask, a)
Result unwrapFill(Op op, Rewriter &rewriter) {
  const Tensor *fill = op.numOperands() == 3 ? rewriter.fact(op.operand(2)).ifTensor() : nullptr;
  if (!fill || fill->isConstant() || !fill->knownShape || fill->rank() != 0)
    return rewriter.fail("the value is a constant, or not a 0-d tensor");
  auto integer = matchScalarInt(op.operand(2), rewriter);
  Value scalar = integer ? integer->build(rewriter) : wrappedFloat(op.operand(2), rewriter);
  return rewriter.replaceWithNew("aten.masked_fill.Scalar", {op.operand(0), op.operand(1), scalar});
}

} // namespace

Patterns scalarizePatterns() {
  const std::vector<std::string_view> exits = {
      "aten.Bool.Tensor", "aten.Float.Tensor",   "aten.FloatImplicit",       "aten.Int.Tensor",
      "aten.IntImplicit", "aten.ScalarImplicit", "aten._local_scalar_dense", "aten.item"};
  return {
      {"arithmetic", arithmetic("aten.add.int", Scaled), {"aten.add.Scalar", "aten.add.Tensor"}},
      {"arithmetic",
       arithmetic("aten.floordiv.int", FloorMode),
       {"aten.div.Scalar_mode", "aten.div.Tensor_mode"}},
      {"arithmetic",
       arithmetic("aten.floordiv.int", Plain),
       {"aten.floor_divide", "aten.floor_divide.Scalar"}},
      {"arithmetic", arithmetic("aten.mul.int", Plain), {"aten.mul.Scalar", "aten.mul.Tensor"}},
      {"arithmetic",
       arithmetic("aten.sub.int", Reversed),
       {"aten.rsub.Scalar", "aten.rsub.Tensor"}},
      {"arithmetic", arithmetic("aten.sub.int", Scaled), {"aten.sub.Scalar", "aten.sub.Tensor"}},
      {"negation", negation, {"aten.neg"}},
      {"unwrapFill", unwrapFill, {"aten.masked_fill.Tensor"}},
      {"unwrapInt", unwrapInt, exits},
      {"unwrapFloat", unwrapFloat, exits},
  };
}

} // namespace tms
