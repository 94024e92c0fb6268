#include "Session.h"

#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <ctime>

namespace talus::python {
namespace {

std::atomic<pthread_t> mainThread;
std::atomic<pid_t> mainThreadId;
/// The library in which the main thread is.
std::atomic<const Library*> running = nullptr;
std::atomic<decltype(Library::poll)> runningPoll = nullptr;
std::atomic<bool> requested = false;
struct sigaction pythonHandler;

/// After Ctrl-C a timer sends this to the main thread again and again, until the call has ended.
int nudgeSignal() { return SIGRTMIN + 11; }
timer_t nudgeTimer;
bool hasTimer = false;

bool isMainThread() { return pthread_equal(pthread_self(), mainThread); }

void setNudgePeriod(long nanoseconds) {
  itimerspec period{{0, nanoseconds}, {0, nanoseconds}};
  if (hasTimer) timer_settime(nudgeTimer, 0, &period, nullptr);
}

void onInterrupt(int signal) {
  int outerError = errno;
  pythonHandler.sa_handler(signal);
  if (running) {
    requested = true;
    setNudgePeriod(200'000);
  }
  errno = outerError;
}

const void* instructionOf([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return reinterpret_cast<const void*>(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return reinterpret_cast<const void*>(context.uc_mcontext.pc);
#else
  return nullptr;
#endif
}

void onNudge(int signal, siginfo_t* /*details*/, void* context) {
  int outerError = errno;
  if (!running || !requested)
    setNudgePeriod(0);
  else if (auto poll = runningPoll.load())
    poll(signal, instructionOf(*static_cast<ucontext_t*>(context)), isMainThread());
  errno = outerError;
}

/// False if the host has its own use for the signal.
bool prepareNudges() {
  if (hasTimer) return true;
  struct sigaction action{};
  sigaction(nudgeSignal(), nullptr, &action);
  if (action.sa_handler != SIG_DFL && action.sa_sigaction != onNudge) return false;
  action.sa_sigaction = onNudge;
  // The handler may jump out, and so must not block its signal.
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  sigaction(nudgeSignal(), &action, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = nudgeSignal();
  event._sigev_un._tid = mainThreadId;
  hasTimer = timer_create(CLOCK_MONOTONIC, &event, &nudgeTimer) == 0;
  return hasTimer;
}

/// What `sys.stdout` raised during this thread's call.
thread_local PyObject* printError = nullptr;

bool printToPython(const char* text, int64_t count) {
  if (!Py_IsInitialized()) return true;
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject* stream = Py_XNewRef(PySys_GetObject("stdout"));
  PyObject* decoded = PyUnicode_DecodeUTF8(text, count, "replace");
  bool isWritten = !stream || stream == Py_None || (decoded && PyFile_WriteObject(decoded, stream, Py_PRINT_RAW) == 0);
  if (!isWritten) {
    PyObject* type = nullptr;
    PyObject* trace = nullptr;
    Py_CLEAR(printError);
    PyErr_Fetch(&type, &printError, &trace);
    PyErr_NormalizeException(&type, &printError, &trace);
    Py_XDECREF(type);
    Py_XDECREF(trace);
  }
  Py_XDECREF(decoded);
  Py_XDECREF(stream);
  PyGILState_Release(state);
  return isWritten;
}

} // namespace

Library::Library(const Reference& described)
    : run(reinterpret_cast<decltype(run)>(described.attribute("call").toSize())),
      repeat(reinterpret_cast<decltype(repeat)>(described.attribute("repeat").toSize())) {
  using Attach = decltype(poll) (*)(decltype(&printToPython));
  if (auto attach = reinterpret_cast<Attach>(described.attribute("attach").toSize())) poll = attach(printToPython);
}

void findMainThread() {
  Reference thread = Reference(PyImport_ImportModule("threading")).attribute("main_thread").call();
  mainThread = PyLong_AsUnsignedLong(thread.attribute("ident").get());
  mainThreadId = static_cast<pid_t>(thread.attribute("native_id").toSize());
  // The thread that forks is the child's main one, and timers are not inherited.
  pthread_atfork(nullptr, nullptr, [] {
    mainThread = pthread_self();
    mainThreadId = gettid();
    running = nullptr;
    hasTimer = false;
  });
}

void watchForInterrupts() {
  if (!isMainThread()) return;
  // `signal.signal` removes the handler, as a notebook does for each cell. To ask at every call would slow short ones.
  static std::chrono::steady_clock::time_point nextLook;
  auto now = std::chrono::steady_clock::now();
  if (now < nextLook) return;
  nextLook = now + std::chrono::microseconds(100);

  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == onInterrupt) {
    prepareNudges();
    return;
  }
  // Only Python's own handler is wrapped. That of another library may itself call `onInterrupt`.
  if ((action.sa_flags & SA_SIGINFO) || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
      (pythonHandler.sa_handler && action.sa_handler != pythonHandler.sa_handler))
    return;
  Reference signals(PyImport_ImportModule("_signal"));
  Reference handler(PyObject_CallMethod(signals.get(), "getsignal", "i", SIGINT));
  if (handler.get() != signals.attribute("default_int_handler").get() || !prepareNudges()) return;
  pythonHandler = action;
  action.sa_handler = onInterrupt;
  sigaction(SIGINT, &action, nullptr);
}

Interruptible::Interruptible(const Library& library) : isOnMainThread(isMainThread()) {
  if (!isOnMainThread) return;
  outer = running.load(std::memory_order_relaxed);
  if (!outer) requested.store(false, std::memory_order_relaxed);
  runningPoll.store(library.poll, std::memory_order_relaxed);
  running.store(&library, std::memory_order_release);
}

Interruptible::~Interruptible() {
  if (!isOnMainThread) return;
  runningPoll.store(outer ? outer->poll : nullptr, std::memory_order_relaxed);
  running.store(outer, std::memory_order_release);
}

bool Interruptible::isRequested() { return requested.load(std::memory_order_relaxed) && isMainThread(); }

void raiseCauseOfStop() {
  if (printError) {
    Reference error(std::exchange(printError, nullptr));
    PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error.get())), error.get());
    throw PythonError();
  }
  if (!Interruptible::isRequested()) return;
  if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
  throw PythonError();
}

} // namespace talus::python
