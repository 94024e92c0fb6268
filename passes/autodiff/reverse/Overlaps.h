// An adjoint can be lent to a callee only once. So where two arguments of a call may be parts of one array, the call
// goes to a copy of the callee that takes that array, and picks the parts itself:
//
//   %row = extract %m[%i]                 func @f.$merged(%m, %i) { … the body of @f, on %m and (extract %m[%i]) … }
//   apply @f, %m, %row             =>     apply @f.$merged, %m, %i
//
// Two rows of one array are mostly distinct, and `Loans` can then lend both. So there a test chooses the copy:
//
//   apply @f, %first, %second      =>     if %i == %j { apply @f.$merged, %first } else { apply @f, %first, %second }
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Gives whether any call changed.
bool mergeOverlappingArrays(Differentiator& differentiator, Function& function, const Activity& activity);

} // namespace talus::autodiff
