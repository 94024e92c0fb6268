// Rewrites that keep the derivative of a call from costing the size of an array that it only reads.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Where a local call gets one active array twice, calls a copy of the function that reads only the first of the two.
/// Otherwise the second would need an adjoint of its own. Gives whether any call changed.
bool mergeRepeatedArrays(Differentiator& differentiator, Function& function, const Activity& activity);

/// Another module's derivative may need a tangent or an adjoint for a constant nested array. For such a call in a loop,
/// passes an alias that is made before the loop. Gives the aliases: if they count as varied, one zero serves all
/// passes.
Values aliasConstantArrays(Differentiator& differentiator, Function& function, const Activity& activity,
                           DerivativeKind mode);

} // namespace talus::autodiff
