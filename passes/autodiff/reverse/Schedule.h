#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::autodiff {

/// A loop, as a series of steps that can each be run or reversed from the state before it.
class Steps {
public:
  virtual ~Steps() = default;

  struct Run {
    Values state;
    /// If the number of steps was only a bound: whether this run reached the last one that is not yet reversed, and
    /// then how many are left. Otherwise null.
    Value* hasEnded = nullptr;
    Value* trueCount = nullptr;
  };

  /// Runs the steps start ..< stop.
  virtual Run advance(Builder& builder, Value* start, Value* stop, const Values& state, const Values& adjoints) = 0;
  /// Gives the adjoints before the step.
  virtual Values reverse(Builder& builder, Value* step, const Values& state, const Values& adjoints) = 0;
};

/// Emits code that reverses up to `count` steps, and keeps at most `slots` states. Gives the adjoints before the first.
Values reverseOnSchedule(Module& module, Builder& builder, Steps& steps, Value* count, Value* slots,
                         const Values& state, const Values& adjoints);

} // namespace talus::autodiff
