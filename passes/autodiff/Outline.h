// Copies a piece of a function into a function of its own, which can then be differentiated or run again.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// A piece of a function, as a function of its own.
struct Outlined {
  Function* function;
  /// What to pass for the parameters that follow the block's own arguments.
  Values captures;
};

/// Its results are the instruction's.
Outlined outlineInstruction(Differentiator& differentiator, const Function& parent, const Inst& inst);
/// One pass of a loop: it takes the body's arguments, owning the carried ones, and gives their next values.
Outlined outlineStep(Differentiator& differentiator, const Function& parent, const Inst& loop);

} // namespace talus::autodiff
