#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// Checks that each attribute exists and may stand on `decl`, and sets the flags that it stands for.
/// An accessor also takes those of its property. `@differentiable` and `@derivative` are left to Derivatives.h.
void applyAttributes(Decl& decl, Declarations& declarations);

/// Those that a program may use.
std::vector<Name> attributeNames();

/// The attributes of a function; for an accessor, after those of its property.
std::vector<const Attribute*> attributesOf(const FuncDecl& function);

} // namespace talus::sema
