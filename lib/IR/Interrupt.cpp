#include "torch-mlir-static/IR/Interrupt.h"

#include <atomic>
#include <csignal>
#include <pthread.h>

namespace tms {
namespace {

std::atomic<bool> hasCome = false;
std::atomic<pthread_t> watcher = {};
struct sigaction previous;

bool isWatcher() { return pthread_equal(watcher, pthread_self()); }

} // namespace

void watchForInterrupt() {
  watcher = pthread_self();
  struct sigaction action = {};
  action.sa_handler = [](int) { hasCome = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &previous);
}

bool endInterruptWatch() {
  if (!isWatcher())
    return false;
  sigaction(SIGINT, &previous, nullptr);
  watcher = pthread_t{};
  return hasCome.exchange(false);
}

bool isInterrupted() { return hasCome && isWatcher(); }

} // namespace tms
