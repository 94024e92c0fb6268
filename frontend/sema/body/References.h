// Turns names and members into checked expressions, by asking lookup what they mean. In a method, `x` may become
// `self.x`, a FieldExpr; `a.count` becomes an AccessorExpr.
//
// Not every name is a value. In `Core.Matrix.identity(3)` the prefixes are a module, a type and functions, so the
// result here is a Reference, and its user says what it needs.
#pragma once

#include "frontend/sema/body/DepthLimit.h"
#include "frontend/sema/body/ExprChecker.h"
#include "frontend/sema/body/Places.h"
#include "frontend/sema/lookup/NameLookup.h"

namespace talus::sema {

/// Exactly one of these is set. After an error, it is `value`.
struct Reference {
  Expr* value = nullptr;
  const Type* type = nullptr;
  Module* module = nullptr;
  Callee functions;

  bool namesFunctions() const { return !value && !type && !module; }
};

class References {
public:
  References(ExprChecker& checker, ExprBuilder& build, DepthLimit& depth, NameLookup& names, MemberLookup& members,
             Places& places)
      : checker(checker), build(build), depth(depth), names(names), members(members), places(places) {}

  /// Checks `expr`, of any kind, as far as can be done without knowing the arguments that it is called with.
  Reference resolve(Expr* expr, Use use, const Type* expected);
  /// The member of `base`, whose type is `type`; with no `base`, a static member.
  Reference memberOf(const Type* type, Expr* base, const WrittenName& name, Use use);
  /// Functions become a function value. A type or a module is an error.
  Expr* valueOf(Reference reference, Location location, const Type* expected);

private:
  Reference resolveName(NameExpr& name, Use use, const Type* expected);
  Reference resolveMember(MemberExpr& member, Use use, const Type* expected);
  Reference resolveLeadingDot(MemberExpr& member, Use use, const Type* expected);
  Reference failOnUnknownType(const WrittenName& name);
  Reference toReference(Meaning found, Expr* base, Location location);
  void addToIndex(const Meaning& found, Location location);
  Expr* accessProperty(PropertyDecl& property, const Type* owner, Expr* base, Location location);

  ExprChecker& checker;
  ExprBuilder& build;
  DepthLimit& depth;
  NameLookup& names;
  MemberLookup& members;
  Places& places;
  Inference& inference = build.inference;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema
