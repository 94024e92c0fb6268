// A `@recompute` function that changes an array in place needs that array back, to run again. It can keep a copy, or
// store what it overwrites. The first costs the array's size, and the second has no bound in a function with loops.
#pragma once

#include "ir/Function.h"
#include "passes/analysis/Effects.h"

namespace talus::autodiff {

enum class Undoing : uint8_t {
  /// It makes a bounded number of changes.
  Always,
  /// A call is undone if it takes less work than a copy, which a trial run shows.
  IfLight,
  /// It goes through all of the array, or has an effect that rules out a trial.
  Never,
};

Undoing undoingOf(const Function& function, EffectAnalysis& effects);

} // namespace talus::autodiff
