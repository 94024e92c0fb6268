// `--trap-kinks`: stops a derivative at each point where a convention, and not calculus, decides it.
//
//   %y = math [abs] %x      =>      check "'abs' or 'norm' is at its kink…" (not_equal %x, 0.0)
//                                   %y = math [abs] %x
//
// The checks go into the copy that is about to be differentiated, so a plain call of the function has none.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// `highestOrder` is that of the derivatives that will be taken of the function at once.
void trapKinks(Differentiator& differentiator, Function& function, const Activity& activity, unsigned highestOrder);

} // namespace talus::autodiff
