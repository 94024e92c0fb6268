// A name of functions that is used as a value. It is checked as the closure that calls it, so overloads, generics,
// defaults and conversions work as in any call:
//
//   a.map(sin)        a.map { sin($0) }
//   a.map(p.scaled)   let base = p; a.map { base.scaled($0) }
//
// If the closure then only passes its parameters on, the function itself takes its place.
#pragma once

#include "frontend/sema/body/Calls.h"

namespace talus::sema {

class FunctionValues {
public:
  FunctionValues(ExprBuilder& build, const Scopes& scopes, Conversions& conversions, Calls& calls)
      : build(build), scopes(scopes), conversions(conversions), calls(calls) {}

  /// With no `expected` function type, the functions are narrowed to one by a guess.
  Expr* check(Callee& functions, const Type* expected);

private:
  const Type* guessFunctionType(Overloads& functions);
  Expr* forward(Callee& functions, Operands operands, const Type* result);

  ExprBuilder& build;
  const Scopes& scopes;
  Conversions& conversions;
  Calls& calls;
  Inference& inference = build.inference;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema
