#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Gives bodies to a VJP and its reverse function, as `vjpType` describes them.
void buildVjp(Differentiator& differentiator, SplitVjp target, Function& original, const Selection& selection,
              const Handover& handover);
/// Gives `target` a body that runs forward and then backward.
void buildBothSweeps(Differentiator& differentiator, Function& target, Function& original, const Selection& selection);

} // namespace talus::autodiff
