// Most expressions know their own type. `nil`, `.zero` and `{ $0 + 1 }` do not, so they are checked after their
// neighbours, once the type that is expected of them is known.
#pragma once

#include "frontend/ast/Expr.h"

namespace talus::sema {

/// Whether `expr` is unchecked, and cannot be checked without an expected type.
bool needsContext(const ast::Expr& expr);

/// The `.identity` of an unchecked `.identity(3).transposed`; null if `expr` does not start with a dot.
const ast::MemberExpr* leadingDot(const ast::Expr& expr);

} // namespace talus::sema
