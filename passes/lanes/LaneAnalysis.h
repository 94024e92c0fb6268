// Finds the values that differ from lane to lane, through calls and through the tape.
#pragma once

#include "ir/Function.h"

#include <map>
#include <set>
#include <unordered_set>

namespace talus::lanes {

/// A function, as called with some arguments that vary.
struct Instance {
  Function* function;
  std::vector<bool> varyingParameters;
  std::vector<bool> varyingResults;
  ValueTable<bool> varying;
  /// Whether it, or something that it calls, has to be written anew.
  bool changes = false;
  /// Whether it, or something that it calls, reads or writes a record that has lanes.
  bool hasWideRecords = false;
  unsigned visitedInRound = 0;
};

class LaneAnalysis {
public:
  /// Nothing may vary in the `excluded` functions, which had a `lane_map` and so may hold lanes of their own.
  explicit LaneAnalysis(const std::unordered_set<const Function*>& excluded) : excluded(excluded) {}

  /// Gives the instance whose first parameter varies. Null if the lanes would part, that is, if they could not all run
  /// the same instructions: a condition, a subscript or an argument of an opaque call varies.
  Instance* analyze(Function& body);

  /// Null for a call that has no body to follow.
  Instance* calleeOf(const Inst& call, const Instance& caller);
  /// Whether the lanes take turns in this call, and go on together after it. That is the linear solve of an implicit
  /// derivative, where they would part: its result has the shape of its first argument, in each lane.
  bool takesTurns(const Inst& call, const Instance& caller);
  bool fieldVaries(int64_t layout, size_t field) const { return fields.contains({layout, field}); }

private:
  Instance& instanceOf(Function& function, std::vector<bool> varyingParameters);
  void visit(Instance& instance);
  void visit(const Inst& inst, Instance& instance);
  void visitCall(const Inst& inst, Instance& instance);
  void visitIf(const Inst& inst, Instance& instance);
  void visitLoop(const Inst& inst, Instance& instance);
  void visitMove(const Inst& inst, Instance& instance);
  void visitTape(const Inst& inst, Instance& instance);
  void mark(const Value* value, Instance& instance);
  void flow(ValueSpan from, ValueSpan to, Instance& instance);
  /// Makes the flag true, and asks for another round if it was false.
  void set(bool& flag);

  const std::unordered_set<const Function*>& excluded;
  std::map<std::pair<Function*, std::vector<bool>>, Instance> instances;
  /// The fields of tape records that vary, by layout and position.
  std::set<std::pair<int64_t, size_t>> fields;
  /// For each such solve, whether the lanes would part in it.
  std::map<const Function*, bool> parting;
  unsigned round = 0;
  bool isSettled = false;
  bool lanesPart = false;
};

/// The type with lanes in place of its floating-point numbers, or of itself if it is a scalar. Null if there is none.
Type withLanes(Type type, unsigned width);

} // namespace talus::lanes
