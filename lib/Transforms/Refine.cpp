#include "torch-mlir-static/Transforms/Refine.h"

#include "torch-mlir-static/Shapes/Bridge.h"
#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>

namespace tms {
namespace {

bool isWrittenAsConstant(Value value) {
  Op producer = withoutWidening(value).producer();
  // The elements of a list that is constant are folded when it is their turn.
  return isConstantOp(producer) ? !producer.is("constant.number")
                                : producer.is("prim.ListConstruct");
}

/// %n = aten.add.int %int2, %int3;  use(%n)  ->  use(%int5)
bool materialize(Value value, Inference &inference) {
  if (isWrittenAsConstant(value) || !isConstant(inference.of(value), value.type()))
    return false;
  Datum fact = inference.of(value);
  Builder builder(value);
  Value constant = buildConstant(builder, fact, value.type());
  std::vector<Use> uses = value.uses();
  replaceUses(value, constant);
  if (Op list = constant.producer("prim.ListConstruct"))
    for (Value element : list.operands())
      inference.infer(element.producer());
  inference.record(constant, fact);
  for (auto [user, index] : uses)
    inference.record(user.operand(index), fact);
  return true;
}

/// The type that says all that is known of `value`.
Type preciseType(Value value, Inference &inference) {
  Type old = value.type();
  if (!old.is(TypeKind::ValueTensor))
    return old;
  auto type = TensorType::of(old);
  return type->isStatic() && type->element ? old : typeOf(inference.of(value).tensor(), old);
}

/// Sets the type of `value`, and casts it back for the users that need the old one.
bool retype(Value value, Type type, Inference &inference) {
  Type old = value.type();
  if (type == old)
    return false;
  value.setType(type);
  Value castBack;
  for (auto [user, index] : value.uses()) {
    if (acceptsRefinedOperands(user))
      continue;
    if (!castBack) {
      castBack = Builder(value).cast(value, old);
      inference.record(castBack, inference.of(value));
    }
    user.setOperand(index, castBack);
  }
  return true;
}

/// Makes an operand of a branch's or a loop's op have exactly `type`.
void passAs(Op op, size_t index, Type type, Inference &inference) {
  Value given = op.operand(index), passed = Builder(op).cast(withoutWidening(given), type);
  if (passed != withoutWidening(given))
    inference.record(passed, inference.of(given));
  op.setOperand(index, passed);
}

/// Both branches yield the type that holds for both.
bool refineIf(Op op, Inference &inference) {
  bool changed = false;
  for (size_t index = 0; index < op.numResults(); ++index) {
    Type type = preciseType(op.result(index), inference);
    if (!retype(op.result(index), type, inference))
      continue;
    for (Block branch : op.blocks())
      passAs(branch.terminator(), index, type, inference);
    changed = true;
  }
  return changed;
}

/// A carried value has the type that holds on every trip. The result may be known better.
bool refineLoop(Op op, Inference &inference) {
  bool changed = false;
  std::vector<Value> arguments = op.body().arguments();
  for (size_t index = 0; index < op.numResults(); ++index) {
    Type type = preciseType(arguments[index + 1], inference);
    if (!retype(arguments[index + 1], type, inference))
      continue;
    passAs(op, index + 2, type, inference);
    passAs(op.body().terminator(), index + 1, type, inference);
    retype(op.result(index), type, inference);
    changed = true;
  }
  return changed;
}

/// For an op whose result type is fixed, as a call's is: its users get a cast to the precise type.
bool castResults(Op op, Inference &inference) {
  bool changed = false;
  for (Value result : op.results()) {
    Type type = preciseType(result, inference);
    Value precise;
    for (auto [user, index] : type == result.type() ? std::vector<Use>() : result.uses()) {
      if (user.is("tensor_static_info_cast") && user.result().type() == type)
        continue;
      if (!acceptsRefinedOperands(user) && !user.is("func.return"))
        continue;
      if (!precise) {
        precise = Builder(result).cast(result, type);
        inference.record(precise, inference.of(result));
      }
      // The cast back lets a later refinement of the signature see the precise type.
      user.setOperand(index, user.is("func.return") ? Builder(user).cast(precise, result.type())
                                                    : precise);
      changed = true;
    }
  }
  return changed;
}

/// A list of static tensors has no use for a `?` in its element type.
bool refineTensorList(Op op, Inference &inference) {
  Value list = op.result();
  auto element = TensorType::of(list.type().listElement());
  if (!element || element->isStatic() || !element->sizes || !inference.of(list).ifList() ||
      !list.type().listElement().is(TypeKind::ValueTensor) ||
      std::ranges::any_of(op.operands(), isDynamicTensor, &Value::type) ||
      !std::ranges::all_of(list.uses(), [](Use use) {
        return use.user.is("aten.cat") || use.user.is("aten.stack");
      }))
    return false;
  list.setType(Type::parse(op.context(), "!torch.list<vtensor>"));
  return true;
}

} // namespace

bool foldOperands(Op op, Inference &inference) {
  bool changed = false, acceptsRefined = acceptsRefinedOperands(op);
  for (size_t index = 0, count = op.numOperands(); index < count; ++index) {
    changed |= materialize(op.operand(index), inference);
    Value operand = op.operand(index), source = withoutWidening(operand);
    if (source != operand && acceptsRefined) {
      op.setOperand(index, source);
      changed = true;
    }
  }
  return changed;
}

bool refineTypes(Op op, Inference &inference) {
  std::string_view name = op.fullName();
  if (name == "torch.prim.If")
    return refineIf(op, inference);
  if (name == "torch.prim.Loop")
    return refineLoop(op, inference) | castResults(op, inference);
  if (name == "torch.prim.ListConstruct")
    return refineTensorList(op, inference);
  if (name == "torch.derefine" || name == "torch.prim.Uninitialized" ||
      (op.numResults() == 1 && withoutWidening(op.result()) != op.result()))
    return false;
  if (!acceptsRefinedOperands(op) || name == "torch.aten.__getitem__.t")
    return castResults(op, inference);
  bool changed = false;
  for (Value result : op.results())
    changed |= retype(result, preciseType(result, inference), inference);
  return changed;
}

} // namespace tms
