// Expressions nest, so each piece of the body checker must be able to have a subexpression of any kind checked. This
// interface is its only way to do so, and the only dependency that runs upwards. Body.cpp implements it.
//
// Types flow both ways in one pass. For `let x: Float = 1 + 2`, `check` is given `Float` as a hint, and
// `Conversions::coerce` then insists on it. Nothing is checked twice.
#pragma once

#include "frontend/sema/overloads/Operand.h"

namespace talus::sema {

class ExprChecker {
public:
  /// Gives the checked expression, which replaces `expr` and may be another node. It need not have the `expected` type.
  /// An expression that has a type counts as checked, and comes back as it is.
  virtual Expr* check(Expr* expr, const Type* expected = nullptr) = 0;
  /// Finishes checking a name that was found to mean functions, and is not called: the `sin` of `a.map(sin)`.
  virtual Expr* functionValue(Callee& functions, const Type* expected) = 0;

protected:
  ~ExprChecker() = default;
};

} // namespace talus::sema
