// Runs torch-mlir's passes so that a crash in one returns to the caller, as clang does for its own.
// A child process would be cleaner, but the weights would have to be copied back from it.
#include "torch-mlir-static/CAPI/Mlir.h"

#include <csetjmp>
#include <csignal>
#include <iterator>
#include <memory>
#include <mutex>
#include <string>

namespace {

constexpr int crashSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};

std::mutex mutex;
int guardedRuns = 0;
struct sigaction previous[std::size(crashSignals)];
thread_local sigjmp_buf *landing = nullptr;

void restoreHandlers() {
  for (size_t index = 0; index < std::size(crashSignals); ++index)
    sigaction(crashSignals[index], &previous[index], nullptr);
}

void onCrash(int signal) {
  if (landing)
    siglongjmp(*landing, signal);
  // The crash is another thread's, and goes where it would have gone.
  restoreHandlers();
  raise(signal);
}

/// While one exists, the handlers are ours, and this thread has a stack to take an overflow on.
class Handlers {
public:
  Handlers() {
    stack_t spare = {};
    spare.ss_sp = memory.get();
    spare.ss_size = stackSize;
    sigaltstack(&spare, &previousStack);

    std::lock_guard lock(mutex);
    struct sigaction action = {};
    action.sa_handler = onCrash;
    action.sa_flags = SA_ONSTACK;
    if (guardedRuns++ == 0)
      for (size_t index = 0; index < std::size(crashSignals); ++index)
        sigaction(crashSignals[index], &action, &previous[index]);
  }

  ~Handlers() {
    landing = nullptr;
    sigaltstack(&previousStack, nullptr);
    std::lock_guard lock(mutex);
    if (--guardedRuns == 0)
      restoreHandlers();
  }

private:
  static constexpr size_t stackSize = 1 << 16;
  std::unique_ptr<char[]> memory{new char[stackSize]};
  stack_t previousStack;
};

int runCatchingSignals(MlirPassManager manager, MlirOperation op) {
  Handlers handlers;
  sigjmp_buf here;
  if (int signal = sigsetjmp(here, 1))
    return signal;
  landing = &here;
  return mlirPassManagerRunOnOp(manager, op).value ? 0 : -1;
}

struct Listener {
  void (*onError)(const void *location, const char *message);
  bool passOn;
};

MlirLogicalResult report(MlirDiagnostic diagnostic, void *data) {
  auto &listener = *static_cast<Listener *>(data);
  if (mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError) {
    std::string message;
    auto append = [](MlirStringRef piece, void *text) {
      static_cast<std::string *>(text)->append(piece.data, piece.length);
    };
    mlirDiagnosticPrint(diagnostic, append, &message);
    listener.onError(mlirDiagnosticGetLocation(diagnostic).ptr, message.c_str());
  }
  return {!listener.passOn};
}

} // namespace

/// Gives 0 for success, -1 for failure, or the signal. After a signal, the pass manager and the
/// op are in no known state, and must be leaked. With `passOn`, the context's own diagnostic
/// handlers are called too, and those written in Python need the caller to hold the GIL.
extern "C" __attribute__((visibility("default"))) int
tmsRunGuarded(MlirPassManager manager, MlirOperation op, decltype(Listener::onError) onError,
              bool passOn) {
  Listener listener{onError, passOn};
  MlirContext context = mlirOperationGetContext(op);
  uint64_t handler = mlirContextAttachDiagnosticHandler(context, report, &listener, nullptr);
  int status = runCatchingSignals(manager, op);
  mlirContextDetachDiagnosticHandler(context, handler);
  return status;
}
