#include "runtime/Thread.h"

#include "runtime/Interrupt.h"
#include "runtime/Runtime.h"
#include "runtime/Stop.h"

#include <pthread.h>

#include <algorithm>
#include <span>

#ifdef TALUS_SANITIZE_ADDRESS
#include <sanitizer/asan_interface.h>
#endif

namespace talus::runtime {
namespace {

thread_local Thread* current = nullptr;

/// The running thread's stack, or an empty span if the system does not tell.
std::span<const char> findStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {static_cast<const char*>(lowest), size};
}

/// The address at which generated code reports a stack overflow. It leaves room below for the frames that make no such
/// check: those of functions that cannot recurse, of C functions, and of the stop itself.
const char* findStackLimit() {
  constexpr size_t largestReserve = size_t{8} << 20;
  static thread_local const std::span<const char> stack = findStack();
  // A fiber runs on a stack that its host has allocated, whose end is unknown.
  const char* frame = static_cast<const char*>(__builtin_frame_address(0));
  if (frame < stack.data() || frame >= stack.data() + stack.size()) return nullptr;
  return stack.data() + std::min(stack.size() / 4, largestReserve);
}

} // namespace

Thread::Thread(Thread* parent) : isWorker(parent), usage(parent ? parent->usage : std::make_shared<Usage>()) {}

Thread::~Thread() { discardMemory(); }

void Thread::discardMemory() {
  for (auto& worker : workers) worker->discardMemory();
  heap.discard(*usage);
  arena.forget(*this);
  muteCount = searchDepth = 0;
  journal = {};
  graph = {};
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

Thread* runningThread() { return current; }

ThreadScope::ThreadScope(Thread& thread) : outer(current) {
  thread.stackLimit = findStackLimit();
  current = &thread;
}

ThreadScope::~ThreadScope() { current = outer; }

void talus_stop_stack(Site site, Thread* thread) {
  thread->site = site;
  noteStackOverflow();
#ifdef TALUS_SANITIZE_ADDRESS
  // After a long jump ASan clears its marks on the abandoned frames, but not if they take over 64 MiB. So do it here.
  __asan_unpoison_memory_region(findStack().data(), findStack().size());
#endif
  std::longjmp(*thread->escape, 1);
}

bool isMuted() { return current->muteCount > 0; }

void addToMuteCount(int64_t change) { current->muteCount += change; }

} // namespace talus::runtime
