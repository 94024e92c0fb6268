// A copy of one loop in a function of its own, where it can be prepared for lanes and then thrown away if they do not
// pay.
#pragma once

#include "ir/Module.h"
#include "passes/analysis/Effects.h"
#include "passes/vectorize/Groups.h"

namespace talus::vectorize {

class Draft {
public:
  /// The copy has its calls inlined, and its checks and invariants moved out. Throws a `Refusal` if it has an effect.
  Draft(const Function& home, const Inst& original, EffectAnalysis& effects);

  Function function;
  /// The copy.
  Inst* loop = nullptr;

  /// Puts the code of the groups in the place of the copy.
  void replaceLoop(const Block& code, const Groups& groups);
  /// Adds that code before the original, which is left with the iterations that the groups have not run.
  void insertBefore(Builder& builder, Inst& original) const;

private:
  /// The values from around the original that the function takes as arguments.
  Values inputs;
};

/// Lanes reach their checks in another order than scalar code does. So where one fails, a scalar loop that has nothing
/// but the checks finds the fault to report. Empty if there is no need, or if the checks read what the loop changes.
FaultSearch makeFaultSearch(Module& module, const Function& home, const Inst& loop, EffectAnalysis& effects);
} // namespace talus::vectorize
