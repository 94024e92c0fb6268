// Where each owned value moves, is copied, or ends.
#pragma once

#include "passes/ownership/Borrows.h"

#include <unordered_map>

namespace talus::ownership {

struct Lifetimes {
  /// What surrounds one instruction, in this order.
  struct Actions {
    /// Consumed operands that cannot be moved.
    std::vector<size_t> copiedOperands;
    Values endBefore;
    Values endAfter;
  };
  std::unordered_map<const Inst*, Actions> actions;
  std::unordered_map<const Block*, Values> endAtStart;

  /// Each holds on at least one path.
  ValueTable<bool> isMoved;
  ValueTable<bool> isDestroyed;
  /// Borrowed values that are alone in keeping a root from moving, or that outlive their place in the arena.
  Values obstacles;
};

Lifetimes findLifetimes(const Function& function, const Borrows& borrows);

} // namespace talus::ownership
