// Rewrites a prepared function so that its reverse can move each adjoint where the function moves its array.
#pragma once

#include "ir/Function.h"

namespace talus::autodiff {

/// Makes each aggregate where it is used, each move of an array plain to see, and each choice of arrays a chooser.
/// Gives whether the function has any array.
bool arrangeArrays(Function& function);

} // namespace talus::autodiff
