// Statements, other than loops and `switch`.
#include "frontend/tilgen/FunctionEmitter.h"

namespace talus::tilgen {

void FunctionEmitter::emit(const ast::Stmt& statement) {
  Locating here(*this, statement.location);
  switch (statement.kind) {
    using enum ast::StmtKind;
  case Expr: return emitForEffect(*statement.cast<ast::ExprStmt>().value);
  case Binding: return emitBinding(statement.cast<ast::BindingStmt>());
  case Decl: return emitDeclaration(*statement.cast<ast::DeclStmt>().decl);
  case Guard: return emitGuard(statement.cast<ast::GuardStmt>());
  case Block:
    if (statement.label.empty()) return emitBlock(statement.cast<ast::BlockStmt>());
    return emitBreakable(statement, &FunctionEmitter::emitLabelledBlock);
  case If: return emitBreakable(statement, &FunctionEmitter::emitIf);
  case Switch: return emitBreakable(statement, &FunctionEmitter::emitSwitch);
  case While: return emitBreakable(statement, &FunctionEmitter::emitWhile);
  case Repeat: return emitBreakable(statement, &FunctionEmitter::emitRepeat);
  case For: return emitBreakable(statement, &FunctionEmitter::emitFor);
  case Break: return jump(*jumpTargets.at(statement.cast<ast::BreakStmt>().target).onBreak);
  case Continue: return jump(*jumpTargets.at(statement.cast<ast::ContinueStmt>().target).onContinue);
  case Return: {
    const ast::Expr* value = statement.cast<ast::ReturnStmt>().value;
    return emitReturn(value ? emit(*value) : builder.defaultOf(voidType()));
  }
  case Yield: {
    Value* value = emit(*statement.cast<ast::YieldStmt>().value);
    return jump(*yieldTarget, {value});
  }
  }
}

/// Emits a statement that `break` can leave. Its emitter jumps to the label after it, or runs on from where it ends.
template <class Statement>
void FunctionEmitter::emitBreakable(const ast::Stmt& statement,
                                    void (FunctionEmitter::*emitter)(const Statement&, Label&)) {
  Label done = makeLabel();
  jumpTargets[&statement].onBreak = &done;
  (this->*emitter)(statement.cast<Statement>(), done);
  jumpTargets.erase(&statement);
  continueAt(done);
}

void FunctionEmitter::emitBlock(const ast::BlockStmt& block) {
  for (const ast::Stmt* statement : block.statements) emit(*statement);
}

void FunctionEmitter::emitLabelledBlock(const ast::BlockStmt& block, Label& /*done*/) { emitBlock(block); }

void FunctionEmitter::emitBinding(const ast::BindingStmt& binding) {
  if (binding.value) return match(*binding.pattern, emit(*binding.value), nullptr);
  for (const ast::VarDecl* variable : ast::variablesOf(binding)) bind(*variable, nullptr);
}

void FunctionEmitter::emitDeclaration(const ast::Decl& declared) {
  const auto* local = declared.as<ast::FuncDecl>();
  if (!local || !local->isLocal) return;
  // Its attributes and rules count even if nothing calls it.
  parent.functionFor(*local);
  for (const ast::VarDecl* snapshot : local->snapshots) bindings[snapshot] = readVariable(*snapshot->snapshotOf);
}

void FunctionEmitter::emitIf(const ast::IfStmt& statement, Label& done) {
  if (!statement.otherwise) {
    emitConditions(statement.conditions, done);
    return emitBlock(*statement.body);
  }
  Label otherwise = makeLabel();
  emitConditions(statement.conditions, otherwise);
  emitBlock(*statement.body);
  jump(done);
  startBlock(otherwise);
  emit(*statement.otherwise);
}

void FunctionEmitter::emitGuard(const ast::GuardStmt& guard) {
  Label otherwise = makeLabel(), passed = makeLabel();
  emitConditions(guard.conditions, otherwise);
  jump(passed);
  startBlock(otherwise);
  emitBlock(*guard.otherwise);
  terminate(op::Unreachable{});
  startBlock(passed);
}

} // namespace talus::tilgen
