// Bodies and their statements. It opens the scopes, ends inference after each statement or condition, binds each jump
// to its target, and writes out what is implicit:
//
//   func f() -> Int { 1 }      return 1
//   init() { y = 2 }           self.x = its default; self.y = 2; return self
//   let v = if c { 1 } …       a YieldStmt at the end of each branch
#pragma once

#include "frontend/sema/body/Patterns.h"

namespace talus::sema {

class Statements {
public:
  Statements(ExprChecker& checker, ExprBuilder& build, DepthLimit& depth, Scopes& scopes, NameLookup& names,
             Conversions& conversions, Patterns& patterns)
      : checker(checker), build(build), depth(depth), scopes(scopes), names(names), conversions(conversions),
        patterns(patterns) {}

  /// Of a function or a closure whose parameters and result have types.
  void checkBody(FuncDecl& function);
  /// An `if` or a `switch` that is used as a value.
  Expr* checkStatementExpr(StatementExpr& expr, const Type* expected);
  /// Makes a body that is one expression, or one `if` or `switch` of such branches, return its value.
  void addImplicitReturn(BlockStmt& body);

private:
  void check(Stmt& stmt);
  void checkExprStmt(ExprStmt& stmt);
  void checkBlock(BlockStmt& block);
  void declareLocal(Decl& decl);
  void checkBinding(BindingStmt& binding);
  void checkConditions(std::vector<Condition>& conditions, bool mayShadow = false);
  void checkIf(IfStmt& stmt);
  void checkSwitch(SwitchStmt& stmt);
  void checkLoop(LoopStmt& loop);
  void checkForHeader(ForStmt& loop);
  void checkJump(JumpStmt& jump);
  void checkReturn(ReturnStmt& stmt);
  void addInitializerPrologue(FuncDecl& initializer);

  ExprChecker& checker;
  ExprBuilder& build;
  DepthLimit& depth;
  Scopes& scopes;
  NameLookup& names;
  Conversions& conversions;
  Patterns& patterns;
  Inference& inference = build.inference;
  Diagnostics& diagnostics = inference.diagnostics;
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;

  /// Of the innermost function or closure.
  struct {
    /// The statements around the current one that a `break` or a `continue` can name.
    std::vector<Stmt*> jumpTargets;
    /// The type of the innermost StatementExpr.
    const Type* yieldType = nullptr;
  } current;
};

} // namespace talus::sema
