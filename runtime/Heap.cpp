#include "runtime/Heap.h"

#include "runtime/Limits.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#ifdef TALUS_SANITIZE_ADDRESS
#include <sanitizer/asan_interface.h>
#endif

namespace talus::runtime {
namespace {

constexpr uint64_t cacheLine = 64;
constexpr uint64_t pageSize = 4096;
/// Blocks this large start on a cache line, so that no vector straddles two.
constexpr uint64_t alignedFrom = 512;
constexpr uint64_t hugePagesFrom = uint64_t{4} << 20;

/// Linux grants more memory than it has, and kills a process that then uses it. With a limit of our own below that, the
/// program stops with a message instead.
int64_t findMemoryLimit() {
  if (const char* megabytes = std::getenv("TALUS_MEMORY_LIMIT"))
    if (int64_t limit = std::strtoll(megabytes, nullptr, 10); limit > 0 && limit < INT64_MAX >> 20) return limit << 20;
  int64_t limit = std::min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), findGroupLimits().bytes);
  return limit - limit / 16;
}

/// Huge pages give a large block fewer page faults and TLB misses. This is only advice, so failure does not matter.
void adviseHugePages(char* block, uint64_t size) {
  uint64_t skipped = -reinterpret_cast<uintptr_t>(block) % pageSize;
  madvise(block + skipped, (size - skipped) / pageSize * pageSize, MADV_HUGEPAGE);
}

} // namespace

bool exceedsMemory(int64_t bytes) {
  constexpr int64_t surelyFits = 1 << 20;
  if (bytes <= surelyFits) return false;
  static const int64_t limit = findMemoryLimit();
  return bytes > limit;
}

void* Heap::obtain(uint64_t bytes, Usage& usage) {
  uint64_t sizeClass = sizeClassOf(bytes);
  uint64_t size = sizeOfClass(sizeClass);
  if (exceedsMemory(usage.held + static_cast<int64_t>(size))) return nullptr;
  bool isAligned = size >= alignedFrom;
  uint64_t prefix = isAligned ? cacheLine : sizeof(Header);
  void* start = isAligned ? std::aligned_alloc(cacheLine, prefix + size) : std::malloc(prefix + size);
  if (!start) return nullptr;
  char* block = static_cast<char*>(start) + prefix;
  if (size >= hugePagesFrom) adviseHugePages(block, size);
  usage.held += static_cast<int64_t>(size);

  std::lock_guard lock(mutex);
  auto* header = new (headerOf(block)) Header{&blocks, blocks.next, this, sizeClass};
  blocks.next->previous = header;
  blocks.next = header;
  return block;
}

void Heap::giveBack(void* block, Usage& usage) {
  Header* header = headerOf(block);
  {
    std::lock_guard lock(header->maker->mutex);
    header->previous->next = header->next;
    header->next->previous = header->previous;
  }
  uint64_t size = sizeOf(block);
  usage.held -= static_cast<int64_t>(size);
  std::free(static_cast<char*>(block) - (size >= alignedFrom ? cacheLine : sizeof(Header)));
}

void Heap::forbidAccess([[maybe_unused]] void* block) {
#ifdef TALUS_SANITIZE_ADDRESS
  __asan_poison_memory_region(static_cast<Cached*>(block) + 1, sizeOf(block) - sizeof(Cached));
#endif
}

void Heap::trim(Usage& usage) {
  for (Cached*& first : caches)
    while (Cached* block = first) {
      first = block->next;
      giveBack(block, usage);
    }
}

void Heap::discard(Usage& usage) {
  caches.fill(nullptr);
  while (blocks.next != &blocks) giveBack(blocks.next + 1, usage);
}

} // namespace talus::runtime
