#pragma once

#include "passes/Passes.h"

namespace talus {

/// Whether the module is as `specialize` and `structure` leave it. If not, reports that `pass` comes too early.
bool requireStructured(const Module& module, const Pass& pass, Diagnostics& diagnostics);
/// Likewise, if a closure still captures a cell.
bool requireLentCaptures(const Module& module, const Pass& pass, Diagnostics& diagnostics);

} // namespace talus
