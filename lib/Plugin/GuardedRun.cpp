// Runs torch-mlir's passes and its parser so that a crash, a hang or Ctrl-C returns to the caller,
// as clang does for its own crashes. After a crash the caller must compute nothing more.
#include "torch-mlir-static/CAPI/Mlir.h"
#include "torch-mlir-static/IR/Interrupt.h"

#include <csetjmp>
#include <csignal>
#include <ctime>
#include <functional>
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
constexpr int tickSignal = SIGVTALRM;

std::mutex mutex;
int guardedRuns = 0;
struct sigaction previous[std::size(crashSignals)], previousOnTick;
thread_local sigjmp_buf *landing = nullptr;
/// In the thread's CPU time. 0 stands for none.
thread_local double deadline = 0;

double threadSeconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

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

/// Leaves the run, but only from the library's own code: `malloc`, for one, may hold a lock.
void onTick(int signal, siginfo_t *, void *context) {
  const mcontext_t &registers = static_cast<ucontext_t *>(context)->uc_mcontext;
#if defined(__aarch64__)
  uintptr_t instruction = registers.pc;
#else
  uintptr_t instruction = registers.gregs[REG_RIP];
#endif
  if (!libraryCode.contains(instruction) || !landing)
    return;
  if (tms::isInterrupted())
    siglongjmp(*landing, SIGINT);
  if (deadline > 0 && threadSeconds() > deadline)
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
    action.sa_sigaction = onTick;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(tickSignal, &action, &previousOnTick);
  }

  ~Handlers() {
    sigaltstack(&previousStack, nullptr);
    std::lock_guard lock(mutex);
    if (--guardedRuns > 0)
      return;
    restoreHandlers();
    sigaction(tickSignal, &previousOnTick, nullptr);
  }

private:
  static constexpr size_t stackSize = 1 << 16;
  std::unique_ptr<char[]> memory{new char[stackSize]};
  stack_t previousStack;
};

/// While one exists, this thread gets `tickSignal` for each 10 ms that it computes.
class Ticker {
public:
  Ticker() {
    sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = tickSignal;
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
    exists = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
    itimerspec times = {.it_interval = period, .it_value = period};
    if (exists)
      timer_settime(timer, 0, &times, nullptr);
  }

  ~Ticker() {
    if (exists)
      timer_delete(timer);
  }

private:
  static constexpr timespec period = {0, 10'000'000};
  bool exists;
  timer_t timer;
};

/// Gives whether it succeeded.
using Work = std::function<bool()>;

int runCatchingSignals(const Work &work) {
  sigjmp_buf here;
  int status = sigsetjmp(here, 1);
  if (status == 0) {
    landing = &here;
    status = work() ? 0 : -1;
  }
  landing = nullptr;
  return status;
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

/// Gives 0 for success, -1 for failure, or the signal: SIGVTALRM once `seconds` of CPU time have
/// passed, unless they are 0. After a signal, what the work touched is in no known state, and must
/// be leaked.
int guard(MlirContext context, Listener listener, double seconds, const Work &work) {
  Handlers handlers;
  Ticker ticker;
  deadline = seconds > 0 ? threadSeconds() + seconds : 0;
  uint64_t handler = mlirContextAttachDiagnosticHandler(context, report, &listener, nullptr);
  int status = runCatchingSignals(work);
  mlirContextDetachDiagnosticHandler(context, handler);
  return status;
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

/// With `passOn`, the context's own diagnostic handlers are called too, and those written in Python
/// need the caller to hold the GIL.
int tmsRunGuarded(MlirPassManager manager, MlirOperation op, decltype(Listener::onError) onError,
                  bool passOn, double seconds) {
  return guard(mlirOperationGetContext(op), {onError, passOn}, seconds,
               [&] { return mlirPassManagerRunOnOp(manager, op).value != 0; });
}

/// `source` is text or bytecode that a NUL follows or, with `isPath`, the path of a file of it.
int tmsParseGuarded(MlirContext context, const char *source, size_t size, bool isPath,
                    decltype(Listener::onError) onError, MlirModule *module) {
  auto parse = isPath ? mlirModuleCreateParseFromFile : mlirModuleCreateParse;
  return guard(context, {onError, false}, 0,
               [&] { return (*module = parse(context, {source, size})).ptr != nullptr; });
}
}
#pragma GCC visibility pop
