#pragma once

#include "ir/Inst.h"

#include <vector>

namespace talus {

/// The instructions without regions that have run so far, found by what they compute.
class ValueNumbering {
public:
  /// An earlier instruction that computes the same; or else null, and `inst` is recorded.
  Inst* findOrAdd(Inst& inst);
  size_t mark() const { return history.size(); }
  void forgetSince(size_t mark);

private:
  static constexpr uint32_t none = UINT32_MAX;
  struct Entry {
    Inst* inst;
    uint32_t hash;
    /// The one before it in its bucket.
    uint32_t previous;
  };

  uint32_t& bucketOf(uint32_t hash) { return buckets[hash & (buckets.size() - 1)]; }
  void grow();

  // Entries leave in the reverse order of their coming, so the one that leaves is always the last of its bucket. Both
  // lists are compact, since the instructions of a long function lie far apart in memory.
  std::vector<Entry> history;
  std::vector<uint32_t> buckets;
};

} // namespace talus
