#pragma once

#include "ir/edit/Results.h"
#include "passes/autodiff/Differentiator.h"
#include "passes/autodiff/reverse/StoragePlan.h"
#include "passes/autodiff/reverse/StoragePolicy.h"

namespace talus::autodiff {

/// Makes the `StoragePlan`, as the reverse sweep asks for values of the forward one.
///
/// It keeps a frame for each block that the sweep is inside. A value is restored in the scope of the block that defines
/// it, so what does not change in a loop is stored once. The sweep gets a stand-in, which `applyPlan` defines later.
class Primals {
public:
  Primals(Differentiator& differentiator, Function& function, BodyFacts& facts, const StoragePolicy& policy)
      : differentiator(differentiator), function(function), facts(facts), policy(policy) {}

  StoragePlan plan;

  /// The reverse code follows the forward code in the same block. If `freesTape`, the block leaves the tape as it was.
  /// Nothing will use the `discarded` values, so they need not be ready for anything.
  void enterDirect(Block& forward, Inst* owner, bool freesTape, ValueSpan discarded = {});
  /// The function's body, with the reverse code in another function, whose first argument is the tape. The plan adds
  /// the tape to what the body returns.
  void enterSplit(Block& forward, Block& reverse);
  Scope& enterArm(Inst& branch, size_t arm, Block& reverse);
  /// The body of a `for`, whose reverse loop has this index.
  void enterCounted(Inst& loop, Block& reverse, Value* index);
  /// The body of a `while`, which carries its newest record as `link`. The reverse code reads `record`; this gives the
  /// one before it.
  Value* enterLinked(Inst& loop, const Carried& link, Block& reverse, Value* record);
  /// Goes back into a scope that was left, to add to the end of its reverse code.
  void reenter(Scope& scope) { frames.push_back({&scope}); }
  void leave() { frames.pop_back(); }

  Builder reverseBuilder() const;

  /// The value as the reverse sweep sees it.
  Value* restore(Value* value);
  Values restore(ValueSpan values);
  /// Stores it in the innermost scope. That suits an array which ends in this arm, and lives on in the other.
  Value* storeHere(Value* value) { return store(frames.back(), value); }
  /// Tells that the reverse sweep has the value already.
  void provide(Value* value, Value* restored);
  void noteUndone(Value* array, Value* restored) {
    frames.back().scope->needs.push_back({Way::Undone, array, restored});
  }
  void note(Treatment treatment, const Inst& inst) { plan.treated.push_back({treatment, &inst}); }
  /// The count of a forward array, which may be gone by now.
  Value* countOf(Builder& builder, Value* array);
  /// A zero of the shape of a forward value.
  Value* zeroLike(Builder& builder, Value* value);

  // Additions to the forward code of the innermost scope.
  Builder before(const Inst& inst) { return side(frames.back().scope->before[&inst], inst.location); }
  Builder after(const Inst& inst) { return side(frames.back().scope->after[&inst], inst.location); }
  Builder atEnd() { return before(frames.back().scope->forward->terminator()); }
  /// Makes a value that was added to the forward code restorable.
  Value* adopt(Value* value);
  /// The zero of the shape of a value that was added `before` the instruction.
  Value* zeroLikeBefore(Builder& builder, const Inst& inst, Value* value);
  void noteTapeUse() { frames.back().scope->callsVjp = true; }

  /// Whether the instruction can wait until the reverse sweep reaches it, because nothing needs its results earlier.
  bool canDelay(const Inst& inst);
  /// Moves it to the end of the reverse code. Scalar arithmetic on its results follows at the end of the block.
  void delay(Inst& inst);
  bool isDirect() const { return frames.back().isDirect(); }
  /// Call for each instruction once it has been reversed. `writes` tells whether it had an effect before that.
  void passOver(const Inst& inst, bool writes);

private:
  struct Frame {
    Scope* scope;
    /// Whether an instruction that the sweep has passed has an effect.
    bool hasLaterWrites = false;
    std::unordered_map<const Value*, Value*> restored;

    bool isDirect() const { return scope->travel == Travel::Direct; }
  };

  Scope& enter(Travel travel, Block& forward, Inst* owner, Block& reverse);
  Builder side(Block*& block, Location location);
  size_t levelOf(const Value* value) const;
  Value* addNeed(Frame& frame, Way way, Value* value, Values inputs = {});
  Value* recompute(Frame& frame, Value* value);
  Value* recomputeCounter(Frame& frame, Value* carried);
  Value* store(Frame& frame, Value* value);
  Value* saveShape(Builder& builder, Builder forward, const Scope& scope, Value* value);

  Differentiator& differentiator;
  Function& function;
  BodyFacts& facts;
  const StoragePolicy& policy;
  std::deque<Frame> frames;
  /// Holds the stand-ins until they are defined.
  Block standIns;
  /// Values that the reverse code or later forward code uses, so that their instructions cannot be delayed.
  ValueTable<bool> isNeededEarly;
  ValueTable<bool> isDiscarded;
};

} // namespace talus::autodiff
