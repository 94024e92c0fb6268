#include "runtime/Arena.h"

#include "runtime/Stop.h"
#include "runtime/Thread.h"

#include <algorithm>

namespace talus::runtime {
namespace {

constexpr uint64_t smallestChunk = uint64_t{256} << 10;
constexpr uint64_t smallestKeptChunk = uint64_t{4} << 10;
constexpr uint64_t largestSharedChunk = uint64_t{32} << 20;

[[noreturn]] void stopOutOfMemory(Site site) {
  stopAt(site, "out of memory for the values that a derivative stores; "
               "mark a long loop with '@checkpoint(slots:)', or a function with '@recompute'");
}

} // namespace

Arena::Chunk* Arena::takeSpare(uint64_t bytes) {
  for (Chunk** link = &spares; *link; link = &(*link)->previous) {
    Chunk* chunk = *link;
    if (static_cast<uint64_t>(chunk->end - chunk->begin()) < bytes) continue;
    *link = chunk->previous;
    return chunk;
  }
  return nullptr;
}

Arena::Chunk* Arena::obtainChunk(uint64_t bytes, Thread& thread) {
  // Every spare is too small. Free them, or a run of ever larger requests would leave one behind each time.
  trim(thread);
  uint64_t usual =
      std::clamp<uint64_t>(usedBytes(thread) / 2, isKept ? smallestKeptChunk : smallestChunk, largestSharedChunk);
  uint64_t size = std::max(usual, bytes + sizeof(Chunk));
  void* block = isKept ? thread.heap.reuse(size) : nullptr;
  if (!block && isKept && !thread.isWorker) thread.trimCachesIfLarge();
  if (!block) block = thread.heap.obtain(size, *thread.usage);
  if (!block) {
    thread.heap.trim(*thread.usage);
    block = thread.heap.obtain(size, *thread.usage);
    if (!block) return nullptr;
  }
  Usage& usage = *thread.usage;
  if (isKept)
    raiseTo(usage.peak, usage.held - usage.heldByArenas);
  else
    usage.heldByArenas += static_cast<int64_t>(Heap::sizeOf(block));
  return new (block) Chunk{nullptr, static_cast<char*>(block) + Heap::sizeOf(block), 0};
}

void* Arena::grow(int64_t count, int64_t recordSize, Thread& thread, Site site) {
  uint64_t bytes = 0;
  if (__builtin_mul_overflow(count, recordSize, &bytes) || bytes > Heap::largestBlock / 2) stopOutOfMemory(site);
  Chunk* chunk = takeSpare(bytes);
  if (!chunk) chunk = obtainChunk(bytes, thread);
  if (!chunk) stopOutOfMemory(site);
  chunk->usedBefore = usedBytes(thread);
  chunk->previous = newest;
  newest = chunk;
  constexpr uint64_t alignment = alignof(Adopted);
  thread.tapeCursor = chunk->begin() + (bytes + alignment - 1) / alignment * alignment;
  thread.tapeLimit = chunk->end;
  return chunk->begin();
}

void* Arena::adopt(int64_t size, Destroyer destroy, Thread& thread, Site site) {
  size += sizeof(Adopted);
  void* room = thread.tapeCursor;
  if (size <= thread.tapeLimit - thread.tapeCursor)
    thread.tapeCursor += size;
  else
    room = grow(1, size, thread, site);
  adopted = new (room) Adopted{adopted, destroy};
  return adopted + 1;
}

void Arena::destroyAdoptedFrom(const char* start, Thread& thread) {
  for (; adopted && newest->holds(adopted) && reinterpret_cast<char*>(adopted) >= start; adopted = adopted->previous)
    adopted->destroy(adopted + 1, &thread);
}

void Arena::release(char* mark, Thread& thread) {
  if (!newest) return;
  if (!isKept) raiseTo(thread.usage->tapePeak, usedBytes(thread));
  // A mark is null if it was taken before there was any chunk. Even then the first chunk is kept, so that the next
  // derivative finds room at once.
  while (newest->previous && !newest->holds(mark)) {
    destroyAdoptedFrom(newest->begin(), thread);
    Chunk* released = newest;
    newest = released->previous;
    released->previous = spares;
    spares = released;
  }
  thread.tapeCursor = mark ? mark : newest->begin();
  thread.tapeLimit = newest->end;
  destroyAdoptedFrom(thread.tapeCursor, thread);
}

int64_t Arena::usedBytes(const Thread& thread) const {
  return newest ? newest->usedBefore + (thread.tapeCursor - newest->begin()) : 0;
}

void Arena::trim(Thread& thread) {
  while (Chunk* chunk = spares) {
    spares = chunk->previous;
    if (isKept) {
      thread.heap.recycle(chunk);
      continue;
    }
    thread.usage->heldByArenas -= static_cast<int64_t>(Heap::sizeOf(chunk));
    Heap::giveBack(chunk, *thread.usage);
  }
}

void Arena::forget(Thread& thread) {
  *this = Arena();
  thread.tapeCursor = thread.tapeLimit = nullptr;
}

void Arena::startKept(void* begin, void* end, Thread& thread) {
  isKept = true;
  newest = new (begin) Chunk{nullptr, static_cast<char*>(end), 0};
  thread.tapeCursor = newest->begin();
  thread.tapeLimit = newest->end;
}

void Arena::destroyKept(Thread& thread) {
  for (; adopted; adopted = adopted->previous) adopted->destroy(adopted + 1, &thread);
  while (newest->previous) thread.heap.recycle(std::exchange(newest, newest->previous));
  trim(thread);
}

namespace {

/// One block holds this and then the arena's first chunk, so a small tape costs one allocation.
struct alignas(64) KeptTape {
  static constexpr int64_t blockSize = 512;

  KeptTapeHeader header;
  /// While the tape is open, these hold the arena that the thread has set aside.
  Arena arena;
  char* cursor;
  char* limit;
};

void destroyKeptTape(void* block, Thread* thread) {
  static_cast<KeptTape*>(block)->arena.destroyKept(*thread);
  thread->heap.recycle(block);
}

} // namespace

void* talus_tape_open(Thread* thread, Site site) {
  void* block = thread->heap.reuse(KeptTape::blockSize);
  if (!block) block = talus_allocate(1, KeptTape::blockSize, thread, site);
  auto* tape = static_cast<KeptTape*>(block);
  tape->arena = std::exchange(thread->arena, Arena());
  tape->cursor = thread->tapeCursor;
  tape->limit = thread->tapeLimit;
  thread->arena.startKept(tape + 1, static_cast<char*>(block) + KeptTape::blockSize, *thread);
  return tape;
}

void* talus_tape_keep(void* opening, void* root, int64_t maker, Thread* thread) {
  auto* tape = static_cast<KeptTape*>(opening);
  tape->header = {{1, destroyKeptTape}, root, maker};
  std::swap(tape->arena, thread->arena);
  thread->tapeCursor = tape->cursor;
  thread->tapeLimit = tape->limit;
  return tape;
}

void* talus_tape_grow(int64_t count, int64_t recordSize, Thread* thread, Site site) {
  return thread->arena.grow(count, recordSize, *thread, site);
}

void* talus_tape_adopt(int64_t size, Destroyer destroy, Thread* thread, Site site) {
  return thread->arena.adopt(size, destroy, *thread, site);
}

void talus_tape_release(char* mark, Thread* thread) {
  if (mark != thread->tapeCursor) thread->arena.release(mark, *thread);
}

} // namespace talus::runtime
