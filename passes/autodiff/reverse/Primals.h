#pragma once

#include "ir/edit/Results.h"
#include "passes/autodiff/Differentiator.h"
#include "passes/autodiff/reverse/Explanation.h"
#include "passes/autodiff/reverse/StoragePolicy.h"

#include <deque>

namespace talus::autodiff {

/// Brings values of the forward sweep to the reverse one, as they are asked for.
///
/// It keeps a frame for each block that the sweep is inside. A value is restored in the frame of the block that defines
/// it, so what does not change in a loop is stored once. If it is not recomputed, it travels as the frame's kind says:
///
///   direct    the reverse code is in the same block, and just uses the value
///   split     in one record on the tape, whose address the forward function returns
///   arm       as one more result of the `if`, which the frame around that then restores
///   counted   in record i - begin of an allocation that is made before the `for`
///   linked    in a record for each pass of the `while`, which also holds the address of the one before
///
/// Which values those are is known only once the block has been swept. So a `tape_load` starts with no results and
/// gains one for each, and additions to the forward code wait in blocks of their own. `leave` puts it all together.
class Primals {
public:
  Primals(Differentiator& differentiator, Function& function, BodyFacts& facts, const StoragePolicy& policy,
          Explanation& explanation)
      : differentiator(differentiator), function(function), facts(facts), policy(policy), explanation(explanation) {}

  /// The reverse code follows the forward code in the same block. If `freesTape`, the block leaves the tape as it was.
  void enterDirect(Block& forward, bool freesTape);
  /// The function's body, with the reverse code in another function, whose first argument is the tape. `leave` adds
  /// the tape to what the body returns.
  void enterSplit(Block& forward, Block& reverse);
  /// An arm of an `if`, whose values leave as further results.
  void enterArm(Inst& branch, size_t arm, Block& reverse);
  /// The body of a `for`, whose storage is made in one piece before the loop.
  void enterCounted(Inst& loop, Block& reverse, Value* index);
  /// The body of a `while`, which carries its newest record as `link`. The reverse code reads `record`; this gives the
  /// one before it.
  Value* enterLinked(Inst& loop, const Carried& link, Block& reverse, Value* record);
  void leave();

  Builder reverseBuilder() const { return frames.back().reverse; }
  /// The value as the reverse sweep sees it.
  Value* restore(Value* value);
  Values restore(ValueSpan values);
  /// Tells that the reverse sweep has the value already.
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
    /// The `if` or loop that holds `forward`, unless the frame is direct or split.
    Inst* owner;
    Builder reverse;
    /// Of a counted frame: the index of the reverse loop.
    Value* index = nullptr;
    /// Of a linked frame: the position of the carried record.
    size_t link = 0;
    bool freesTape = false;
    unsigned tapeUsesAtEntry = 0;
    /// Whether an instruction that the sweep has passed has an effect.
    bool hasLaterWrites = false;
    std::vector<Record> records;
    std::unordered_map<const Value*, Value*> restored;
    /// Code to put before, and after, a forward instruction. What comes after null starts the block.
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
  Value* recomputeCounter(Frame& frame, Value* carried);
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
  /// Values that the reverse code or later forward code uses, so that their instructions cannot be delayed.
  ValueTable<bool> isNeededEarly;
  /// Counts the stores and calls that have left something on the tape, so that a frame knows whether to free it.
  unsigned tapeUses = 0;
};

} // namespace talus::autodiff
