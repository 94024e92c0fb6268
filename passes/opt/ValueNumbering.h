#pragma once

#include "ir/Inst.h"

#include <unordered_set>

namespace talus {

/// The instructions without regions that have run so far, found by what they compute.
class ValueNumbering {
public:
  /// An earlier instruction that computes the same; or else null, and `inst` is recorded.
  Inst* findOrAdd(Inst& inst);
  size_t mark() const { return history.size(); }
  void forgetSince(size_t mark);

private:
  struct Hash {
    size_t operator()(const Inst* inst) const { return inst->hash(); }
  };
  struct Equal {
    bool operator()(const Inst* left, const Inst* right) const;
  };

  std::unordered_set<Inst*, Hash, Equal> table;
  std::vector<Inst*> history;
};

} // namespace talus
