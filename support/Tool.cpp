#include "support/Tool.h"

#include "support/Diagnostics.h"
#include "support/Files.h"

#include <csignal>
#include <cstring>
#include <new>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

namespace talus {
namespace {

constexpr size_t megabyte = size_t{1} << 20;

const char* toolName = "talus";
const FunctionRef<int()>* toolBody = nullptr;
int toolStatus = 0;

/// Allocates nothing, so that a signal handler may call it.
void report(std::string_view severity, std::string_view message) {
  for (std::string_view part : {{toolName}, severity, message, {"\n"}}) writeAll(STDERR_FILENO, part);
}

void onCrash(int signal) {
  report(": internal error: the compiler crashed: ", sigdescr_np(signal));
  _exit(1);
}

/// Does nothing, so that a write to a closed pipe or past the size limit fails with an error and does not kill the
/// tool. Ignoring the signals would do that too, but the program that `talus run` starts would inherit it.
void onFailedWrite(int /*signal*/) {}

void handleSignals() {
  // The handler has a stack of its own, so that it can report a stack overflow.
  static char handlerStack[1 << 16];
  stack_t stack{.ss_sp = handlerStack, .ss_flags = 0, .ss_size = sizeof handlerStack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = onCrash;
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) sigaction(signal, &action, nullptr);
  action.sa_handler = onFailedWrite;
  for (int signal : {SIGPIPE, SIGXFSZ}) sigaction(signal, &action, nullptr);
  // Whoever started the tool may have ignored SIGCHLD, and the kernel would then discard the workers' exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
}

void runBody() { toolStatus = reportingFaults(*toolBody); }

#ifdef TALUS_SANITIZE_ADDRESS
/// ASan cannot follow a switch of stacks, but it knows a thread's.
bool runOnStack(size_t size) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size);
  auto run = [](void*) -> void* {
    runBody();
    return nullptr;
  };
  pthread_t runner{};
  bool started = pthread_create(&runner, &attributes, run, nullptr) == 0;
  pthread_attr_destroy(&attributes);
  if (started) pthread_join(runner, nullptr);
  return started;
}
#else
/// Runs the body on a new stack, since the compiler recurses as deeply as the source nests. It switches stacks and
/// starts no thread, because the main thread's heap is the fastest, and `fork` is safe with only one thread.
bool runOnStack(size_t size) {
  void* stack =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) return false;
  // The lowest megabyte is a guard, so that an overflow faults.
  mprotect(stack, megabyte, PROT_NONE);
  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack.ss_sp = stack;
  callee.uc_stack.ss_size = size;
  callee.uc_link = &caller;
  makecontext(&callee, runBody, 0);
  swapcontext(&caller, &callee);
  munmap(stack, size);
  return true;
}
#endif

} // namespace

int reportingFaults(FunctionRef<int()> body) {
  try {
    return body();
  } catch (const InternalError& error) {
    report(": internal error: ", error.message);
  } catch (const std::bad_alloc&) {
    report(": error: ", "out of memory");
  } catch (const std::exception& error) {
    report(": internal error: ", error.what());
  }
  return 1;
}

int runTool(const char* name, FunctionRef<int()> body) {
  toolName = name;
  toolBody = &body;
  handleSignals();
  if (!runOnStack(512 * megabyte) && !runOnStack(64 * megabyte)) runBody();
  toolBody = nullptr;
  return toolStatus;
}

} // namespace talus
