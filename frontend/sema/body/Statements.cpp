#include "frontend/sema/body/Statements.h"

#include "frontend/sema/body/Exhaustiveness.h"
#include "frontend/sema/inference/Mismatch.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(MisplacedDeclaration, "{} can stand only {}");
TALUS_DIAGNOSTIC(UnusedResult, "the result of '{}' is not used");
TALUS_DIAGNOSTIC(BindingNeedsType, "a variable needs a type or a value");
TALUS_DIAGNOSTIC(UnwrapOfNonOptional, "'let' in a condition needs an optional, but this has the type '{}'");
TALUS_DIAGNOSTIC(NotExhaustive, "this 'switch' does not cover {}");
TALUS_DIAGNOSTIC(JumpOutsideLoop, "'{}' can stand only in a loop{}");
TALUS_DIAGNOSTIC(UnknownLabel, "no {} around this one is labelled '{}'");
TALUS_DIAGNOSTIC(ReturnAtTopLevel, "'return' can stand only in a function");
TALUS_DIAGNOSTIC(ReturnNeedsValue, "this 'return' needs a value of the type '{}'");
TALUS_DIAGNOSTIC(ReturnOfUnexpectedValue, "'{}' has no result; declare one with '-> {}'");
TALUS_DIAGNOSTIC(InitializerReturnsValue, "an initializer returns no value, and only 'init?' can return 'nil'");
TALUS_DIAGNOSTIC(BranchWithoutValue, "an 'if' or 'switch' that is used as a value must cover every case, and each of "
                                     "its branches must end in an expression");

/// Whether each branch ends in an expression or a `return`; if `isStrict`, whether that is all that each has.
bool givesValue(const Stmt& stmt, bool isStrict) {
  const Stmt* last = &stmt;
  for (; last->is<IfStmt>(); last = last->cast<IfStmt>().otherwise)
    if (!last->cast<IfStmt>().otherwise || !givesValue(*last->cast<IfStmt>().body, isStrict)) return false;
  if (const auto* block = last->as<BlockStmt>())
    return !block->statements.empty() && (!isStrict || block->statements.size() == 1) &&
           givesValue(*block->statements.back(), isStrict);
  if (const auto* choice = last->as<SwitchStmt>())
    return std::ranges::all_of(choice->cases, [&](const SwitchCase& each) { return givesValue(*each.body, isStrict); });
  return last->is<ExprStmt>() || last->is<ReturnStmt>();
}

/// Turns the expressions that end the branches into ReturnStmts or YieldStmts.
void giveValue(Stmt*& stmt, StmtKind kind, Context& context) {
  Stmt** last = &stmt;
  for (; (*last)->is<IfStmt>(); last = &(*last)->cast<IfStmt>().otherwise)
    giveValue((*last)->cast<IfStmt>().body->statements.back(), kind, context);
  if (auto* block = (*last)->as<BlockStmt>()) return giveValue(block->statements.back(), kind, context);
  if (auto* choice = (*last)->as<SwitchStmt>())
    for (SwitchCase& each : choice->cases) giveValue(each.body->statements.back(), kind, context);
  auto* expression = (*last)->as<ExprStmt>();
  if (!expression) return;
  auto replaceBy = [&](auto* exit) {
    exit->value = expression->value;
    *last = exit;
  };
  if (kind == StmtKind::Return)
    replaceBy(context.make<ReturnStmt>(expression->location));
  else
    replaceBy(context.make<YieldStmt>(expression->location));
}

} // namespace

void Statements::checkBody(FuncDecl& function) {
  auto outer = std::exchange(current, {});
  Scopes::Function inside(scopes, function);
  Scopes::Block scope(scopes);
  for (VarDecl* parameter : parametersAndSelf(function)) scopes.declare(*parameter);
  BlockStmt& body = *function.body;
  if (function.instance) {
    scopes.declare(*function.instance);
    addInitializerPrologue(function);
    body.statements.push_back(context.make<ReturnStmt>(body.end));
  } else if (!solver.head(function.result)->isVoid()) {
    addImplicitReturn(body);
  }
  inference.noteErrorsIn(body.isLeftOut ? context.errorType : function.result);
  checkBlock(body);
  current = std::move(outer);
}

void Statements::addImplicitReturn(BlockStmt& body) {
  if (body.statements.size() == 1 && givesValue(*body.statements[0], true))
    giveValue(body.statements[0], StmtKind::Return, context);
}

/// Sets the stored properties that have initial values.
void Statements::addInitializerPrologue(FuncDecl& initializer) {
  const Type* type = initializer.instance->type;
  if (!isStruct(type->decl)) return;
  std::vector<Stmt*> prologue;
  unsigned index = 0;
  for (const Part& part : declarations.partsOf(type)) {
    auto& field = part.decl->cast<PropertyDecl>();
    if (field.defaultFunction) {
      auto* assign = build.make<AssignExpr>(initializer.location, context.voidType);
      assign->target =
          build.makeField(build.read(*initializer.instance, initializer.location), index, part.type, &field);
      assign->value = build.callDefault(*field.defaultFunction, type->arguments, initializer.location);
      auto* stmt = context.make<ExprStmt>(initializer.location);
      stmt->value = assign;
      prologue.push_back(stmt);
    }
    ++index;
  }
  std::vector<Stmt*>& statements = initializer.body->statements;
  statements.insert(statements.begin(), prologue.begin(), prologue.end());
}

Expr* Statements::checkStatementExpr(StatementExpr& expr, const Type* expected) {
  if (!givesValue(*expr.statement, false)) return build.fail(expr.location, BranchWithoutValue);
  giveValue(expr.statement, StmtKind::Yield, context);
  const Type* type = expected ? expected : solver.fresh();
  const Type* outer = std::exchange(current.yieldType, type);
  check(*expr.statement);
  current.yieldType = outer;
  return inference.typed(&expr, type);
}

void Statements::check(Stmt& stmt) {
  // A chain of `else if` is limited by the parser.
  Nesting nesting = depth.enter(!stmt.is<IfStmt>());
  if (depth.isExceeded(stmt.location)) return;
  bool isTarget = isLoop(stmt) || stmt.is<SwitchStmt>() || !stmt.label.empty();
  if (isTarget) current.jumpTargets.push_back(&stmt);
  switch (stmt.kind) {
  case StmtKind::Block: checkBlock(stmt.cast<BlockStmt>()); break;
  case StmtKind::Expr: checkExprStmt(stmt.cast<ExprStmt>()); break;
  case StmtKind::Binding: checkBinding(stmt.cast<BindingStmt>()); break;
  case StmtKind::Decl:
    if (auto* function = stmt.cast<DeclStmt>().decl->as<FuncDecl>(); function && function->isLocal) {
      declarations.resolve(*function);
      if (function->body) checkBody(*function);
    }
    break;
  case StmtKind::If: checkIf(stmt.cast<IfStmt>()); break;
  case StmtKind::Guard: {
    // The `else` is checked first, since it must not see what the conditions bind.
    checkBlock(*stmt.cast<GuardStmt>().otherwise);
    checkConditions(stmt.cast<GuardStmt>().conditions, true);
    break;
  }
  case StmtKind::Switch: checkSwitch(stmt.cast<SwitchStmt>()); break;
  case StmtKind::While:
  case StmtKind::Repeat:
  case StmtKind::For: checkLoop(static_cast<LoopStmt&>(stmt)); break;
  case StmtKind::Break:
  case StmtKind::Continue: checkJump(static_cast<JumpStmt&>(stmt)); break;
  case StmtKind::Return: checkReturn(stmt.cast<ReturnStmt>()); break;
  case StmtKind::Yield:
    stmt.cast<YieldStmt>().value = conversions.checkAs(stmt.cast<YieldStmt>().value, current.yieldType);
    break;
  }
  if (isTarget) current.jumpTargets.pop_back();
  inference.finishStatement();
}

/// Warns of an operator whose result is unused. It is most likely a formula's second line that starts with `-x`, and so
/// has become a statement of its own.
void Statements::checkExprStmt(ExprStmt& stmt) {
  Name name;
  if (const auto* unary = stmt.value->as<UnaryExpr>()) name = unary->name;
  if (const auto* binary = stmt.value->as<BinaryExpr>()) name = binary->name;
  const Type* type = solver.typeOf(stmt.value = checker.check(stmt.value));
  if (!name.empty() && !type->isVoid() && !type->hasError && !type->is(TypeKind::Never))
    diagnostics.warning(stmt.location, UnusedResult, name);
}

void Statements::checkBlock(BlockStmt& block) {
  Nesting nesting = depth.enter();
  Scopes::Block scope(scopes);
  for (Stmt* stmt : block.statements)
    if (auto* declaration = stmt->as<DeclStmt>()) declareLocal(*declaration->decl);
  for (Stmt* stmt : block.statements) check(*stmt);
}

void Statements::declareLocal(Decl& decl) {
  if (auto* function = decl.as<FuncDecl>()) {
    scopes.adopt(*function);
    scopes.declare(*function);
  } else if (decl.is<NominalDecl>() && !scopes.function().generics.empty()) {
    diagnostics.error(decl.location, MisplacedDeclaration, "a type", "outside generic functions");
  } else if (decl.is<TypeAliasDecl>() || (decl.is<NominalDecl>() && !isProtocol(decl.as<NominalDecl>()))) {
    declarations.names.declare(decl, declarations.module, &scopes.function());
  } else if (decl.is<PropertyDecl>()) {
    diagnostics.error(decl.location, MisplacedDeclaration, "a computed variable", "in a type or at the top level");
  } else {
    diagnostics.error(decl.location, MisplacedDeclaration, "this declaration", "at the top level of a file");
  }
}

void Statements::checkBinding(BindingStmt& binding) {
  const Type* type = binding.annotation ? names.resolveType(*binding.annotation) : nullptr;
  if (!type && !binding.value) {
    diagnostics.error(binding.pattern->location, BindingNeedsType);
    type = context.errorType;
  }
  const auto* single = binding.pattern->as<BindingPattern>();
  if (!binding.value && single && single->variable->isMutable && type->isOptional())
    binding.value = context.make<NilExpr>(binding.location);
  if (binding.value) binding.value = type ? conversions.checkAs(binding.value, type) : checker.check(binding.value);
  patterns.checkPattern(binding.pattern, type ? type : binding.value->type);
  patterns.declareVariables(*binding.pattern);
  if (binding.value) return;
  // This marks them as declared without a value, so that an assignment may set even a `let`.
  for (VarDecl* variable : variablesOf(binding)) variable->progress = Progress::NotStarted;
}

void Statements::checkConditions(std::vector<Condition>& conditions, bool mayShadow) {
  for (Condition& condition : conditions) {
    if (!condition.pattern) {
      condition.value = conversions.checkAs(condition.value, context.boolType);
    } else {
      const Type* type = condition.annotation ? names.resolveType(*condition.annotation) : nullptr;
      if (type && condition.unwraps) type = declarations.optionalOf(type);
      condition.value = type ? conversions.checkAs(condition.value, type) : checker.check(condition.value);
      if (condition.unwraps && !solver.isError(condition.value) && !solver.typeOf(condition.value)->isOptional())
        condition.value =
            build.fail(condition.value->location, UnwrapOfNonOptional, solver.describe(condition.value->type));
      if (condition.unwraps)
        condition.pattern = build.makeOptionalPattern(condition.pattern, condition.pattern->location);
      patterns.checkPattern(condition.pattern, condition.value->type);
      patterns.declareVariables(*condition.pattern, mayShadow || condition.unwraps);
    }
    inference.finishStatement();
  }
}

void Statements::checkIf(IfStmt& stmt) {
  {
    Scopes::Block scope(scopes);
    checkConditions(stmt.conditions);
    checkBlock(*stmt.body);
  }
  if (stmt.otherwise) check(*stmt.otherwise);
}

void Statements::checkSwitch(SwitchStmt& stmt) {
  stmt.subject = checker.check(stmt.subject);
  inference.finishStatement();
  bool hasErrors = solver.isError(stmt.subject);
  std::vector<const Pattern*> unguarded;
  for (SwitchCase& switchCase : stmt.cases) {
    Scopes::Block scope(scopes);
    unsigned errorsBefore = diagnostics.errorCount();
    for (CaseLabel& label : switchCase.labels) {
      patterns.checkPattern(label.pattern, stmt.subject->type);
      if (&label == &switchCase.labels[0])
        patterns.declareVariables(*label.pattern);
      else
        patterns.shareVariables(*switchCase.labels[0].pattern, *label.pattern);
      if (label.guard)
        label.guard = conversions.checkAs(label.guard, context.boolType);
      else
        unguarded.push_back(label.pattern);
      inference.finishStatement();
    }
    hasErrors |= diagnostics.errorCount() != errorsBefore;
    checkBlock(*switchCase.body);
  }
  if (hasErrors) return;
  if (std::optional<std::string> missing = findUncovered(unguarded))
    diagnostics.error(stmt.location, NotExhaustive,
                      *missing == "_" ? "every value; add 'default:'" : format("'{}'", *missing));
}

void Statements::checkLoop(LoopStmt& loop) {
  if (loop.checkpointSlots) loop.checkpointSlots = conversions.checkAs(loop.checkpointSlots, context.intType);
  Scopes::Block scope(scopes);
  if (auto* whileLoop = loop.as<WhileStmt>()) checkConditions(whileLoop->conditions);
  if (auto* forLoop = loop.as<ForStmt>()) checkForHeader(*forLoop);
  inference.finishStatement();
  checkBlock(*loop.body);
  if (auto* repeat = loop.as<RepeatStmt>())
    repeat->condition = conversions.checkAs(repeat->condition, context.boolType);
}

/// Writes out how the loop walks its sequence: see ForStmt.
void Statements::checkForHeader(ForStmt& loop) {
  const Type* element = loop.annotation ? names.resolveType(*loop.annotation) : solver.fresh();
  loop.sequence = checker.check(loop.sequence, loop.sequence->is<ArrayExpr>() ? context.arrayOf(element) : nullptr);
  Location location = loop.sequence->location;
  if (solver.typeOf(loop.sequence)->is(TypeKind::String))
    loop.sequence = checker.check(build.makeMember(loop.sequence, library::characters.name, location));
  solver.unmet.reset();
  if (!solver.isError(loop.sequence) &&
      !solver.attempt([&] { return solver.require({loop.sequence->type, declarations.known.sequence, element}); })) {
    reportMismatch(inference, location, loop.sequence->type, context.arrayOf(element));
    loop.sequence = build.errorExpr(location);
  }
  loop.walked = build.makeTemporary(loop.sequence->type, location);
  loop.offset = build.makeTemporary(context.intType, location);
  loop.count = conversions.checkAs(
      build.makeMember(build.read(*loop.walked, location), library::sequenceCount.name, location), context.intType);
  Expr* walked = build.read(*loop.walked, location);
  Argument offset{library::sequenceElement.firstLabel, build.read(*loop.offset, location)};
  loop.element = conversions.checkAs(build.makeMethodCall(walked, library::sequenceElement.name, offset), element);
  patterns.checkPattern(loop.pattern, element);
  patterns.declareVariables(*loop.pattern);
  inference.finishStatement();
  if (loop.guard) loop.guard = conversions.checkAs(loop.guard, context.boolType);
}

void Statements::checkJump(JumpStmt& jump) {
  bool isBreak = jump.is<BreakStmt>();
  auto found = std::find_if(current.jumpTargets.rbegin(), current.jumpTargets.rend(), [&](const Stmt* target) {
    if (!jump.targetLabel.empty()) return target->label == jump.targetLabel && (isBreak || isLoop(*target));
    return isLoop(*target) || (isBreak && target->is<SwitchStmt>());
  });
  if (found != current.jumpTargets.rend())
    jump.target = *found;
  else if (!jump.targetLabel.empty())
    diagnostics.error(jump.location, UnknownLabel, isBreak ? "statement" : "loop", jump.targetLabel);
  else
    diagnostics.error(jump.location, JumpOutsideLoop, isBreak ? "break" : "continue", isBreak ? " or a 'switch'" : "");
}

void Statements::checkReturn(ReturnStmt& stmt) {
  FuncDecl& function = scopes.function();
  if (function.role == FuncRole::Main) return diagnostics.error(stmt.location, ReturnAtTopLevel);
  if (function.instance) {
    if (stmt.value && !(function.isFailable && stmt.value->is<NilExpr>()))
      return diagnostics.error(stmt.location, InitializerReturnsValue);
    if (!stmt.value) stmt.value = build.read(*function.instance, stmt.location);
  }
  if (!stmt.value) {
    if (!solver.tryUnify(function.result, context.voidType))
      diagnostics.error(stmt.location, ReturnNeedsValue, solver.describe(function.result));
    return;
  }
  stmt.value = checker.check(stmt.value, function.result);
  const Type* type = solver.typeOf(stmt.value);
  if (function.role == FuncRole::Function && !function.resultAnnotation && !type->isVoid() && !type->hasError &&
      !type->is(TypeKind::Never))
    return diagnostics.error(stmt.value->location, ReturnOfUnexpectedValue, function.name, solver.describe(type));
  stmt.value = conversions.coerce(stmt.value, function.result);
}

} // namespace talus::sema
