#include "torch-mlir-static/Eval/Rules.h"

namespace tms {

const Datum &Call::operator[](size_t index) const {
  static const Datum none = Datum::None{};
  return index < operands.size() ? operands[index] : none;
}

std::optional<DType> Call::dtype(size_t index, std::optional<DType> otherwise) const {
  if ((*this)[index].isNone())
    return otherwise;
  const Number *code = (*this)[index].ifNumber();
  return code && code->isConstant() ? dtypeWithCode(code->integer().value()) : std::nullopt;
}

int64_t Call::dim(size_t index, const Tensor &tensor) const {
  return normalizeDim((*this)[index].constant(), tensor.rank());
}

void Call::allowOnnxForm(const char *form) const {
  if (!declaredDType)
    throw Raises{form};
}

Tensor Call::generate(Tensor result, const std::function<Number(const Index &)> &element) const {
  result.elements = {};
  if (auto count = result.countUpTo(maxElements); count && result.knownDType) {
    std::vector<Number> numbers;
    numbers.reserve(*count);
    forEachIndex(result.sizes(), [&](const Index &index) { numbers.push_back(element(index)); });
    result.elements = Elements(std::move(numbers));
  }
  return result;
}

Tensor Call::rearrange(const Tensor &source, Shape shape,
                       const std::function<void(Index &)> &locate) const {
  Tensor result{std::move(shape), source.knownDType, source.elements};
  if (!source.elements.exist() || source.elements.isSplat())
    return result;
  Index position;
  return generate(std::move(result), [&](const Index &index) {
    position = index;
    locate(position);
    return elementAt(source, position);
  });
}

Tensor convert(const Tensor &tensor, std::optional<DType> dtype) {
  if (dtype && dtype == tensor.knownDType)
    return tensor;
  Tensor result{tensor.knownShape, dtype};
  if (dtype && tensor.elements.exist()) {
    std::vector<Number> numbers;
    for (const Number &number : tensor.elements.stored())
      numbers.push_back(cast(number, *dtype));
    result.elements = Elements(std::move(numbers));
  }
  return result;
}

const RuleTable &allRules() {
  static const RuleTable all = [] {
    RuleTable merged;
    for (auto family : {scalarRules, listRules, queryRules, creationRules, elementwiseRules,
                        reshapeRules, sliceRules, indexingRules, reductionRules})
      merged.merge(family());
    return merged;
  }();
  return all;
}

const Rule *findRule(std::string_view name) {
  auto found = allRules().find(name);
  return found == allRules().end() ? nullptr : &found->second;
}

} // namespace tms
