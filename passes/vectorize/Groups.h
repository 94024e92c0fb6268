// Writes the loop that runs a `for`'s iterations in groups.
#pragma once

#include "passes/vectorize/Variance.h"

#include <functional>

namespace talus::vectorize {

/// A loop that has been cut into phases, and all that is known of it.
struct CutLoop {
  const Inst& loop;
  const std::vector<Dependence>& dependences;
  const Uses& uses;
  const Schedule& schedule;
  const Phases& phases;
  const Variance& variance;
};

/// Adds a call that runs the iterations begin ..< end only for their checks, from these carried values.
using FaultSearch = std::function<void(Builder&, Value* begin, Value* end, ValueSpan carried)>;

struct Groups {
  /// The carried values after the groups. None runs if the loop is too short, or if its lanes would collide.
  Values results;
  /// How many iterations they have run. Scalar code does the others.
  Value* done = nullptr;
  /// The loop over the groups, and those over their lanes.
  const Inst* loop = nullptr;
  std::vector<const Inst*> serialLoops;
  std::vector<const Inst*> maskLoops;
};

/// `search` may be empty.
Groups writeGroups(Builder& builder, const CutLoop& source, unsigned width, const FaultSearch& search);

} // namespace talus::vectorize
