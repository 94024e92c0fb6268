// The entry points of the allocator, and the measuring of memory.
#include "runtime/Interrupt.h"
#include "runtime/Runtime.h"
#include "runtime/Stop.h"
#include "runtime/Thread.h"

namespace talus::runtime {
namespace {

[[noreturn, gnu::noinline]] void stopOutOfMemory(int64_t count, int64_t itemSize, Thread& thread, Site site) {
  std::string cause =
      "out of memory: cannot allocate " + std::to_string(count) + " elements of " + std::to_string(itemSize) + " bytes";
  if (thread.arena.usedBytes(thread) > 0)
    cause += " in a derivative; mark a long loop with '@checkpoint(slots:)', or a function with '@recompute'";
  stopAt(site, cause);
}

[[gnu::noinline]] void* allocateNew(int64_t count, int64_t itemSize, Thread& thread, Site site) {
  uint64_t bytes = 0;
  if (__builtin_mul_overflow(count, itemSize, &bytes) || bytes > Heap::largestBlock)
    stopOutOfMemory(count, itemSize, thread, site);
  if (bytes == 0) return nullptr;
  Usage& usage = *thread.usage;
  if (!thread.isWorker) thread.trimCachesIfLarge();
  void* block = thread.heap.obtain(bytes, usage);
  if (!block) {
    thread.trimCaches();
    thread.arena.trim(thread);
    block = thread.heap.obtain(bytes, usage);
    if (!block) stopOutOfMemory(count, itemSize, thread, site);
  }
  raiseTo(usage.peak, usage.held - usage.heldByArenas);
  return block;
}

} // namespace

void* talus_allocate(int64_t count, int64_t itemSize, Thread* thread, Site site) {
  int64_t bytes = 0;
  // Subtracting 1 makes a size of 0 wrap, so one comparison excludes both that and too large a size.
  if (!__builtin_mul_overflow(count, itemSize, &bytes) && static_cast<uint64_t>(bytes) - 1 < Heap::largestBlock)
    if (void* block = thread->heap.reuse(bytes)) [[likely]]
      return block;
  return allocateNew(count, itemSize, *thread, site);
}

void* talus_reallocate(void* block, int64_t count, int64_t capacity, int64_t itemSize, Thread* thread, Site site) {
  void* larger = talus_allocate(capacity, itemSize, thread, site);
  if (!block) return larger;
  std::memcpy(larger, block, count * itemSize);
  thread->heap.recycle(block);
  return larger;
}

void talus_free(void* block, Thread* thread) {
  if (block) thread->heap.recycle(block);
}

void* allocate(int64_t count, int64_t itemSize) {
  stopIfInterrupted();
  Thread& thread = currentThread();
  return talus_allocate(count, itemSize, &thread, thread.site);
}

void release(void* block) { talus_free(block, &currentThread()); }

void startMeasuringMemory() {
  Thread& thread = currentThread();
  // Reusing a cached block does not raise `held`, so empty the caches for every allocation to be counted.
  thread.trimCaches();
  Usage& usage = *thread.usage;
  usage.peak = usage.held - usage.heldByArenas;
  usage.tapePeak = thread.arena.usedBytes(thread);
  usage.baseline = usage.peak + usage.tapePeak;
}

int64_t measuredPeakBytes() {
  const Usage& usage = *currentThread().usage;
  return usage.peak + usage.tapePeak - usage.baseline;
}

} // namespace talus::runtime
