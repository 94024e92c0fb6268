#pragma once

#include "ir/Module.h"
#include "support/Diagnostics.h"

namespace talus {

/// Whether the module is as `specialize` and `structure` leave it. If not, reports that `pass` comes too early.
bool requireStructured(const Module& module, std::string_view pass, Diagnostics& diagnostics);

} // namespace talus
