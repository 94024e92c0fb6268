// How a Talus program starts and ends.
#include "runtime/FloatEnvironment.h"
#include "runtime/Limits.h"
#include "runtime/Runtime.h"
#include "runtime/Stop.h"
#include "runtime/Thread.h"

#include <malloc.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

namespace talus::runtime {
namespace {

constexpr int stoppedStatus = 3;

struct Program {
  ModuleStart start;
  int status = 0;
};

struct OwningGlobal {
  void* value;
  Destroyer destroy;
};

Array<char*> arguments;
std::vector<OwningGlobal> owningGlobals;

/// With `TALUS_CHECK_LEAKS` set, a program that ends with memory that nothing owns is stopped.
void checkForLeaks(Thread& thread) {
  runOn(thread, [&] {
    for (const OwningGlobal& global : owningGlobals) global.destroy(global.value, &thread);
  });
  thread.trimCaches();
  int64_t leaked = thread.usage->held - thread.usage->heldByArenas + thread.arena.usedBytes(thread);
  for (const auto& worker : thread.workers) leaked += worker->arena.usedBytes(*worker);
  if (leaked != 0) stopAt(nullptr, "the program leaked " + std::to_string(leaked) + " bytes");
}

int reportStop(const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", message);
  return stoppedStatus;
}

/// oneTBB's threads let an exception escape if the system refuses them memory or another thread.
[[noreturn]] void reportEscapedException() {
  // With too little memory to throw even `bad_alloc`, there is no exception at all.
  const char* cause = "out of memory";
  try {
    if (std::current_exception()) throw;
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  } catch (const std::exception& failure) {
    cause = failure.what();
  } catch (...) {
    cause = "a C++ function threw an exception";
  }
  std::_Exit(reportStop(cause));
}

/// Gives the status that the program chose.
int runToEnd(const Program& program, Thread& thread) {
  try {
    runOn(thread, [&] { program.start(&thread, nullptr); });
  } catch (const Stop& stop) {
    // A test that leaves early has not passed.
    if (!stop.exitStatus || std::getenv("TALUS_IN_TEST")) throw;
    return *stop.exitStatus;
  }
  if (std::getenv("TALUS_CHECK_LEAKS")) checkForLeaks(thread);
  return 0;
}

void* runProgram(void* context) {
  auto& program = *static_cast<Program*>(context);
  // A C library that was built with `-ffast-math` may have changed it, just by being loaded.
  const DefaultFloatEnvironment environment;
  // Never destroyed: the system takes the memory back faster than the heap could.
  static Thread& thread = *new Thread;
  try {
    program.status = runToEnd(program, thread);
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      stopAt(nullptr, std::string("cannot write to standard output: ") + std::strerror(errno));
  } catch (const Stop& stop) {
    program.status = reportStop(stop.message.c_str());
  } catch (const std::bad_alloc&) {
    program.status = reportStop(thread.site ? (std::string(thread.site) + ": out of memory").c_str() : "out of memory");
  }
  return nullptr;
}

bool runOnStack(size_t size, Program& program) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size);
  pthread_t runner{};
  bool started = pthread_create(&runner, &attributes, runProgram, &program) == 0;
  pthread_attr_destroy(&attributes);
  if (started) pthread_join(runner, nullptr);
  return started;
}

} // namespace

Array<char*> commandLine() { return arguments; }

void talus_register_global(void* value, Destroyer destroy) {
  // A host program has no command line here, and no check for leaks.
  if (arguments.data) owningGlobals.push_back({value, destroy});
}

int talus_main(int count, char** commandLine, ModuleStart start) {
  arguments = {commandLine, count, 0};
  // A write that fails must give an error, not a signal.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_terminate(reportEscapedException);
  // OpenBLAS would start a thread for each processor as it is loaded, each with 128 MiB, and use none of them.
  setenv("OPENBLAS_NUM_THREADS", "1", /*replace=*/0);
  const std::optional<size_t> limit = addressSpaceLimit();
  // `malloc` would set 64 MiB aside for each thread.
  if (limit) mallopt(M_ARENA_MAX, 1);
  Program program{start};
  constexpr size_t largestStack = size_t{512} << 20;
  constexpr size_t smallestStack = size_t{1} << 20;
  for (size_t size = std::clamp(limit.value_or(SIZE_MAX) / 4, smallestStack, largestStack); size >= smallestStack;
       size /= 4)
    if (runOnStack(size, program)) return program.status;
  runProgram(&program);
  return program.status;
}

} // namespace talus::runtime
