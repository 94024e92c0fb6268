// Chooses the arrays that the reverse sweep rolls back, where it would otherwise store a copy in each pass of a loop.
//
//   for i in 1..<n { a[i] = f(a, i) }      if f is `@recompute`, its reverse needs all of `a` as it was in pass i
#pragma once

#include "passes/autodiff/Activity.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/BodyFacts.h"

#include <unordered_set>

namespace talus::autodiff {

/// The values that the reverse of an active instruction needs as they are, and not just some of their elements.
Values neededWhole(const Inst& inst);

class UndoneArrays {
public:
  UndoneArrays(const Function& function, const Activity& activity, const BodyFacts& facts);

  /// Whether this version of an array is one of them.
  bool contains(const Value* array) const { return arrays.contains(array); }
  /// The positions of those that are.
  Indices among(ValueSpan values) const {
    return positionsWhere(values.size(), [&](size_t i) { return contains(values[i]); });
  }
  /// Whether the instruction, or one in its regions, takes one of them over.
  bool areChangedBy(const Inst& inst) const { return changers.contains(&inst); }

private:
  std::unordered_set<const Value*> arrays;
  std::unordered_set<const Inst*> changers;
};

} // namespace talus::autodiff
