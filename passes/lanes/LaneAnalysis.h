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
  unsigned visitedInRound = 0;
};

class LaneAnalysis {
public:
  /// Functions in `excluded` hold lanes of their own, which must not be mixed up with these.
  explicit LaneAnalysis(const std::unordered_set<const Function*>& excluded) : excluded(excluded) {}

  /// The instance whose first parameter varies. Null if the lanes would part: at a branch, a subscript or an opaque
  /// call.
  Instance* analyze(Function& body);

  /// Null for a call that has no body to follow.
  Instance* calleeOf(const Inst& call, const Instance& caller);
  bool fieldVaries(const Inst& tapeInst, size_t field) const {
    return fields.contains({tapeInst.attributes.integer, field});
  }

private:
  Instance& instanceOf(Function& function, std::vector<bool> varyingParameters);
  void visit(Instance& instance);
  void visit(const Inst& inst, Instance& instance);
  void visitCall(const Inst& inst, Instance& instance);
  void visitTape(const Inst& inst, Instance& instance);
  void mark(const Value* value, Instance& instance);
  void flow(ValueSpan from, ValueSpan to, Instance& instance);
  void set(bool& flag);

  const std::unordered_set<const Function*>& excluded;
  std::map<std::pair<Function*, std::vector<bool>>, Instance> instances;
  /// By layout and position.
  std::set<std::pair<int64_t, size_t>> fields;
  unsigned round = 0;
  bool isSettled = false;
  bool lanesPart = false;
};

/// The type with lanes in place of its floating-point numbers, or of itself if it is a scalar. Null if there is none.
Type withLanes(Type type, unsigned width);

} // namespace talus::lanes
