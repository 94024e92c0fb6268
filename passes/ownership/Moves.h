// What `ownership` will decide for a function, for a pass that must know it earlier. Nothing is copied or destroyed.
#pragma once

#include "ir/Function.h"

#include <set>

namespace talus::ownership {

class Moves {
public:
  explicit Moves(Function& function);

  /// Whether the value only refers to memory that another owns, so that making it costs O(1).
  bool isBorrowed(const Value* value) const { return borrowed.lookup(value); }
  /// Whether the instruction takes the operand over as it is, with no copy.
  bool moves(const Inst& inst, size_t operand) const { return moved.contains({&inst, operand}); }

private:
  ValueTable<bool> borrowed;
  std::set<std::pair<const Inst*, size_t>> moved;
};

} // namespace talus::ownership
