#pragma once

#include "ir/Module.h"
#include "ir/text/TextPositions.h"
#include "support/Diagnostics.h"

namespace talus {

/// Whether the module is valid TIL of some stage. Reports the first fault of each function, at its place in the
/// text if there are `positions`, and otherwise in the source.
bool verifyModule(const Module& module, Diagnostics& diagnostics, const TextPositions* positions = nullptr);

} // namespace talus
