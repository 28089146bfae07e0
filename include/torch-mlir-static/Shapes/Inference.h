// What is known of each value of a program, found in program order.
#pragma once

#include "torch-mlir-static/IR/Effects.h"
#include "torch-mlir-static/IR/ValueMap.h"
#include "torch-mlir-static/Shapes/Results.h"

namespace tms {

class Inference {
public:
  using BlockVisitor = std::function<void(Block)>;

  /// Calls are followed into the functions of `root`, if it is a module.
  Inference(Op root, InferenceOptions options);

  /// What is known of `value`: at least its type.
  const Datum &of(Value value);
  /// Why `op` raises whenever it runs, or null.
  const std::string *raises(Op op) const;
  std::string whyNotConstant(Op op) { return results.whyNotConstant(op, operandsOf(op)); }

  /// Infers the results of `op`. Once the arguments of a block in it are settled, `visit` is given
  /// that block, and must infer its ops in order. It may rewrite them as it goes.
  void infer(Op op, const BlockVisitor &visit);
  /// Infers `op` and all that is in it.
  void infer(Op op);
  /// Says what is known of a value that a rewrite has made.
  void record(Value value, const Datum &datum);
  /// Drops all that refers to ops, so that they may be erased.
  void forget();

  /// The value that `condition` is sure to have.
  std::optional<bool> truth(Value condition) { return of(condition).number().truth(); }

private:
  List operandsOf(Op op);
  void recordAll(const std::vector<Value> &values, const List &data);
  /// Gives a fresh symbol to each unknown integer in `datum`.
  Datum named(const Datum &datum);
  Integer fresh(bool isSize) { return Integer(Symbol{nextSymbol++, isSize}); }

  // In ControlFlow.cpp.
  List inferIf(Op op, const BlockVisitor &visit);
  List inferLoop(Op op, const BlockVisitor &visit);
  List inferCall(Op op);
  std::optional<List> runLoop(Op op);
  /// Infers a block on trial, and gives the operands of its terminator. Absent past the budget.
  std::optional<List> tryBlock(Block block, const List &arguments);

  ResultInference results;
  Mutations mutations;
  ValueMap<Datum> facts;
  std::unordered_map<Op, std::string, HandleHash> raising;
  std::unordered_map<std::string_view, Op> functions;
  /// The functions that are being inferred, outermost first.
  std::vector<Op> callers;
  /// How many more ops may be inferred on trial: nested loops and calls multiply the work.
  int64_t trialBudget = 1'000'000;
  int trialDepth = 0;
  int32_t nextSymbol = 0;
};

} // namespace tms
