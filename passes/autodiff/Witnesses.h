// A witness tells other modules which functions are the derivatives of a public one:
//
//   func @f(…) [public] [differentiable wrt 0]     =>     differentiability_witness [public] [wrt 0] … @f {
//                                                           jvp: @f.$jvp.p0.r0, vjp: @f.$vjp.p0.r0
//                                                         }
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Checks each `@differentiable` function, and defines the witnesses of those, and of rules, that are public.
void defineWitnesses(Differentiator& differentiator, Diagnostics& diagnostics);

} // namespace talus::autodiff
