// Small value types over MLIR's handles. A default-constructed one is null.
#pragma once

#include "torch-mlir-static/CAPI/Mlir.h"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tms {

inline MlirStringRef ref(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view view(MlirStringRef text) { return {text.data, text.length}; }
inline std::string_view nameOf(MlirNamedAttribute named) {
  return view(mlirIdentifierStr(named.name));
}

template <class Raw>
struct Handle {
  Raw raw{};

  explicit operator bool() const { return raw.ptr != nullptr; }
  bool operator==(const Handle &other) const { return raw.ptr == other.raw.ptr; }
};

/// Lets a handle be the key of an unordered container.
struct HandleHash {
  template <class Raw>
  size_t operator()(const Handle<Raw> &handle) const noexcept {
    return reinterpret_cast<uintptr_t>(handle.raw.ptr) >> 3;
  }
};

struct Op;
struct Block;

enum class TypeKind {
  None,
  Bool,
  Int,
  Float,
  Number,
  String,
  Device,
  List,
  ValueTensor,
  MutableTensor,
  Other,
};

struct Type : Handle<MlirType> {
  static Type parse(MlirContext context, std::string_view text);

  TypeKind kind() const;
  bool is(TypeKind wanted) const { return kind() == wanted; }
  bool isSubtypeOf(Type other) const { return torchMlirTypeIsValidSubtype(raw, other.raw); }
  Type listElement() const { return {torchMlirTorchListTypeGetContainedType(raw)}; }
  /// Empty for anything but a tuple.
  std::vector<Type> tupleElements() const;
  MlirContext context() const { return mlirTypeGetContext(raw); }
  std::string str() const;
};

struct Attribute : Handle<MlirAttribute> {
  using Scalar = std::variant<std::monostate, bool, int64_t, double, std::string_view>;

  Scalar scalar() const;
  /// The text of a string or of a symbol reference, and empty for anything else.
  std::string_view text() const;
};

struct Use;

struct Value : Handle<MlirValue> {
  Type type() const { return {mlirValueGetType(raw)}; }
  /// Null for a block argument.
  Op producer() const;
  /// The producer if it has this name, else null.
  Op producer(std::string_view name) const;
  Block block() const;
  std::vector<Use> uses() const;
  bool isUsed() const { return mlirValueGetFirstUse(raw).ptr != nullptr; }

  void setType(Type type) const { mlirValueSetType(raw, type.raw); }
  void replaceUsesWith(Value other) const { mlirValueReplaceAllUsesOfWith(raw, other.raw); }
};

struct Op : Handle<MlirOperation> {
  /// The name without `torch.`, as in `aten.ones`. A `torch.operator` has the name it stands for.
  std::string_view name() const;
  /// MLIR's own name, as in `torch.aten.ones` or `torch.operator`.
  std::string_view fullName() const { return view(mlirIdentifierStr(mlirOperationGetName(raw))); }
  bool is(std::string_view wanted) const { return raw.ptr && name() == wanted; }

  size_t numOperands() const { return mlirOperationGetNumOperands(raw); }
  Value operand(size_t index) const { return {mlirOperationGetOperand(raw, index)}; }
  std::vector<Value> operands() const;
  size_t numResults() const { return mlirOperationGetNumResults(raw); }
  Value result(size_t index = 0) const { return {mlirOperationGetResult(raw, index)}; }
  std::vector<Value> results() const;
  Attribute attribute(std::string_view name) const;
  std::vector<MlirNamedAttribute> attributes() const;

  size_t numRegions() const { return mlirOperationGetNumRegions(raw); }
  /// The first block of a region.
  Block body(size_t region = 0) const;
  /// The blocks of all regions.
  std::vector<Block> blocks() const;
  Block block() const;
  Op parent() const { return {mlirOperationGetParentOperation(raw)}; }
  Op next() const { return {mlirOperationGetNextInBlock(raw)}; }
  /// For two ops of one block.
  bool isBefore(Op other) const { return mlirOperationIsBeforeInBlock(raw, other.raw); }
  MlirContext context() const { return mlirOperationGetContext(raw); }

  /// Visits this op and all ops in it, parents first.
  void walk(const std::function<void(Op)> &visit) const;
  std::string str() const;

  void setOperand(size_t index, Value to) const { mlirOperationSetOperand(raw, index, to.raw); }
  void moveBefore(Op other) const { mlirOperationMoveBefore(raw, other.raw); }
  Op clone() const { return {mlirOperationClone(raw)}; }
  void erase() const { mlirOperationDestroy(raw); }
};

struct Use {
  Op user;
  size_t index;
};

struct Block : Handle<MlirBlock> {
  std::vector<Value> arguments() const;
  std::vector<Op> ops() const;
  Op front() const { return {mlirBlockGetFirstOperation(raw)}; }
  Op terminator() const { return {mlirBlockGetTerminator(raw)}; }
  Op parent() const { return {mlirBlockGetParentOperation(raw)}; }
  bool contains(Op op) const;
};

/// Parses a module of `torch` and `func` ops into a context that lives as long as the process.
/// Not thread-safe.
Op parsePermanentModule(std::string_view text);

} // namespace tms
