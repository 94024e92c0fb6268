#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// Resolves one of the module's own declarations, and checks that it is well formed where it stands.
void checkDeclaration(Decl& decl, Declarations& declarations);

/// The rules for a resolved function, which may be a local one.
void checkFunctionForm(FuncDecl& function, Diagnostics& diagnostics);

} // namespace talus::sema
