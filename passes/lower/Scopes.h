#pragma once

#include "ir/Function.h"

#include <unordered_map>

namespace talus {

/// Finds what each `if` and loop has to hand on: the variables that it assigns, and the values that it defines, of
/// those that are mentioned outside it too. The function's entry has depth 0.
class Scopes {
public:
  explicit Scopes(const Function& function);

  const Values& assignedBy(const Inst& inst) const { return assigned.at(&inst); }
  /// Instructions with no operands whose results are used outside their blocks. They move to the entry, where they
  /// are still seen to be constants.
  const std::vector<Inst*>& hoisted() const { return hoistedInsts; }
  bool isHoisted(const Inst& inst) const { return !inst.results.empty() && scopes.lookup(inst.result()).isHoisted; }

private:
  struct Scope {
    /// The number of blocks that had been entered at its first mention.
    unsigned firstMention = 0;
    /// Of the innermost block that holds every mention.
    unsigned depth = 0;
    bool isHoisted = false;
    /// Keeps it from being listed twice for one instruction.
    const Inst* lastListedBy = nullptr;
  };

  void findScopes(const Block& block);
  void mention(Value* value);
  void findAssignments(const Block& block, unsigned depth, Values& found);

  ValueTable<Scope> scopes;
  /// The numbers of the blocks around the current instruction, in the order in which they were entered.
  std::vector<unsigned> openBlocks;
  unsigned blocksEntered = 0;
  std::vector<Inst*> hoistedInsts;
  std::unordered_map<const Inst*, Values> assigned;
};

inline bool isLiteral(const Inst& inst) {
  return inst.op == Op::Constant || inst.op == Op::Default || inst.op == Op::FunctionRef;
}

} // namespace talus
