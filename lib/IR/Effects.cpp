#include "torch-mlir-static/IR/Effects.h"

#include "torch-mlir-static/IR/Views.h"

#include <algorithm>
#include <unordered_set>

namespace tms {
namespace {

using Names = std::unordered_set<std::string_view>;

/// `add` for `aten.add.Tensor`; empty outside the op sets that follow ATen's naming.
std::string_view atenBase(std::string_view name) {
  if (!name.starts_with("aten.") && !name.starts_with("prims."))
    return {};
  name.remove_prefix(name.find('.') + 1);
  return name.substr(0, name.find('.'));
}

/// What an ATen op may change in its operands.
Mutation writes(std::string_view name) {
  static const Names reshaping = {"as_strided_", "resize_",   "resize_as_", "set_",
                                  "squeeze_",    "swapaxes_", "swapdims_",  "t_",
                                  "transpose_",  "unsqueeze_"};
  static const Names unmarked = {"Delete",  "_set_item",        "append",     "clear",
                                 "extend",  "insert",           "pop",        "remove",
                                 "reverse", "rrelu_with_noise", "setdefault", "update"};
  std::string_view base = atenBase(name);
  bool hasOut = name.ends_with(".out") || name.ends_with("_out");
  if (reshaping.contains(base) || unmarked.contains(base) || hasOut || name == "aten.sort.int")
    return Mutation::Anything;
  bool inPlace = base.ends_with("__")
                     ? base.starts_with("__i") && base != "__is__" && base != "__isnot__"
                     : base.ends_with('_');
  return inPlace ? Mutation::Contents : Mutation::Nothing;
}

bool copiesList(std::string_view name) {
  return name == "aten.add.t" || name == "aten.list.t" || name == "aten.mul.left_t" ||
         name == "aten.slice.t";
}

/// Whether an ATen op that writes nothing may give a result that shares memory with an operand.
bool mayAlias(std::string_view name) {
  static const Names bases = [] {
    Names found;
    for (const View &view : views())
      found.insert(atenBase(view.op));
    found.erase("");
    return found;
  }();
  return bases.contains(atenBase(name)) || copiesList(name);
}

/// Ops outside ATen that only read their operands.
const Names readers = {"copy.to_vtensor", "copy.to_tensor",    "prim.NumToTensor.Scalar",
                       "prim.abs.Scalar", "prim.device",       "prim.dtype",
                       "prim.layout",     "prim.max.int",      "prim.max.self_int",
                       "prim.min.int",    "prim.min.self_int", "prim.tolist"};

/// Ops outside ATen that hand their operands on.
const Names forwarders = {
    "derefine",        "prim.ListConstruct", "prim.ListUnpack",     "prim.TupleConstruct",
    "prim.TupleIndex", "prim.TupleUnpack",   "prim.unchecked_cast", "tensor_static_info_cast"};

/// Whether the results of an op that writes nothing may share memory with its operands.
bool mayShare(Op op) {
  std::string_view name = op.name();
  // An op that the dialect does not know may be a view that our list does not know.
  if (forwarders.contains(name) || op.fullName() == "torch.operator")
    return true;
  // A new list shares nothing but its elements.
  return mayAlias(name) && std::ranges::any_of(op.results(), [&](Value result) {
           Type type = result.type();
           bool isNewList = type.is(TypeKind::List) && copiesList(name);
           return !isImmutable(isNewList ? type.listElement() : type);
         });
}

} // namespace

bool isImmutable(Type type) {
  TypeKind kind = type.kind();
  if (kind != TypeKind::Other)
    return kind != TypeKind::MutableTensor && kind != TypeKind::List;
  std::vector<Type> parts = type.tupleElements();
  return !parts.empty() && std::ranges::all_of(parts, isImmutable);
}

bool onlyReads(Use use) { return hasNoEffect(use.user) && !mayShare(use.user); }

bool acceptsRefinedOperands(Op op) {
  static const Names others = {"torch.bind_symbolic_shape", "torch.operator",
                               "torch.prim.ListConstruct",  "torch.prim.NumToTensor.Scalar",
                               "torch.prim.abs.Scalar",     "torch.prim.device",
                               "torch.prim.dtype",          "torch.prim.layout",
                               "torch.prim.tolist",         "torch.tensor_static_info_cast"};
  std::string_view name = op.fullName();
  return name.starts_with("torch.aten.") || name.starts_with("torch.prims.") ||
         name.starts_with("torch.torchvision.") || name.starts_with("torch.onnx.") ||
         name.starts_with("torch.quantized") || others.contains(name);
}

bool hasNoEffect(Op op) {
  if (op.numResults() == 0 || op.numRegions() != 0)
    return false;
  std::string_view name = op.name();
  if (!atenBase(name).empty())
    return writes(name) == Mutation::Nothing && name.find("assert") == name.npos;
  return name.starts_with("constant.") || name.ends_with("tensor.literal") ||
         readers.contains(name) || forwarders.contains(name);
}

Mutation Mutations::of(Value value, int depth) {
  constexpr int maxAliasDepth = 256;
  if (isImmutable(value.type()))
    return Mutation::Nothing;
  if (depth > maxAliasDepth)
    return Mutation::Anything;
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Mutation worst = Mutation::Nothing;
  for (Use use : value.uses())
    worst = std::max(worst, through(use, depth + 1));
  return known[value] = worst;
}

Mutation Mutations::through(Use use, int depth) {
  Op user = use.user;
  std::string_view name = user.name();
  if (name == "func.return" || name == "prim.Print" || readers.contains(name))
    return Mutation::Nothing;
  if (name == "prim.If.yield")
    return of(user.parent().result(use.index), depth);
  if (name == "overwrite.tensor.contents")
    return Mutation::Contents;
  // A custom op takes a list of numbers by value.
  if (Type type = user.operand(use.index).type();
      user.fullName() == "torch.operator" && atenBase(name).empty() && type.is(TypeKind::List) &&
      isImmutable(type.listElement()))
    return Mutation::Nothing;
  if (atenBase(name).empty() && !forwarders.contains(name))
    return Mutation::Anything;

  Mutation worst = writes(name);
  if (worst == Mutation::Contents && use.index != 0)
    return Mutation::Nothing;
  if (worst != Mutation::Nothing || mayShare(user))
    for (Value result : user.results())
      worst = std::max(worst, of(result, depth));
  return worst;
}

} // namespace tms
