// Where derivatives keep the values that their reverse passes need.
#pragma once

#include "runtime/Abi.h"

#include <cstdint>

namespace talus::runtime {

/// A stack of chunks. Generated code takes room from the newest by moving `ThreadHeader::tapeCursor`.
class Arena {
public:
  void* grow(int64_t count, int64_t recordSize, Thread& thread, Site site);
  void* adopt(int64_t size, Destroyer destroy, Thread& thread, Site site);
  /// A mark is an earlier value of the cursor.
  void release(char* mark, Thread& thread);
  int64_t usedBytes(const Thread& thread) const;
  /// Gives back the chunks that are not in use.
  void trim(Thread& thread);
  /// For when the heap has discarded the chunks.
  void forget(Thread& thread);

private:
  struct alignas(64) Chunk {
    Chunk* previous;
    char* end;
    /// The bytes in use in the chunks before it.
    int64_t usedBefore;

    char* begin() { return reinterpret_cast<char*>(this + 1); }
    bool holds(const void* address) { return begin() <= address && address <= end; }
  };

  /// A value that owns memory follows it in the arena.
  struct Adopted {
    Adopted* previous;
    Destroyer destroy;
  };

  Chunk* takeSpare(uint64_t bytes);
  Chunk* obtainChunk(uint64_t bytes, Thread& thread);
  void destroyAdoptedFrom(const char* start, Thread& thread);

  Chunk* newest = nullptr;
  /// Released chunks, in the order in which a repeat of the same work needs them.
  Chunk* spares = nullptr;
  Adopted* adopted = nullptr;
};

} // namespace talus::runtime
