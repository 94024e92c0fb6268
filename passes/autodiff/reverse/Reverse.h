#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

void buildVjp(Differentiator& differentiator, SplitVjp target, Function& original, const Selection& selection,
              const Indices& kept);
void buildBothSweeps(Differentiator& differentiator, Function& target, Function& original, const Selection& selection);

} // namespace talus::autodiff
