// Finds the values of a loop's parallel phases that differ from lane to lane. The others are computed once for a group.
#pragma once

#include "passes/vectorize/Phases.h"

#include <set>

namespace talus::vectorize {

/// How an inner `for` runs, if its bounds differ among the lanes.
enum class Stepping : uint8_t {
  /// They do not.
  Together,
  /// All lanes share one index, which passes over all their ranges.
  SharedIndex,
  /// They share a count of steps, which each adds to its own `begin`.
  SharedSteps,
};

class Variance {
public:
  Variance(const Inst& loop, const std::vector<Dependence>& dependences, const Phases& phases);

  bool varies(const Value* value) const { return varying.lookup(value); }
  bool anyVaries(ValueSpan values) const;
  /// If the value is a version or a row of a shared array: what is known of that array.
  const Dependence* sharedArrayOf(const Value* value) const { return shared.lookup(value); }

  Stepping steppingOf(const Inst& loop) const;
  /// Whether some lanes may leave the inner loop before others.
  bool diverges(const Inst& loop) const;
  /// For `index - begin` of an inner loop with shared steps: that loop.
  const Inst* stepCountedBy(const Inst& inst) const;

  /// Whether each lane has records of its own, as scalar code would, since code outside the loop may read them or has
  /// written them. Otherwise one record holds the whole group's values.
  bool hasOwnRecords(int64_t layout) const { return ownRecords.contains(layout); }
  bool fieldVaries(int64_t layout, size_t field) const { return fields.contains({layout, field}); }

private:
  void visit(const Block& block, bool isMasked);
  void visit(const Inst& inst, bool isMasked);
  void visitIf(const Inst& inst, bool isMasked);
  void visitLoop(const Inst& inst, bool isMasked);
  void visitTape(const Inst& inst);
  void mark(const Value* value);
  /// Whether a result that may be this value must vary.
  bool passesVariance(const Value* value) const;

  const Value* index;
  LoopInterior interior;
  ValueTable<bool> varying;
  ValueTable<const Dependence*> shared;
  ValueTable<const Inst*> loopOfIndex;
  std::set<int64_t> ownRecords;
  std::set<std::pair<int64_t, size_t>> fields;
  /// How many `tape_mark`s of the loop have not met their release yet.
  unsigned openMarks = 0;
  bool isSettled = false;
};

/// The type with lanes in place of all its scalars and tapes. Null if it has no such form.
Type wideType(Type type, unsigned width);

} // namespace talus::vectorize
