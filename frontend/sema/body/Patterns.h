// Checks a pattern against the type of what it matches, and gives its variables their types. Shorthands are written
// out, so that a checked pattern has the shape of its type:
//
//   .red    against  Color?    .some(.red)
//   nil     against  Int?      .none
//   1..<5   against  Int       the test `1 <= subject && subject < 5`
#pragma once

#include "frontend/sema/body/Operators.h"

namespace talus::sema {

class Patterns {
public:
  Patterns(ExprChecker& checker, ExprBuilder& build, Scopes& scopes, NameLookup& names, MemberLookup& members,
           Conversions& conversions, Calls& calls, Operators& operators)
      : checker(checker), build(build), scopes(scopes), names(names), members(members), conversions(conversions),
        calls(calls), operators(operators) {}

  /// May replace `pattern`. Its variables are not in scope yet.
  void checkPattern(Pattern*& pattern, const Type* type);
  void declareVariables(Pattern& pattern, bool mayShadow = false);
  /// For `case .a(let x), .b(let x)`: makes `other` bind the very variables of `first`.
  void shareVariables(Pattern& first, Pattern& other);

private:
  void checkTuplePattern(TuplePattern& tuple, const Type* type);
  void checkEnumPattern(Pattern*& pattern, const Type* type);
  void checkPayload(EnumPattern& pattern, const Type* type);
  void checkExprPattern(Pattern*& pattern, const Type* type);
  Expr* makeTest(VarDecl& subject, Expr* value);

  ExprChecker& checker;
  ExprBuilder& build;
  Scopes& scopes;
  NameLookup& names;
  MemberLookup& members;
  Conversions& conversions;
  Calls& calls;
  Operators& operators;
  Inference& inference = build.inference;
  Diagnostics& diagnostics = inference.diagnostics;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema
