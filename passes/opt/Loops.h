// What the loop passes share.
#pragma once

#include "ir/Views.h"
#include "ir/edit/Rewriter.h"

#include <algorithm>

namespace talus {

/// Tells the values that one loop defines from the others. One object serves all the loops of a function in turn.
class LoopInterior {
public:
  void enter(const Inst& loop);
  bool isInvariant(const Value* value) const { return stamps.lookup(value) != stamp; }
  bool areInvariant(ValueSpan values) const {
    return std::ranges::all_of(values, [&](const Value* value) { return isInvariant(value); });
  }
  /// Counts its results as invariant from here on, because it moves out of the loop.
  void release(const Inst& inst);

private:
  /// The values of the current loop have the current stamp, so `enter` need clear nothing.
  ValueTable<unsigned> stamps;
  unsigned stamp = 0;
};

inline std::span<Inst* const> allButTerminator(const Block& block) {
  return std::span(block.insts).first(block.insts.size() - 1);
}

/// Whether it is a `for` with no loop inside.
bool isInnermostFor(const Inst& inst);
/// Whether it may run where it would not have, at little cost: it is pure, needs no check, and allocates nothing.
bool canSpeculate(const Inst& inst);
/// Whether it is a write that nothing outside the program can see.
inline bool isTapeWrite(const Inst& inst) { return inst.op == Op::TapeStore || inst.op == Op::TapeRelease; }
/// Whether it calls the math library.
bool isSlowMath(const Inst& inst);
/// If one arm of a branch always stops the program and the other does nothing: the number of that arm.
std::optional<size_t> stoppingArm(const Inst& inst);

/// `a` or `b`, whichever is greater.
Value* greaterOf(Builder& builder, Value* a, Value* b);
/// How often the body of a `for` runs.
Value* tripCount(Builder& builder, const Loop& loop);

/// Adds the loop, and whatever must run only if the loop's body does. Gives what stands for the loop's results.
using GuardedBody = FunctionRef<Values(Builder&)>;
/// Puts `if begin < end { fill } else { yield initial }` in the place of a `for`, which the visitor must then drop.
void guardLoop(Rewriter& rewriter, Builder& builder, Inst& loop, GuardedBody fill);

/// The `update` with which a `for` sets element i of a carried array in iteration i, if that is the array's only use.
Inst* elementwiseUpdate(const Loop& loop, size_t carried, const ValueTable<unsigned>& uses);

} // namespace talus
