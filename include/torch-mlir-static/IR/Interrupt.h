// Ctrl-C during a long call. Python's own handler would wait for the call to return.
#pragma once

namespace tms {

/// Unwinds to the function that Python called. The IR is then of no use.
struct Interrupted {};

/// Takes SIGINT over for this thread. Only one thread may do so.
void watchForInterrupt();
/// Gives SIGINT back, if this thread has it, and tells whether it came.
bool endInterruptWatch();
/// Whether this thread watches and SIGINT has come. A signal handler may ask.
bool isInterrupted();

} // namespace tms
