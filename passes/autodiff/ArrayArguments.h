// Rewrites that keep the derivative of a call from costing the size of an array that it only reads.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Where a local call gets one active array twice, calls a copy of the function that reads only the first of the two.
/// Otherwise the second would need an adjoint of its own. Gives whether any call changed.
bool mergeRepeatedArrays(Differentiator& differentiator, Function& function, const Activity& activity);

/// Another module's derivative may need a tangent or an adjoint for a nested array that is constant here. Making that
/// zero at each call in a loop would cost the array's size each time, so the call gets an alias from before the loop:
///
///                                   %alias = without_derivative %table
///   for … {                         for … {
///     apply %f, %x, %table    =>      apply %f, %x, %alias
///   }                               }
///
/// Gives the aliases. The caller counts them as varied, so that each gets one zero, which serves all passes.
Values aliasConstantArrays(Differentiator& differentiator, Function& function, const Activity& activity,
                           DerivativeKind mode);

} // namespace talus::autodiff
