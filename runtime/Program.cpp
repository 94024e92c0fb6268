// How a Talus program starts and ends.
#include "runtime/Runtime.h"
#include "runtime/Stop.h"
#include "runtime/Thread.h"

#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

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

void* runProgram(void* context) {
  auto& program = *static_cast<Program*>(context);
  // Never destroyed: the system takes the memory back faster than the heap could.
  static Thread& thread = *new Thread;
  try {
    runOn(thread, [&] { program.start(&thread, nullptr); });
    if (std::getenv("TALUS_CHECK_LEAKS")) checkForLeaks(thread);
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
  Program program{start};
  constexpr size_t largestStack = size_t{512} << 20;
  constexpr size_t smallestStack = size_t{8} << 20;
  for (size_t size = largestStack; size >= smallestStack; size /= 4)
    if (runOnStack(size, program)) return program.status;
  runProgram(&program);
  return program.status;
}

} // namespace talus::runtime
