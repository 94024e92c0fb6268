#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// Checks the conformances that a type or an extension declares, and adds them to the module.
void checkConformances(GenericDecl& source, Declarations& declarations);

} // namespace talus::sema
