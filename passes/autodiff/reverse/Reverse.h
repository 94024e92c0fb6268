#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Gives bodies to a VJP and its reverse function, which gets the `kept` parameters again.
void buildVjp(Differentiator& differentiator, SplitVjp target, Function& original, const Selection& selection,
              const Indices& kept);
/// Gives `target` a body that runs forward and then backward.
void buildBothSweeps(Differentiator& differentiator, Function& target, Function& original, const Selection& selection);

} // namespace talus::autodiff
