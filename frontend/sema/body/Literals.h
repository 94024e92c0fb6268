// Expressions that put a value together from parts, and hand the expected type down to them. In
//
//   let a: [(Float, Int?)] = [(1, nil), (2, 3)]
//
// the array gives `(Float, Int?)` to each tuple, and each tuple gives `Float` and `Int?` to its elements. Numbers are
// left to `Inference::typedNumber`.
#pragma once

#include "frontend/sema/body/Conversions.h"

namespace talus::sema {

class Literals {
public:
  Literals(ExprChecker& checker, ExprBuilder& build, Conversions& conversions)
      : checker(checker), build(build), conversions(conversions) {}

  Expr* checkArray(ArrayExpr& array, const Type* expected);
  Expr* checkTuple(TupleExpr& tuple, const Type* expected);
  Expr* checkNil(Expr& nil, const Type* expected);
  Expr* checkInterpolation(InterpolationExpr& text);
  /// Its branches find their common type as an array's elements do.
  Expr* checkTernary(TernaryExpr& ternary, const Type* expected);

private:
  const Type* checkAlike(const std::vector<Expr**>& slots, const Type* expected);

  ExprChecker& checker;
  ExprBuilder& build;
  Conversions& conversions;
  Inference& inference = build.inference;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema
