// Chooses the arrays that the reverse sweep rolls back, where it would otherwise store a copy in each pass of a loop.
//
//   for i in 1..<n { a[i] = f(a, i) }      if f is `@recompute`, its reverse needs all of `a` as it was in pass i
//
// This goes through calls. A VJP can be asked to undo some of its owned parameters: its reverse function then takes
// the arrays that the function gave, and gives back those parameters as they were.
#pragma once

#include "ir/Views.h"
#include "passes/autodiff/Differentiator.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/BodyFacts.h"

#include <unordered_set>

namespace talus::autodiff {

inline bool changesAnArray(const Inst& inst) {
  return inst.op == Op::Update || inst.op == Op::Take || inst.op == Op::ArrayAppend || inst.op == Op::ArrayDropLast;
}

/// The callee of an `apply`, if its derivative comes from its body.
inline const Function* transparentCallee(const Inst& inst) {
  const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
  return callee && !isOpaque(*callee) ? callee : nullptr;
}

/// Whether the reverse of the function, or of one that it passes arrays to, may need an array whole.
bool needsWholeArrays(Differentiator& differentiator, const Function& function);

class UndoneArrays {
public:
  /// The caller has asked for the `parameters` to be undone.
  UndoneArrays(Differentiator& differentiator, const Function& function, const Activity& activity,
               const BodyFacts& facts, const Indices& parameters);

  /// Whether this version of an array is one of them.
  bool contains(const Value* array) const { return arrays.contains(array); }
  /// The positions of those that are.
  Indices among(ValueSpan values) const {
    return positionsWhere(values.size(), [&](size_t i) { return contains(values[i]); });
  }
  /// Whether the instruction, or one in its regions, takes one of them over.
  bool areChangedBy(const Inst& inst) const { return changers.contains(&inst); }
  /// Whether the sweep takes the instruction's change back. For any other changer, it stores the array before that.
  bool inverts(const Inst& inst) const { return inverted.contains(&inst); }

private:
  std::unordered_set<const Value*> arrays;
  std::unordered_set<const Inst*> changers;
  std::unordered_set<const Inst*> inverted;
};

} // namespace talus::autodiff
