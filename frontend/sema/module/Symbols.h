#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// Gives a symbol to every function, type and global that was resolved, and reports functions that are declared twice.
void assignSymbols(Declarations& declarations);

} // namespace talus::sema
