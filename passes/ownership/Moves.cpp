#include "passes/ownership/Moves.h"

#include "passes/ownership/Lifetimes.h"

#include <algorithm>

namespace talus::ownership {

Moves::Moves(Function& function) {
  ValueTable<bool> mustOwn;
  while (true) {
    Borrows borrows(function, mustOwn);
    Lifetimes lifetimes = findLifetimes(function, borrows);
    for (const Value* obstacle : lifetimes.obstacles) mustOwn[obstacle] = true;
    if (!lifetimes.obstacles.empty()) continue;

    walk(function, [&](Inst& inst) {
      for (const Value* result : inst.results) borrowed[result] = borrows.isBorrowed(result);
      auto actions = lifetimes.actions.find(&inst);
      for (size_t i = 0; i < inst.operands.size(); ++i) {
        if (inst.operands[i]->type.isTrivial() || !consumesOperand(inst, i)) continue;
        if (actions == lifetimes.actions.end() || std::ranges::count(actions->second.copiedOperands, i) == 0)
          moved.emplace(&inst, i);
      }
      // `Borrows` has marked what is lent, which only code generation may see.
      if (inst.op == Op::Yield) inst.set(&op::Yield::lent, {});
    });
    return;
  }
}

} // namespace talus::ownership
