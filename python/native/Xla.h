// The one custom call through which XLA runs every plan. Its attribute is the plan's number.
#pragma once

#include "Plan.h"

namespace talus::python {

/// Compiled JAX code may run a plan at any later time, so it is never freed.
size_t keepForXla(Plan plan);
void* addressOfXlaHandler();

} // namespace talus::python
