#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// Checks that C has a form of each type of an `@extern(c)` function.
void checkCTypes(const FuncDecl& function, Diagnostics& diagnostics);

} // namespace talus::sema
