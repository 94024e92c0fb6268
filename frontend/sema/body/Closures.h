// A closure takes the types that it does not write from the function type that is expected of it. In
// `a.map { $0 * 2 }` that is `(Double) -> R`, so `$0` is a Double, and checking the body then binds R. With no such
// type, the parameters and the result are variables that the body must settle.
#pragma once

#include "frontend/sema/body/Statements.h"

namespace talus::sema {

class Closures {
public:
  Closures(ExprBuilder& build, const Scopes& scopes, NameLookup& names, Statements& statements)
      : build(build), scopes(scopes), names(names), statements(statements) {}

  Expr* checkClosure(ClosureExpr& closure, const Type* expected);

private:
  bool adaptParameters(ClosureExpr& closure, const Type* wanted);
  void destructureParameter(FuncDecl& function, const Type* tuple);

  ExprBuilder& build;
  const Scopes& scopes;
  NameLookup& names;
  Statements& statements;
  Inference& inference = build.inference;
  Diagnostics& diagnostics = inference.diagnostics;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema
