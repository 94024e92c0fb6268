#pragma once

#include "ir/Function.h"

namespace talus {

/// Replaces the variables of a function with one block in each region by SSA values.
///
/// A value or variable may be mentioned outside the region that defines it, as long as its definition has run by
/// then. A variable whose `variable` is in no block starts anew in the innermost block that holds all its mentions.
void promoteVariables(Function& function);

} // namespace talus
