// Finds the uses of values. TIL keeps no lists of uses, so each answer holds for the code as it stood when asked.
#pragma once

#include "ir/Function.h"

#include <unordered_map>

namespace talus {

/// How often each value is an operand.
ValueTable<unsigned> countUses(const Function& function);

/// One operand of one instruction.
struct UseSite {
  Inst* user;
  size_t operand;
  const Block* block;
  /// The instruction whose region that block is. Null for the outermost block.
  const Inst* owner;
  /// The user's number, counting instructions from 1 in the order in which they are written.
  unsigned position;
};

/// The uses in a structured block and the regions inside it. It takes time and room in the size of that block alone.
class Uses {
public:
  explicit Uses(const Block& block) { note(block, nullptr); }

  /// In the order in which they are written.
  std::span<const UseSite> of(const Value* value) const;
  size_t count(const Value* value) const { return of(value).size(); }

private:
  void note(const Block& block, const Inst* owner);

  std::unordered_map<const Value*, std::vector<UseSite>> sites;
  unsigned position = 0;
};

/// The values that it uses, in its regions too, but does not define; in the order of their first use.
Values freeValues(const Inst& inst);
Values freeValues(const Block& block);

/// In the block and the regions inside it. To replace many values, use a `Rewriter`.
void replaceUses(const Block& block, Value* value, Value* replacement);

} // namespace talus
