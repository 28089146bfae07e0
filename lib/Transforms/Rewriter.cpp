#include "torch-mlir-static/Transforms/Rewriter.h"

#include <algorithm>

namespace tms {

void SymbolSources::offer(Value value, const Datum &fact) {
  auto note = [&](const Integer &number, std::optional<int64_t> dim) {
    auto symbol = number.asSymbol();
    if (!symbol)
      return;
    auto [entry, isNew] = sources.try_emplace(*symbol, Source{value, dim});
    if (!isNew && !entry->second.value.block().contains(value.block().front()))
      entry->second = {value, dim};
  };
  if (value.type().is(TypeKind::Int))
    note(fact.integer(), std::nullopt);
  else if (value.type().is(TypeKind::ValueTensor) && fact.tensor().knownShape)
    for (int64_t dim = 0; dim < fact.tensor().rank(); ++dim)
      note(fact.tensor().shape()[dim], dim);
}

bool SymbolSources::canBuild(const Integer &number, Op op) const {
  auto isAvailable = [&](Symbol symbol) {
    auto found = sources.find(symbol);
    return found != sources.end() && found->second.value.block().contains(op);
  };
  return !number.isUnknown() && std::ranges::all_of(number.terms(), [&](const Integer::Term &term) {
    return std::ranges::all_of(term.factors, isAvailable);
  });
}

Value SymbolSources::build(const Integer &number, Builder &builder) const {
  auto extend = [&](Value &total, std::string_view name, Value next) {
    total = total ? builder.intOp(name, total, next) : next;
  };
  Value sum;
  for (const Integer::Term &term : number.terms()) {
    Value product;
    for (Symbol symbol : term.factors) {
      auto [value, dim] = sources.at(symbol);
      extend(product, "aten.mul.int",
             dim ? builder.intOp("aten.size.int", value, builder.integer(*dim)) : value);
    }
    if (term.coefficient != 1)
      extend(product, "aten.mul.int", builder.integer(term.coefficient));
    extend(sum, "aten.add.int", product);
  }
  if (number.value() != 0 || !sum)
    extend(sum, "aten.add.int", builder.integer(number.value()));
  return sum;
}

void replaceUses(Value old, Value with) {
  bool isMorePrecise = with.type().isSubtypeOf(old.type());
  Value castBack;
  for (auto [user, index] : old.uses()) {
    if (with.type() == old.type() || (isMorePrecise && acceptsRefinedOperands(user))) {
      user.setOperand(index, with);
      continue;
    }
    if (!castBack)
      castBack = Builder(with).cast(with, old.type());
    user.setOperand(index, castBack);
  }
}

Value withoutWidening(Value value) {
  for (;;) {
    Op cast = value.producer();
    bool isCast = cast.is("tensor_static_info_cast") || cast.is("derefine");
    if (!isCast || !cast.operand(0).type().isSubtypeOf(value.type()))
      return value;
    value = cast.operand(0);
  }
}

std::optional<int64_t> Rewriter::constantInt(Value value) {
  const Number *number = fact(value).ifNumber();
  if (!number || !number->isConstant() || number->isFloat())
    return std::nullopt;
  return number->integer().value();
}

Datum Rewriter::evaluate(int64_t maxElements, const Datum &first) try {
  List operands;
  for (Value operand : root.operands())
    operands.push_back(operands.empty() && !first.isUnknown() ? first : fact(operand));
  const Tensor *result = fact(root.result()).ifTensor();
  return (*findRule(root.name()))(
      {operands, result ? result->knownDType : std::nullopt, maxElements});
} catch (const Raises &) {
  throw Undecided{"it raises"};
}

Result Rewriter::replace(Value with) {
  // A cast that forgets something is dropped again where the user has no need of it.
  root.result().replaceUsesWith(cast(with, root.result().type()));
  return erase();
}

const Patterns &allPatterns() {
  static const Patterns all = [] {
    Patterns merged;
    for (auto [family, patterns] : {std::pair("control", &controlPatterns),
                                    {"identities", identityPatterns},
                                    {"scalarize", scalarizePatterns},
                                    {"containers", containerPatterns},
                                    {"avoidFolds", avoidFoldPatterns},
                                    {"decomposable", decomposablePatterns},
                                    {"listWrites", listWritePatterns}})
      for (Pattern &pattern : patterns()) {
        pattern.name = family + ("." + pattern.name);
        merged.push_back(std::move(pattern));
      }
    return merged;
  }();
  return all;
}

} // namespace tms
