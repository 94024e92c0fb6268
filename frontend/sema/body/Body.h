// Checks the body of a function, with the closures and functions inside it, and rewrites it to a checked tree.
//
// The work is split by the kind of construct. A piece uses only pieces that are listed above it, and reaches a
// subexpression of any kind through the interface ExprChecker.
//
//   ExprBuilder      makes checked nodes
//   Places           reads of variables, captures, and what may be changed
//   Conversions      implicit conversions
//   Literals         arrays, tuples, `nil`, interpolation and `?:`
//   References       names and members
//   Calls            calls and subscripts
//   FunctionValues   a function's name as a value
//   Operators        operators and assignment
//   Patterns         patterns, and the variables that they bind
//   Statements       bodies, statements and their scopes
//   Closures         closure expressions
#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// Infers the function's result if it has none yet, and enters it in `Declarations::checkedBodies`. The body's errors
/// go to `diagnostics`; those of declarations that it resolves on the way go to the module's.
void checkFunctionBody(FuncDecl& function, Declarations& declarations, Diagnostics& diagnostics);

} // namespace talus::sema
