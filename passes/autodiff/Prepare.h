// The step before either transform. It rewrites a copy of the function, so that they need know fewer instructions.
// An inner forward operator, for one, becomes a plain call, which is then differentiated like any other:
//
//   %y, %dy = jvp [wrt 0] %f, %x, %dx      =>     %y, %dy = apply @f.$jvp.p0.r0, %x, %dx
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// A working copy of a function, in which each active instruction is one that the transforms know.
struct Prepared {
  std::unique_ptr<Function> function;
  Activity activity;
  ConstantZeros zeros;
};

/// Active forward operators become calls, and lanes become loops. Given a `mode`, active calls of functions that have
/// rules become the rules' code; `Original` and `Trace` leave them. An opaque function's copy is just a call of it.
/// `order` is that of the series that will be made of it.
Prepared prepare(Differentiator& differentiator, Function& original, const Selection& selection, DerivativeKind mode,
                 unsigned order = 1);

} // namespace talus::autodiff
