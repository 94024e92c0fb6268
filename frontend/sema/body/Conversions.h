// Writes out the implicit conversions that inference/Convertibility.h allows, so that a checked tree has none:
//
//   1       as Int?               .some(1)
//   a       as [Int?]             a.map { .some($0) }
//   f       as (Int) -> Int?      let g = f; { .some(g($0)) }
//   (1, 2)  as (x: Int, y: Int)   the same literal, with the new type
#pragma once

#include "frontend/sema/body/ExprChecker.h"
#include "frontend/sema/body/Places.h"

namespace talus::sema {

class Conversions {
public:
  Conversions(ExprChecker& checker, ExprBuilder& build, Scopes& scopes, Places& places)
      : checker(checker), build(build), scopes(scopes), places(places) {}

  /// The checked `expr` as a value of `type`; or an error.
  Expr* coerce(Expr* expr, const Type* type);
  Expr* checkAs(Expr* expr, const Type* type) { return coerce(checker.check(expr, type), type); }
  /// `value.description` if its type has one to show; else `value`.
  Expr* described(Expr* value);
  /// The text that `String(format:)` needs of what may be a `Float`; else `value`.
  Expr* asFormatArgument(Expr* value);

  using ClosureBody = std::function<Expr*(const std::vector<Argument>& parameters)>;
  /// A closure of the function type `type`. It returns what `body` makes of its parameters, converted.
  ClosureExpr* makeClosure(const Type* type, Location location, const ClosureBody& body);

private:
  Expr* asRequiredSequence(Expr* expr, const Type* type);
  // These take types that have been found to convert.
  Expr* convert(Expr* expr, const Type* to);
  Expr* convertTuple(Expr* expr, const Type* to);
  Expr* convertArray(Expr* expr, const Type* to);
  Expr* convertFunction(Expr* expr, const Type* to);

  ExprChecker& checker;
  ExprBuilder& build;
  Scopes& scopes;
  Places& places;
  Inference& inference = build.inference;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema
