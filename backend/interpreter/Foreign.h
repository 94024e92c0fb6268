#pragma once

#include "backend/interpreter/Datum.h"
#include "ir/Function.h"

namespace talus::interpret {

/// Calls the code at `address`, by the convention of `function`, which is C's or the runtime's.
Data callForeign(const Function& function, void* address, const Data& arguments);

} // namespace talus::interpret
