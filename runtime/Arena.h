// Where derivatives keep the values that their reverse passes need.
#pragma once

#include "runtime/Abi.h"

#include <cstdint>

namespace talus::runtime {

/// A stack of chunks. Generated code takes room from the newest by moving `ThreadHeader::tapeCursor`.
class Arena {
public:
  /// Starts a new chunk, and gives room in it for `count` records.
  void* grow(int64_t count, int64_t recordSize, Thread& thread, Site site);
  /// Gives room for a value that owns memory, such as an array. `release` calls `destroy` on it.
  void* adopt(int64_t size, Destroyer destroy, Thread& thread, Site site);
  /// Frees all that was stored since the cursor stood at `mark`.
  void release(char* mark, Thread& thread);
  int64_t usedBytes(const Thread& thread) const;
  /// Gives back the chunks that are not in use.
  void trim(Thread& thread);
  /// Empties the arena and frees nothing, because the heap has freed its chunks already.
  void forget(Thread& thread);

  /// Makes this new arena one for a `KeptTape`, and the room from `begin` to `end` its first chunk. Many of those may
  /// be alive, so their chunks start small, and come from the heap's lists as arrays do.
  void startKept(void* begin, void* end, Thread& thread);
  /// Frees all that a kept arena holds, but not the room that it started with. Any thread may do so.
  void destroyKept(Thread& thread);

private:
  struct alignas(64) Chunk {
    Chunk* previous;
    char* end;
    /// The bytes in use in the chunks before it.
    int64_t usedBefore;

    char* begin() { return reinterpret_cast<char*>(this + 1); }
    bool holds(const void* address) { return begin() <= address && address <= end; }
  };

  /// The header that stands before each adopted value. The headers form a list, newest first.
  struct Adopted {
    Adopted* previous;
    Destroyer destroy;
  };

  Chunk* takeSpare(uint64_t bytes);
  Chunk* obtainChunk(uint64_t bytes, Thread& thread);
  void destroyAdoptedFrom(const char* start, Thread& thread);

  Chunk* newest = nullptr;
  /// Released chunks, oldest first: the order in which the next call of the same derivative will ask for them.
  Chunk* spares = nullptr;
  Adopted* adopted = nullptr;
  bool isKept = false;
};

} // namespace talus::runtime
