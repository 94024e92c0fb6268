// What follows from which function names what.
#pragma once

#include "frontend/sema/Declarations.h"

namespace talus::sema {

/// Fills in the `captures` of the module's local functions and closures.
void findCaptures(const std::vector<FuncDecl*>& functions);

/// Reports top-level code that, through the functions that it names, reads a global before that is set.
void checkGlobalOrder(Module& module, Diagnostics& diagnostics);

} // namespace talus::sema
