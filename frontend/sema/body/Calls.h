// Calls and subscripts. For `a.reduce(0, +)`, this
//  1. has References find the functions that `a.reduce` can mean, and drops those with other labels;
//  2. if several are left, checks the operands that know their own types, and has the Resolver choose;
//  3. passes each operand to its parameter, with closures and function names last;
//  4. builds a CallExpr, with defaults filled in and variadic arguments in an array.
#pragma once

#include "frontend/sema/body/Conversions.h"
#include "frontend/sema/body/Elementwise.h"
#include "frontend/sema/body/References.h"
#include "frontend/sema/overloads/Resolver.h"

namespace talus::sema {

class Calls {
public:
  Calls(ExprChecker& checker, ExprBuilder& build, const Scopes& scopes, MemberLookup& members, Places& places,
        Conversions& conversions, References& references)
      : checker(checker), build(build), scopes(scopes), members(members), places(places), conversions(conversions),
        references(references), elementwise(*this, checker, build, members, places, conversions) {}

  Expr* checkApply(ApplyExpr& apply, const Type* expected);
  Expr* checkSubscript(SubscriptExpr& subscript, const Type* expected);

  /// Calls the best of `functions`, or reports why there is none.
  Expr* call(Callee& functions, Operands& operands, const Type* expected);
  /// The best of `functions`; null, with no message, if there is none. The operands can be used again either way.
  const Candidate* tryChoose(const Overloads& functions, Operands& operands, const Type* expected = nullptr);
  Expr* callCandidate(const Candidate& candidate, const Callee& functions, Operands& operands, const Type* expected);
  /// Checks an operand, unless it needs its parameter's type. Of a name of functions, it only does the lookup.
  void precheck(Operand& operand, const Type* hint);

private:
  std::optional<Choice> choose(const Overloads& functions, Operands& operands, const Type* expected);
  Expr* callValue(Expr* callee, Operands& operands, Location location);
  Expr* delegate(Expr* self, Expr* made);
  void passAll(Operands& operands, const TypeList& types, const std::vector<bool>& inouts, const Type* result,
               const Type* expected);
  Expr* pass(Operand& operand, const Type* type, bool isInout);
  bool waitsForFunction(const Expr& argument, const Type* type);
  void applyHint(const Type* result, const Type* expected);
  Expr* buildCall(FuncDecl& function, Instance& instance, std::vector<Expr*> arguments, const Callee& functions);

  ExprChecker& checker;
  ExprBuilder& build;
  const Scopes& scopes;
  MemberLookup& members;
  Places& places;
  Conversions& conversions;
  References& references;
  Inference& inference = build.inference;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
  Resolver resolver{solver, members};

public:
  Elementwise elementwise;
};

} // namespace talus::sema
