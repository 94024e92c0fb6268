// Keeps the derivative of a call of another module from costing the size of an array that it only reads.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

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
