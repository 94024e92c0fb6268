// The passes that look at derivative operators as the user wrote them, before any optimization.
#pragma once

#include "passes/Passes.h"

namespace talus {

bool explainDefaults(Module& module, PassContext& context);
bool checkDependence(Module& module, PassContext& context);
bool settleReruns(Module& module, PassContext& context);

} // namespace talus
