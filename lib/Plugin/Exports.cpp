// The functions that Python calls through ctypes, which releases the GIL around each.
#include "torch-mlir-static/Transforms/Passes.h"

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

} // namespace

#pragma GCC visibility push(default)
extern "C" {

bool tmsResolve(MlirOperation root, int64_t maxElements) {
  return resolve(Op{root}, {maxElements});
}

void tmsAddResolvePass(MlirPassManager manager, bool onFunctions, int64_t maxElements) {
  MlirOpPassManager top = mlirPassManagerGetAsOpPassManager(manager);
  addResolvePass(onFunctions ? mlirOpPassManagerGetNestedUnder(top, ref("func.func")) : top,
                 maxElements);
}

void tmsHide(MlirOperation root, bool forLowering) {
  hideFromStock(Op{root}, forLowering ? StockRewrites::Lowering : StockRewrites::Canonicalization);
}

void tmsReveal(MlirOperation root) { reveal(Op{root}); }

void tmsTakeCensus(MlirOperation root, Census *census) { *census = takeCensus(Op{root}); }

bool tmsContains(MlirOperation root, const char *fullName) {
  bool found = false;
  Op{root}.walk(
      [&, wanted = std::string_view(fullName)](Op op) { found |= op.fullName() == wanted; });
  return found;
}

void tmsDescribe(MlirOperation root, bool withFacts, bool checkDeclared,
                 void (*receive)(const char *)) {
  receive(describeAsJson(Op{root}, {.checkDeclared = checkDeclared}, withFacts).c_str());
}
}
#pragma GCC visibility pop
