#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// A `static let` is checked as a getter that computes its value. Where that takes real work, this moves the work to
/// the top-level code, which stores the value in a global before the first statement that may use it.
///
/// The getter is left as it is in a generic type, for a function value (whose code must stay in sight of
/// differentiation), and where the value may depend on itself, on a constant that is set later, or on files and
/// arguments.
void storeStaticConstants(Declarations& declarations);

} // namespace talus::sema
