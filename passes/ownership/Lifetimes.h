// Where each owned value moves, is copied, or ends.
#pragma once

#include "passes/ownership/Borrows.h"

#include <unordered_map>

namespace talus::ownership {

struct Lifetimes {
  /// What surrounds one instruction, in this order.
  struct Actions {
    /// The positions of the consumed operands that cannot be moved.
    std::vector<size_t> copiedOperands;
    /// The values to destroy before it, and after it.
    Values endBefore;
    Values endAfter;
  };
  std::unordered_map<const Inst*, Actions> actions;
  std::unordered_map<const Block*, Values> endAtStart;

  /// Each holds on at least one path.
  ValueTable<bool> isMoved;
  ValueTable<bool> isDestroyed;
  /// The borrowed values that need memory of their own: their root could move but for them, or they are used after the
  /// `tape_release` that frees them.
  Values obstacles;
};

Lifetimes findLifetimes(const Function& function, const Borrows& borrows);

} // namespace talus::ownership
