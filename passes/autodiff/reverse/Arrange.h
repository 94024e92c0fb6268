// Rewrites a prepared function so that its reverse can move each adjoint where the function moves its array.
#pragma once

#include "passes/autodiff/Differentiator.h"

namespace talus::autodiff {

/// Inlines the calls that would hide from `UndoneArrays` how a loop changes an array, or that it needs one whole.
/// Gives whether there were any.
bool inlineAroundWholeArrays(Differentiator& differentiator, Function& function);

/// Makes each aggregate where it is used, each move of an array plain to see, and each choice of arrays a chooser.
/// Gives whether the function has any array.
bool arrangeArrays(Function& function);

} // namespace talus::autodiff
