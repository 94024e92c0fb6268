// The state of one running thread of Talus code.
#pragma once

#include "runtime/Abi.h"
#include "runtime/Arena.h"
#include "runtime/Heap.h"
#include "runtime/Journal.h"
#include "runtime/sparse/Graph.h"

#include <csetjmp>
#include <memory>
#include <vector>

namespace talus::runtime {

/// Talus functions take its address as a hidden argument, so generated code needs no thread-local variables.
struct Thread : ThreadHeader {
  explicit Thread(Thread* parent = nullptr);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

  /// Frees all that this thread and its workers hold, in use or not.
  void discardMemory();
  /// Frees the blocks that this thread and its workers keep for reuse.
  void trimCaches();
  /// Calls `trimCaches` if more than `Usage::trimThreshold` is held, and raises that well above what stays in use.
  void trimCachesIfLarge();

  /// Where `runOn` resumes when the stack has run out.
  std::jmp_buf* escape = nullptr;
  Heap heap;
  Arena arena;
  Journal journal;
  Graph graph;
  /// A state for each of the pool's threads that works on one of its `parallel_map`s.
  std::vector<std::unique_ptr<Thread>> workers;
  bool isWorker;
  /// How many searches are trying a point, where a derivative that does not exist is NaN, and no stop.
  int64_t searchDepth = 0;
  /// Shared with the workers.
  std::shared_ptr<Usage> usage;
};

/// The thread whose code called the runtime.
Thread& currentThread();

/// Makes a state the current one, and fits its stack limit to the running thread.
class ThreadScope {
public:
  explicit ThreadScope(Thread& thread);
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;
  ~ThreadScope();

private:
  Thread* outer;
};

[[noreturn]] void stopForStack(Site site);

/// Runs generated code. A stop leaves as an exception.
template <class Body> void runOn(Thread& thread, const Body& body) {
  ThreadScope scope(thread);
  // A stack overflow jumps back here and throws from here. An exception thrown at its depth would take many seconds to
  // unwind the frames, which have nothing to clean up.
  std::jmp_buf escape;
  thread.escape = &escape;
  if (setjmp(escape) != 0) stopForStack(thread.site);
  body();
}

} // namespace talus::runtime
