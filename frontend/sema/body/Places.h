// Who may read and change which variable. A *place* is a variable or a part of one, like `a[i].x`. It can be changed if
// each step can: `a` is a `var` of this very function, and `x` is a `var` whose setter is in sight.
//
// The rules for captures are here too. A closure that is written as an argument shares the variables that it changes,
// and passes/lower/LendCaptures.cpp sees to it that it does not outlive the call. All else is captured by value.
// A nested function sees a `var` as it was at the function's declaration:
//
//   var n = 1
//   func f() -> Int { n }     // reads a snapshot of `n`
//   n = 2                     // f() is still 1
#pragma once

#include "frontend/sema/body/ExprBuilder.h"
#include "frontend/sema/lookup/MemberLookup.h"
#include "frontend/sema/overloads/Operand.h"

namespace talus::sema {

class Places {
public:
  Places(ExprBuilder& build, const Scopes& scopes, const MemberLookup& members)
      : build(build), scopes(scopes), members(members) {}

  Expr* readLocal(VarDecl& variable, Location location);
  /// To the top-level code it is a local. A function may read only a constant, which thereby becomes a global.
  Expr* readTopLevel(VarDecl& variable, Location location);

  /// Reports why the checked `place` cannot be changed, and then gives false. With `isInitialization`, the change is a
  /// plain assignment, which may be the one that sets a `let`.
  bool requireMutable(Expr& place, bool isInitialization = false);
  /// `&place`, if it is mutable.
  Expr* makeInOut(Expr* place);
  /// Reports a call that is given overlapping places as `inout`, as in `swap(&a[i], &a[j])`. `self` may be null.
  void checkExclusiveAccess(const std::vector<Expr*>& arguments, Expr* self);
  /// Lets each closure among the checked operands of one call see what the others change. Reports one that changes
  /// what the call does too, or that changes anything if the operands `areStored` in a struct or an enum.
  void shareAmongClosures(const Operands& operands, const Expr* changedSelf, bool areStored);

private:
  bool share(const VarDecl& variable, Location location);

  ExprBuilder& build;
  const Scopes& scopes;
  const MemberLookup& members;
  Inference& inference = build.inference;
  Diagnostics& diagnostics = inference.diagnostics;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
};

} // namespace talus::sema
