#pragma once

#include "ir/Function.h"

namespace talus {

/// `uses` are the counts of the function's. Gives whether it changed the `while`.
bool ignoreExitValues(const Inst& loop, const ValueTable<unsigned>& uses);

} // namespace talus
