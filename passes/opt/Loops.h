// What the loop passes share.
#pragma once

#include "ir/Views.h"
#include "passes/opt/Rewriting.h"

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
  /// For an instruction that has been moved out.
  void release(const Inst& inst);

private:
  ValueTable<unsigned> stamps;
  unsigned stamp = 0;
};

/// Whether it is a `for` with no loop inside.
bool isInnermostFor(const Inst& inst);
/// Whether it may run where it would not have, at little cost: it is pure, needs no check, and allocates nothing.
bool canSpeculate(const Inst& inst);
/// Whether it is a write that nothing outside the program can see.
inline bool isTapeWrite(const Inst& inst) { return inst.op == Op::TapeStore || inst.op == Op::TapeRelease; }
/// Whether it calls the math library.
bool isSlowMath(const Inst& inst);

/// `a` or `b`, whichever is greater.
Value* greaterOf(Builder& builder, Value* a, Value* b);
/// How often the body of a `for` runs.
Value* tripCount(Builder& builder, const Loop& loop);

/// Fills the block that runs only if the loop's body does; that is, adds the loop, and gives its results.
using GuardedBody = FunctionRef<Values(Builder&)>;
/// Puts an `if` in the place of a `for`.
void guardLoop(Rewriter& rewriter, Builder& builder, Inst& loop, GuardedBody fill);

/// Adds instructions at the start of a block.
void prepend(Block& block, const Block& prefix);

/// The `update` with which a `for` sets element i of a carried array in iteration i, if that is the array's only use.
Inst* elementwiseUpdate(const Loop& loop, size_t carried, const ValueTable<unsigned>& uses);

} // namespace talus
