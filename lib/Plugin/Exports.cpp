// The functions that Python calls through ctypes, which releases the GIL around each.
#include "torch-mlir-static/IR/Interrupt.h"
#include "torch-mlir-static/Transforms/Passes.h"

#include <algorithm>

using namespace tms;

namespace {

void addResolvePass(MlirOpPassManager manager, int64_t maxElements) {
  alignas(8) static const char identity = 0;
  // The option travels in the pointer, so each thread's copy of the pass needs no storage.
  MlirExternalPassCallbacks callbacks = {
      .construct = [](void *) {},
      .destruct = [](void *) {},
      .initialize = nullptr,
      .clone = [](void *option) { return option; },
      .run = [](MlirOperation op, MlirExternalPass,
                void *option) { resolve(Op{op}, {reinterpret_cast<intptr_t>(option)}); },
  };
  MlirPass pass =
      mlirCreateExternalPass(mlirTypeIDCreate(&identity), ref("TorchStaticResolve"),
                             ref("torch-static-resolve"), ref("Fold values and refine types"),
                             ref(""), 0, nullptr, callbacks, reinterpret_cast<void *>(maxElements));
  mlirOpPassManagerAddOwnedPass(manager, pass);
}

/// `failure` is null if the rewrite applied. The op may be gone by the time that the pass ends.
using Listener = void (*)(const char *rewrite, const void *op, const char *opName,
                          const void *location, const char *failure);

/// `disabled` ends with a null. `listener` may be null.
Switches switchesOf(const char *const *disabled, Listener listener) {
  Switches switches;
  for (; *disabled; ++disabled)
    switches.disabled.insert(*disabled);
  if (listener)
    switches.listener = [=](const std::string &name, Op op, const char *failure) {
      listener(name.c_str(), op.raw.ptr, std::string(op.name()).c_str(),
               mlirOperationGetLocation(op.raw).ptr, failure);
    };
  return switches;
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

void tmsWatchForInterrupt() { watchForInterrupt(); }

bool tmsEndInterruptWatch() { return endInterruptWatch(); }

bool tmsResolve(MlirOperation root, int64_t maxElements, const char *const *disabled,
                Listener listener) {
  return resolve(Op{root},
                 {.maxElements = maxElements, .switches = switchesOf(disabled, listener)});
}

void tmsAddResolvePass(MlirPassManager manager, bool onFunctions, int64_t maxElements) {
  MlirOpPassManager top = mlirPassManagerGetAsOpPassManager(manager);
  addResolvePass(onFunctions ? mlirOpPassManagerGetNestedUnder(top, ref("func.func")) : top,
                 maxElements);
}

void tmsHide(MlirOperation root, bool forLowering) {
  hideOps(Op{root}, forLowering ? NextPass::Lowering : NextPass::Canonicalization);
}

void tmsReveal(MlirOperation root) { revealOps(Op{root}); }

const void *tmsRawElements(MlirAttribute dense) { return mlirDenseElementsAttrGetRawData(dense); }

void tmsTakeCensus(MlirOperation root, Census *census) { *census = takeCensus(Op{root}); }

/// `fullNames` ends with a null.
void tmsFind(MlirOperation root, const char *const *fullNames, void (*receive)(void *op)) {
  std::vector<const void *> wanted;
  for (; *fullNames; ++fullNames)
    wanted.push_back(mlirIdentifierGet(Op{root}.context(), ref(*fullNames)).ptr);
  Op{root}.walk([&](Op op) {
    if (std::ranges::count(wanted, mlirOperationGetName(op.raw).ptr))
      receive(op.raw.ptr);
  });
}

void tmsDescribe(MlirOperation root, bool withFacts, bool checkDeclared,
                 const char *const *disabled, void (*receive)(const char *)) try {
  InferenceOptions options{.checkDeclared = checkDeclared,
                           .switches = switchesOf(disabled, nullptr)};
  receive(describeAsJson(Op{root}, options, withFacts).c_str());
} catch (Interrupted) {
}

void tmsDescribeTables(void (*receive)(const char *)) { receive(tablesAsJson().c_str()); }
}
#pragma GCC visibility pop
