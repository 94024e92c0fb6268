// The allocator: blocks from the C library, kept on a list for their size class once they are freed.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <utility>

namespace talus::runtime {

/// The bytes that a thread and its workers have taken from the C library.
struct Usage {
  std::atomic<int64_t> held = 0;
  /// The part of `held` that is chunks of arenas.
  std::atomic<int64_t> heldByArenas = 0;
  /// Caches are emptied when `held` would pass this.
  int64_t trimThreshold = int64_t{64} << 20;
  /// The most that was held outside arenas since `startMeasuringMemory`.
  std::atomic<int64_t> peak = 0;
  /// The most that one arena held since then.
  std::atomic<int64_t> tapePeak = 0;
  /// `peak + tapePeak` when the measuring started.
  std::atomic<int64_t> baseline = 0;
};

/// Whether that many bytes are over `TALUS_MEMORY_LIMIT`, or over what the machine has.
bool exceedsMemory(int64_t bytes);

inline void raiseTo(std::atomic<int64_t>& peak, int64_t value) {
  int64_t seen = peak.load(std::memory_order_relaxed);
  while (seen < value && !peak.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
}

/// There are four classes for each power of two, from 32 bytes up.
constexpr uint64_t computeSizeClass(uint64_t bytes) {
  uint64_t last = (bytes < 32 ? 32 : bytes) - 1;
  // Keeps the three highest bits of `last`, which make 4 to 7 and so pick the quarter within its power of two.
  uint64_t shift = 61 - std::countl_zero(last);
  return shift * 4 + (last >> shift);
}

/// One thread's blocks. It keeps a list of every block that it made, so that after a stop `discard` can free them all
/// without knowing which values held them.
class Heap {
public:
  /// The most bytes that one allocation may ask for.
  static constexpr uint64_t largestBlock = uint64_t{1} << 46;

  Heap() { blocks.previous = blocks.next = &blocks; }
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  /// A block that was freed earlier, or null. `bytes` is not 0.
  void* reuse(uint64_t bytes) {
    if (isQuarantined(sizeClassOf(bytes))) return nullptr;
    Cached*& first = caches[sizeClassOf(bytes)];
    Cached* block = first;
    if (block) first = block->next;
    return block;
  }

  /// A freed block that holds only zeros, or null. See `keepZero`.
  void* reuseZeros(uint64_t bytes) {
    Cached*& first = caches[classCount + sizeClassOf(bytes)];
    Cached* block = first;
    if (block) first = std::exchange(block->next, nullptr);
    return block;
  }

  /// Clears a block that nobody will write to. Once freed, it goes to a list of its own, so that `reuseZeros` can hand
  /// it out without clearing it again.
  static void* keepZero(void* block) {
    headerOf(block)->sizeClass += classCount;
    return std::memset(block, 0, sizeOf(block));
  }

  /// Keeps a freed block for reuse. Any heap that shares this one's `Usage` may have made it.
  void recycle(void* block) {
    Cached*& first = caches[headerOf(block)->sizeClass];
    first = new (block) Cached{first};
    if (isQuarantined(headerOf(block)->sizeClass)) forbidAccess(block);
  }

  /// A new block, or null if there is no memory.
  void* obtain(uint64_t bytes, Usage& usage);
  /// Gives a block back to the C library.
  static void giveBack(void* block, Usage& usage);
  /// The bytes that the block has room for.
  static uint64_t sizeOf(void* block) { return sizeOfClass(headerOf(block)->sizeClass % classCount); }

  void trim(Usage& usage);
  /// Gives back every block that this heap made, and forgets its caches.
  void discard(Usage& usage);

private:
  /// Under ASan, small freed blocks are never reused, so that a use after free is reported. Large ones still are, since
  /// derivatives rely on getting a large scratch array in constant time.
  static bool isQuarantined([[maybe_unused]] uint64_t sizeClass) {
#ifdef TALUS_SANITIZE_ADDRESS
    return sizeClass <= sizeClassOf(uint64_t{64} << 10);
#else
    return false;
#endif
  }
  static void forbidAccess(void* block);

  static constexpr uint64_t classCount = uint64_t{4} * std::bit_width(largestBlock);

  struct Header {
    Header* previous;
    Header* next;
    Heap* maker;
    uint64_t sizeClass;
  };
  struct Cached {
    Cached* next;
  };

  /// Counting leading zeros is slow on some processors, so small sizes are looked up.
  static uint64_t sizeClassOf(uint64_t bytes) {
    static constexpr auto table = [] {
      std::array<uint8_t, 512> classes{};
      for (uint64_t i = 0; i < classes.size(); ++i) classes[i] = computeSizeClass(8 * (i + 1));
      return classes;
    }();
    return bytes - 1 < 8 * table.size() ? table[(bytes - 1) / 8] : computeSizeClass(bytes);
  }
  static uint64_t sizeOfClass(uint64_t sizeClass) { return (sizeClass % 4 + 5) << (sizeClass / 4 - 1); }
  static Header* headerOf(void* block) { return static_cast<Header*>(block) - 1; }

  /// A list for each size class, and then one for each class of the blocks that hold only zeros.
  std::array<Cached*, 2 * classCount> caches{};
  /// Guards `blocks`, since any worker may give one of them back.
  std::mutex mutex;
  Header blocks{};
};

} // namespace talus::runtime
