// Runs torch-mlir's passes so that a crash, a hang or Ctrl-C returns to the caller, as clang does
// for its own crashes. After a crash the caller may report it, and must compute nothing more.
#include "torch-mlir-static/CAPI/Mlir.h"

#include <csetjmp>
#include <csignal>
#include <ctime>
#include <iterator>
#include <link.h>
#include <memory>
#include <mutex>
#include <string>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

constexpr int crashSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
/// What the timer of a run sends to its thread.
constexpr int stopSignal = SIGVTALRM;

std::mutex mutex;
int guardedRuns = 0;
struct sigaction previous[std::size(crashSignals)], previousOnStop;
thread_local sigjmp_buf *landing = nullptr;

void restoreHandlers() {
  for (size_t index = 0; index < std::size(crashSignals); ++index)
    sigaction(crashSignals[index], &previous[index], nullptr);
}

struct Code {
  uintptr_t start = 0, size = 0;

  bool contains(uintptr_t address) const { return address - start < size; }
};

/// Where the instructions of torch-mlir's library lie.
const Code libraryCode = [] {
  Code found;
  auto search = [](dl_phdr_info *library, size_t, void *result) {
    for (int index = 0; index < library->dlpi_phnum; ++index) {
      const auto &segment = library->dlpi_phdr[index];
      Code code{library->dlpi_addr + segment.p_vaddr, segment.p_memsz};
      if (segment.p_type == PT_LOAD &&
          code.contains(reinterpret_cast<uintptr_t>(&mlirPassManagerRunOnOp)))
        *static_cast<Code *>(result) = code;
    }
    return 0;
  };
  dl_iterate_phdr(search, &found);
  return found;
}();

/// Leaves the pass, but only from the library's own code: `malloc`, for one, may hold a lock.
void onStop(int signal, siginfo_t *, void *context) {
  const mcontext_t &registers = static_cast<ucontext_t *>(context)->uc_mcontext;
#if defined(__aarch64__)
  uintptr_t instruction = registers.pc;
#else
  uintptr_t instruction = registers.gregs[REG_RIP];
#endif
  if (libraryCode.contains(instruction) && landing)
    siglongjmp(*landing, signal);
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
    if (guardedRuns++ > 0)
      return;
    for (size_t index = 0; index < std::size(crashSignals); ++index)
      sigaction(crashSignals[index], &action, &previous[index]);
    action.sa_sigaction = onStop;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(stopSignal, &action, &previousOnStop);
  }

  ~Handlers() {
    sigaltstack(&previousStack, nullptr);
    std::lock_guard lock(mutex);
    if (--guardedRuns > 0)
      return;
    restoreHandlers();
    sigaction(stopSignal, &previousOnStop, nullptr);
  }

private:
  static constexpr size_t stackSize = 1 << 16;
  std::unique_ptr<char[]> memory{new char[stackSize]};
  stack_t previousStack;
};

/// Sends `stopSignal` to this thread, again and again, once it has computed for `seconds`, or
/// after Ctrl-C if it is `interruptible`. Only one at a time may be that.
class Timer {
public:
  Timer(double seconds, bool interruptible) : interruptible(interruptible) {
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = stopSignal;
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
    exists = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
    if (!exists)
      return;
    auto whole = static_cast<time_t>(seconds);
    start(timer, {whole, static_cast<long>((seconds - static_cast<double>(whole)) * 1e9)});
    if (!interruptible)
      return;
    interrupted = false;
    interruptibleTimer = timer;
    struct sigaction action = {};
    action.sa_handler = [](int) {
      interrupted = true;
      start(interruptibleTimer, retry);
    };
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, &previousOnInterrupt);
  }

  /// Gives whether Ctrl-C was pressed.
  bool stop() {
    if (!exists)
      return false;
    if (interruptible)
      sigaction(SIGINT, &previousOnInterrupt, nullptr);
    timer_delete(timer);
    return interruptible && interrupted;
  }

private:
  static void start(timer_t timer, timespec delay) {
    itimerspec times = {.it_interval = retry, .it_value = delay};
    timer_settime(timer, 0, &times, nullptr);
  }

  static constexpr timespec retry = {0, 1'000'000};
  static inline volatile sig_atomic_t interrupted = false;
  static inline timer_t interruptibleTimer;
  bool interruptible, exists;
  timer_t timer;
  struct sigaction previousOnInterrupt;
};

int runCatchingSignals(MlirPassManager manager, MlirOperation op) {
  sigjmp_buf here;
  int status = sigsetjmp(here, 1);
  if (status == 0) {
    landing = &here;
    status = mlirPassManagerRunOnOp(manager, op).value ? 0 : -1;
  }
  landing = nullptr;
  return status;
}

int runWithin(MlirPassManager manager, MlirOperation op, double seconds, bool interruptible) {
  Handlers handlers;
  Timer timer(seconds, interruptible);
  int status = runCatchingSignals(manager, op);
  return timer.stop() ? SIGINT : status;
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

/// Gives 0 for success, -1 for failure, or the signal: SIGVTALRM once `seconds` of CPU time have
/// passed, unless they are 0. After a signal, the pass manager and the op are in no known state,
/// and must be leaked. With `passOn`, the context's own diagnostic
/// handlers are called too, and those written in Python need the caller to hold the GIL.
extern "C" __attribute__((visibility("default"))) int
tmsRunGuarded(MlirPassManager manager, MlirOperation op, decltype(Listener::onError) onError,
              bool passOn, double seconds, bool interruptible) {
  Listener listener{onError, passOn};
  MlirContext context = mlirOperationGetContext(op);
  uint64_t handler = mlirContextAttachDiagnosticHandler(context, report, &listener, nullptr);
  int status = runWithin(manager, op, seconds, interruptible);
  mlirContextDetachDiagnosticHandler(context, handler);
  return status;
}
