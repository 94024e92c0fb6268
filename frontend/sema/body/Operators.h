// Most operators are calls of overloaded functions. The checker provides the others itself:
//
//   a && b      a ? b : false                  a != b     !(a == b), unless a `!=` fits
//   a ?? b      an UnwrapExpr                  a += b     a = a + b, unless a `+=` fits
//   a == nil    an UnwrapExpr                  a...       a call of the library
//   a?.b        an UnwrapExpr                  a!, a = b  stay as they are
#pragma once

#include "frontend/sema/body/Calls.h"

namespace talus::sema {

class Operators {
public:
  Operators(ExprChecker& checker, ExprBuilder& build, NameLookup& names, Places& places, Conversions& conversions,
            Calls& calls)
      : checker(checker), build(build), names(names), places(places), conversions(conversions), calls(calls) {}

  Expr* checkUnary(UnaryExpr& unary, const Type* expected);
  Expr* checkBinary(BinaryExpr& binary, const Type* expected);
  Expr* checkForce(ForceExpr& force);
  Expr* checkChain(ChainExpr& chain);
  Expr* checkAssignment(AssignExpr& assign);
  /// Calls the overload of `name` that fits the `values`, which may be unchecked.
  Expr* applyOperator(Name name, Location location, std::vector<Expr*> values, const Type* expected);

private:
  Expr* checkCoalescing(BinaryExpr& binary);
  Expr* checkNilTest(BinaryExpr& binary);
  Expr* checkInequality(BinaryExpr& binary);
  Expr* checkCompoundAssignment(BinaryExpr& binary);
  Expr* checkTarget(Expr* target);

  ExprChecker& checker;
  ExprBuilder& build;
  NameLookup& names;
  Places& places;
  Conversions& conversions;
  Calls& calls;
  Inference& inference = build.inference;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema
