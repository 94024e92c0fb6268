#include "frontend/ast/Walker.h"

namespace talus::ast {

void Walker::visitParts(Expr& expr) {
  switch (expr.kind) {
  case ExprKind::Interpolation: return visitAll(expr.cast<InterpolationExpr>().parts);
  case ExprKind::Array: return visitAll(expr.cast<ArrayExpr>().elements);
  case ExprKind::Tuple:
    for (Argument& element : expr.cast<TupleExpr>().elements) visit(*element.value);
    return;
  case ExprKind::Ternary: {
    auto& ternary = expr.cast<TernaryExpr>();
    return visitEach(ternary.condition, ternary.whenTrue, ternary.whenFalse);
  }
  case ExprKind::Force: return visitEach(expr.cast<ForceExpr>().operand);
  case ExprKind::InOut: return visitEach(expr.cast<InOutExpr>().place);
  case ExprKind::Assign: return visitEach(expr.cast<AssignExpr>().target, expr.cast<AssignExpr>().value);
  case ExprKind::Statement: return visitEach(expr.cast<StatementExpr>().statement);
  case ExprKind::Call: visitEach(expr.cast<CallExpr>().self); return visitAll(expr.cast<CallExpr>().arguments);
  case ExprKind::CallValue:
    visitEach(expr.cast<CallValueExpr>().callee);
    return visitAll(expr.cast<CallValueExpr>().arguments);
  case ExprKind::Construct: return visitAll(expr.cast<ConstructExpr>().fields);
  case ExprKind::EnumCase: return visitAll(expr.cast<EnumCaseExpr>().payload);
  case ExprKind::Field: return visitEach(expr.cast<FieldExpr>().base);
  case ExprKind::Index: return visitEach(expr.cast<IndexExpr>().array, expr.cast<IndexExpr>().index);
  case ExprKind::Accessor:
    visitEach(expr.cast<AccessorExpr>().base);
    return visitAll(expr.cast<AccessorExpr>().indices);
  case ExprKind::Unwrap: {
    auto& unwrap = expr.cast<UnwrapExpr>();
    return visitEach(unwrap.optional, unwrap.whenSome, unwrap.whenNone);
  }
  case ExprKind::Let: return visitEach(expr.cast<LetExpr>().value, expr.cast<LetExpr>().body);
  case ExprKind::Convert: return visitEach(expr.cast<ConvertExpr>().operand);
  case ExprKind::Number:
  case ExprKind::Bool:
  case ExprKind::String:
  case ExprKind::Closure:
  case ExprKind::Discard:
  case ExprKind::Variable:
  case ExprKind::FunctionValue:
  // These are not in a checked tree.
  case ExprKind::Name:
  case ExprKind::Member:
  case ExprKind::Apply:
  case ExprKind::Subscript:
  case ExprKind::Unary:
  case ExprKind::Binary:
  case ExprKind::Nil:
  case ExprKind::Chain:
  case ExprKind::Cast:
  case ExprKind::TypeName:
  case ExprKind::Error: return;
  }
}

void Walker::visitConditions(const std::vector<Condition>& conditions) {
  for (const Condition& condition : conditions) visitEach(condition.value, condition.pattern);
}

void Walker::visitLabels(const SwitchCase& switchCase) {
  for (const CaseLabel& label : switchCase.labels) visitEach(label.pattern, label.guard);
}

void Walker::visitParts(Stmt& stmt) {
  switch (stmt.kind) {
  case StmtKind::Block: return visitAll(stmt.cast<BlockStmt>().statements);
  case StmtKind::Expr: return visitEach(stmt.cast<ExprStmt>().value);
  case StmtKind::Binding: return visitEach(stmt.cast<BindingStmt>().value, stmt.cast<BindingStmt>().pattern);
  case StmtKind::If:
    visitConditions(stmt.cast<IfStmt>().conditions);
    return visitEach(stmt.cast<IfStmt>().body, stmt.cast<IfStmt>().otherwise);
  case StmtKind::Guard:
    visitConditions(stmt.cast<GuardStmt>().conditions);
    return visitEach(stmt.cast<GuardStmt>().otherwise);
  case StmtKind::Switch:
    visitEach(stmt.cast<SwitchStmt>().subject);
    for (SwitchCase& switchCase : stmt.cast<SwitchStmt>().cases) {
      visitLabels(switchCase);
      visitEach(switchCase.body);
    }
    return;
  case StmtKind::While: {
    auto& loop = stmt.cast<WhileStmt>();
    visitEach(loop.checkpointSlots);
    visitConditions(loop.conditions);
    return visitEach(loop.body);
  }
  case StmtKind::Repeat: {
    auto& loop = stmt.cast<RepeatStmt>();
    return visitEach(loop.checkpointSlots, loop.body, loop.condition);
  }
  case StmtKind::For: {
    auto& loop = stmt.cast<ForStmt>();
    return visitEach(loop.checkpointSlots, loop.sequence, loop.count, loop.element, loop.pattern, loop.guard,
                     loop.body);
  }
  case StmtKind::Return: return visitEach(stmt.cast<ReturnStmt>().value);
  case StmtKind::Yield: return visitEach(stmt.cast<YieldStmt>().value);
  case StmtKind::Decl:
  case StmtKind::Break:
  case StmtKind::Continue: return;
  }
}

void Walker::visitParts(Pattern& pattern) {
  switch (pattern.kind) {
  case PatternKind::Tuple: return visitAll(pattern.cast<TuplePattern>().elements);
  case PatternKind::Enum: return visitAll(pattern.cast<EnumPattern>().payload);
  case PatternKind::Expr: return visitEach(pattern.cast<ExprPattern>().value);
  case PatternKind::Wildcard:
  case PatternKind::Binding: return;
  }
}

} // namespace talus::ast
