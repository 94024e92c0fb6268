// The passes that only `-O` runs. Each gives whether it changed the module.
#pragma once

#include "passes/Passes.h"

namespace talus {

/// Replaces reads of constant globals, and flags as `repeated` the other reads that cannot come too early.
bool propagateGlobals(Module& module, PassContext& context);

} // namespace talus
