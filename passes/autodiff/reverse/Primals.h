#pragma once

#include "passes/autodiff/Differentiator.h"
#include "passes/autodiff/reverse/Explanation.h"
#include "passes/autodiff/reverse/StoragePolicy.h"

#include <deque>

namespace talus::autodiff {

/// Brings values of the forward sweep to the reverse one, as they are asked for.
///
/// It keeps a frame for each block that the sweep is inside. A value is restored in the frame of the block that defines
/// it, so what does not change in a loop is stored once.
class Primals {
public:
  Primals(Differentiator& differentiator, Function& function, BodyFacts& facts, const StoragePolicy& policy,
          Explanation& explanation)
      : differentiator(differentiator), function(function), facts(facts), policy(policy), explanation(explanation) {}

  /// The reverse code follows the forward code in the same block. If `freesTape`, the block leaves the tape as it was.
  void enterDirect(Block& forward, bool freesTape);
  /// The function's body, with the reverse code in another function. Its last result but one becomes the tape.
  void enterSplit(Block& forward, Block& reverse);
  /// An arm of an `if`, whose values leave as further results.
  void enterArm(Inst& branch, size_t arm, Block& reverse);
  /// The body of a `for`, whose storage is made in one piece before the loop.
  void enterCounted(Inst& loop, Block& reverse, Value* index);
  /// The body of a `while`, whose records form a list through its last carried value. Gives the previous record.
  Value* enterLinked(Inst& loop, Block& reverse, Value* record);
  void leave();

  Builder reverseBuilder() const { return frames.back().reverse; }
  /// The value as the reverse sweep sees it.
  Value* restore(Value* value);
  Values restore(ValueSpan values);
  void provide(Value* value, Value* restored) { frames.back().restored[value] = restored; }
  /// A zero of the shape of a forward value.
  Value* zeroLike(Builder& builder, Value* value);

  // Additions to the forward code of the innermost frame.
  Builder before(const Inst& inst) { return side(frames.back().before[&inst], inst.location); }
  Builder after(const Inst& inst) { return side(frames.back().after[&inst], inst.location); }
  Builder atEnd() { return before(frames.back().forward->terminator()); }
  /// Makes a value that was added to the forward code restorable.
  Value* adopt(Value* value);
  /// The zero of the shape of a value that was added `before` the instruction.
  Value* zeroLikeBefore(Builder& builder, const Inst& inst, Value* value);
  void noteTapeUse() { ++tapeUses; }

  /// Whether the instruction can wait until the reverse sweep reaches it, because nothing needs its results earlier.
  bool canDelay(const Inst& inst);
  /// Moves it to the end of the reverse code. Scalar arithmetic on its results follows at the end of the block.
  void delay(Inst& inst);
  bool isDirect() const { return frames.back().kind == Kind::Direct; }
  /// Call for each instruction once it has been reversed. `writes` tells whether it had an effect before that.
  void passOver(const Inst& inst, bool writes);

private:
  enum class Kind : uint8_t { Direct, Split, Arm, Counted, Linked };

  /// Values that are stored and loaded together.
  struct Record {
    Inst* load;
    Values fields;
    /// Of a counted loop.
    Inst* allocation = nullptr;
  };

  struct Frame {
    Kind kind;
    Block* forward;
    Inst* owner;
    Builder reverse;
    Value* index = nullptr;
    bool freesTape = false;
    unsigned tapeUsesAtEntry = 0;
    /// Whether an instruction that the sweep has passed has an effect.
    bool hasLaterWrites = false;
    std::vector<Record> records;
    std::unordered_map<const Value*, Value*> restored;
    /// Code to put before, and after, a forward instruction. After null is the start of the block.
    std::unordered_map<const Inst*, Block*> before;
    std::unordered_map<const Inst*, Block*> after;
    std::unordered_set<const Inst*> delayed;
  };

  Frame& enter(Kind kind, Block& forward, Inst* owner, Block& reverse);
  Builder side(Block*& block, Location location);
  size_t levelOf(const Value* value) const;
  Value* restoreAt(size_t level, Value* value);
  Value* recompute(size_t level, Value* value);
  Value* store(size_t level, Value* value);
  Record& startRecord(Frame& frame, Value* tape, Value* slot);
  Record& countedRecord(size_t level);
  Value* saveShape(Builder& builder, Builder forward, Value* value);
  void writeRecords(Frame& frame);
  void rebuild(Frame& frame);

  Differentiator& differentiator;
  Function& function;
  BodyFacts& facts;
  const StoragePolicy& policy;
  Explanation& explanation;
  std::deque<Frame> frames;
  /// Values that must be there when the forward code ends, or earlier.
  ValueTable<bool> isNeededEarly;
  unsigned tapeUses = 0;
};

} // namespace talus::autodiff
