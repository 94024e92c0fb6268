#include "runtime/Thread.h"

#include "runtime/Runtime.h"

#include <pthread.h>

#include <algorithm>

namespace talus::runtime {
namespace {

thread_local Thread* current = nullptr;

/// Leaves room for the frames that are not checked: those that cannot recurse, C functions, and the stop itself.
const char* findStackLimit() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return nullptr;
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  constexpr size_t largestReserve = size_t{8} << 20;
  return static_cast<const char*>(lowest) + std::min(size / 4, largestReserve);
}

} // namespace

Thread::Thread(Thread* parent) : isWorker(parent), usage(parent ? parent->usage : std::make_shared<Usage>()) {}

Thread::~Thread() { discardMemory(); }

void Thread::discardMemory() {
  for (auto& worker : workers) worker->discardMemory();
  heap.discard(*usage);
  arena.forget(*this);
  muteCount = 0;
  journal.clear();
  if (!isWorker) usage->heldByArenas = 0;
}

void Thread::trimCaches() {
  for (auto& worker : workers) worker->trimCaches();
  heap.trim(*usage);
}

void Thread::trimCachesIfLarge() {
  if (usage->held - usage->heldByArenas <= usage->trimThreshold) return;
  trimCaches();
  usage->trimThreshold = std::max(usage->trimThreshold, 3 * (usage->held - usage->heldByArenas));
}

Thread& currentThread() { return *current; }

ThreadScope::ThreadScope(Thread& thread) : outer(current) {
  static thread_local const char* const stackLimit = findStackLimit();
  thread.stackLimit = stackLimit;
  current = &thread;
}

ThreadScope::~ThreadScope() { current = outer; }

bool isMuted() { return current->muteCount > 0; }

void addToMuteCount(int64_t change) { current->muteCount += change; }

} // namespace talus::runtime
