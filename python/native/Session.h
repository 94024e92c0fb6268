// What surrounds a run of Talus code: the GIL is released, `print` goes to `sys.stdout`, and Ctrl-C ends the run.
#pragma once

#include "Reference.h"

#include <cstdio>

namespace talus::python {

/// The functions of a library, as a `talus._entry.Library` gives their addresses.
struct Library {
  explicit Library(const Reference& described);

  /// Gives the message of a stop, or null.
  const char* (*run)(int64_t index, void* frame);
  /// As `talus_host_repeat` of runtime/Host.h. This and `poll` are null in a library of release 0.1.
  const char* (*repeat)(int64_t index, void* frame, bool (*advance)(void*), void* context);
  /// `pollInterrupt` of runtime/Interrupt.h.
  void (*poll)(int signal, const void* instruction, bool isCaller) = nullptr;
};

void findMainThread();
/// Puts a handler before Python's for SIGINT, if that would raise `KeyboardInterrupt`. It needs the GIL.
void watchForInterrupts();

/// While it lasts on the main thread, Ctrl-C ends the library's call. On another thread it does nothing.
class Interruptible {
public:
  explicit Interruptible(const Library& library);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  /// Whether the running thread is the main one, and Ctrl-C has been pressed during its call.
  static bool isRequested();

private:
  bool isOnMainThread;
  const Library* outer = nullptr;
};

/// Throws if a stop stands for a Python exception: one of `sys.stdout`, or `KeyboardInterrupt`.
void raiseCauseOfStop();

/// `body` gives the message of a stop, or null, and so does this.
template <class Body> const char* callWithoutGil(const Library& library, const Body& body) {
  watchForInterrupts();
  const char* stop = nullptr;
  {
    const Interruptible interruptible(library);
    PyThreadState* state = PyEval_SaveThread();
    stop = body();
    // C functions, and libraries of release 0.1, print through the C library.
    std::fflush(stdout);
    PyEval_RestoreThread(state);
  }
  if (stop) raiseCauseOfStop();
  return stop;
}

} // namespace talus::python
