#pragma once

#include "frontend/sema/decls/Names.h"

namespace talus::sema {

/// Checks what depends on the order in which a checked body runs: that a variable is set before it is read, and a
/// constant only once; that a result is returned; that a `guard` leaves. It needs the captures, and covers the closures
/// and functions inside the body too.
void checkFlow(FuncDecl& function, Diagnostics& diagnostics);

} // namespace talus::sema
