// torch-mlir's shape and dtype functions, which it ships as torch-dialect IR.
#pragma once

#include "torch-mlir-static/Eval/Rules.h"
#include "torch-mlir-static/IR/Core.h"

namespace tms {

/// The text of all functions. The build takes it from the torch-mlir wheel.
extern const std::string_view shapeLibraryText;

bool hasShapeFunction(std::string_view op);

/// The shape of each result of `op`: a list of sizes, or unknown. Throws `Raises` where the op
/// cannot take the operands. Thread-safe.
List libraryShapes(std::string_view op, std::span<const Datum> operands, size_t numResults);
/// The dtype code of each result, or unknown.
List libraryDTypes(std::string_view op, std::span<const Datum> operands, size_t numResults);

/// Runs a function of the library on partly known arguments. It tries each way that the unknown
/// conditions can go, and gives what holds on all that do not raise.
Datum interpret(Op function, const List &arguments);

/// Where we do not take the library's word for an op.
struct Override {
  using ShapeRule = std::function<Shape(const Call &)>;

  /// Gives the shape of each result in place of the library.
  ShapeRule shape = nullptr;
  /// Another op, whose functions serve for this one.
  std::string_view like = {};
  /// How many of the leading operands those functions take; 0 for all.
  size_t operands = 0;
  /// Says the operands in a way that the library's shape function gets right.
  void (*correctOperands)(List &) = nullptr;
  /// Gives the dtype of each result in place of the library.
  DType (*dtype)(const Call &) = nullptr;
};

const Override *findOverride(std::string_view op);

} // namespace tms
