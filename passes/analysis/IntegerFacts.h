#pragma once

#include "ir/Function.h"

#include <limits>

namespace talus {

/// What is known of the `Int`s at one point of a forward walk: their ranges, and which are at most which.
class IntegerFacts {
public:
  /// Takes the range of a result from those of the operands.
  void noteResult(const Inst& inst);
  /// Records that low + gap ≤ high, until `forgetSince` an earlier `mark`.
  void assume(Value* low, int gap, Value* high);
  size_t mark() const { return history.size(); }
  void forgetSince(size_t mark);

  /// Whether low + gap ≤ high, in arithmetic that does not wrap.
  bool proves(Value* low, int gap, Value* high) const { return proves(low, gap, high, searchDepth); }

private:
  using Wide = __int128;
  static constexpr unsigned searchDepth = 4;

  struct Range {
    int64_t least = std::numeric_limits<int64_t>::min();
    int64_t most = std::numeric_limits<int64_t>::max();
  };
  /// A link in a value's list of bounds: value + gap ≤ other in the upper list, and other + gap ≤ value in the lower.
  struct Bound {
    Value* other;
    int gap;
    unsigned previous;
  };
  struct Known {
    Range range;
    /// The heads of its lists of upper and lower bounds: positions in `bounds`, counted from 1.
    unsigned upper = 0;
    unsigned lower = 0;
  };

  Range range(const Value* value) const;
  Range rangeOfResult(const Inst& inst) const;
  /// Any `Int` if the bounds do not fit, since the arithmetic may then wrap.
  static Range fitted(Wide least, Wide most);
  bool proves(Value* low, Wide gap, Value* high, unsigned depth) const;
  bool provesByArithmetic(Value* low, Wide gap, Value* high, unsigned depth) const;
  bool provesByBounds(Value* low, Wide gap, Value* high, unsigned depth) const;
  bool mayWrap(const op::Subtract& difference) const;

  ValueTable<Known> known;
  std::vector<Bound> bounds;
  /// What `assume` has overwritten. It has one entry for each of `bounds`, so a `mark` counts both.
  std::vector<std::pair<Value*, Known>> history;
};

} // namespace talus
