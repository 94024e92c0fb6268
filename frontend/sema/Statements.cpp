#include "frontend/sema/BodyChecker.h"
#include "frontend/sema/Exhaustiveness.h"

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

} // namespace

void BodyChecker::check(Stmt& stmt) {
  Nesting nesting(depth, !stmt.is<IfStmt>());
  if (isTooDeep(stmt.location)) return;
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
    // The other branch comes first, since it does not see what the conditions bind.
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
  case StmtKind::Yield: stmt.cast<YieldStmt>().value = checkAs(stmt.cast<YieldStmt>().value, current.yieldType); break;
  }
  if (isTarget) current.jumpTargets.pop_back();
  finishStatement();
}

/// A line that starts with `-x` is a statement of its own, which the writer of a long formula may not have meant.
void BodyChecker::checkExprStmt(ExprStmt& stmt) {
  Name name;
  if (const auto* unary = stmt.value->as<UnaryExpr>()) name = unary->name;
  if (const auto* binary = stmt.value->as<BinaryExpr>()) name = binary->name;
  const Type* type = typeOf(stmt.value = check(stmt.value));
  if (!name.empty() && !type->isVoid() && !type->hasError && !type->is(TypeKind::Never))
    diagnostics.warning(stmt.location, UnusedResult, name);
}

void BodyChecker::checkBlock(BlockStmt& block) {
  Nesting nesting(depth);
  Scope scope(*this);
  for (Stmt* stmt : block.statements)
    if (auto* declaration = stmt->as<DeclStmt>()) declareLocal(*declaration->decl);
  for (Stmt* stmt : block.statements) check(*stmt);
}

void BodyChecker::declareLocal(Decl& decl) {
  if (auto* function = decl.as<FuncDecl>()) {
    adopt(*function);
    declare(*function);
  } else if (decl.is<NominalDecl>() && !current.function->generics.empty()) {
    diagnostics.error(decl.location, MisplacedDeclaration, "a type", "outside generic functions");
  } else if (decl.is<TypeAliasDecl>() || (decl.is<NominalDecl>() && !isProtocol(decl.as<NominalDecl>()))) {
    names.declare(decl, declarations.module, current.function);
  } else if (decl.is<PropertyDecl>()) {
    diagnostics.error(decl.location, MisplacedDeclaration, "a computed variable", "in a type or at the top level");
  } else {
    diagnostics.error(decl.location, MisplacedDeclaration, "this declaration", "at the top level of a file");
  }
}

void BodyChecker::checkBinding(BindingStmt& binding) {
  const Type* type = binding.annotation ? resolveType(*binding.annotation) : nullptr;
  if (!type && !binding.value) {
    diagnostics.error(binding.pattern->location, BindingNeedsType);
    type = context.errorType;
  }
  const auto* single = binding.pattern->as<BindingPattern>();
  if (!binding.value && single && single->variable->isMutable && type->isOptional())
    binding.value = context.make<NilExpr>(binding.location);
  if (binding.value) binding.value = type ? checkAs(binding.value, type) : check(binding.value);
  checkPattern(binding.pattern, type ? type : binding.value->type);
  declareVariables(*binding.pattern);
  if (binding.value) return;
  for (VarDecl* variable : variablesOf(binding)) variable->progress = Progress::NotStarted;
}

void BodyChecker::checkConditions(std::vector<Condition>& conditions, bool mayShadow) {
  for (Condition& condition : conditions) {
    if (!condition.pattern) {
      condition.value = checkAs(condition.value, context.boolType);
    } else {
      const Type* type = condition.annotation ? resolveType(*condition.annotation) : nullptr;
      if (type && condition.unwraps) type = declarations.optionalOf(type);
      condition.value = type ? checkAs(condition.value, type) : check(condition.value);
      if (condition.unwraps && !isError(condition.value) && !typeOf(condition.value)->isOptional())
        condition.value = fail(condition.value->location, UnwrapOfNonOptional, solver.describe(condition.value->type));
      if (condition.unwraps) condition.pattern = makeOptionalPattern(condition.pattern, condition.pattern->location);
      checkPattern(condition.pattern, condition.value->type);
      declareVariables(*condition.pattern, mayShadow || condition.unwraps);
    }
    finishStatement();
  }
}

void BodyChecker::checkIf(IfStmt& stmt) {
  {
    Scope scope(*this);
    checkConditions(stmt.conditions);
    checkBlock(*stmt.body);
  }
  if (stmt.otherwise) check(*stmt.otherwise);
}

void BodyChecker::checkSwitch(SwitchStmt& stmt) {
  stmt.subject = check(stmt.subject);
  finishStatement();
  bool hasErrors = isError(stmt.subject);
  std::vector<const Pattern*> unguarded;
  for (SwitchCase& switchCase : stmt.cases) {
    Scope scope(*this);
    unsigned errorsBefore = diagnostics.errorCount();
    for (CaseLabel& label : switchCase.labels) {
      checkPattern(label.pattern, stmt.subject->type);
      if (&label == &switchCase.labels[0])
        declareVariables(*label.pattern);
      else
        shareVariables(*switchCase.labels[0].pattern, *label.pattern);
      if (label.guard)
        label.guard = checkAs(label.guard, context.boolType);
      else
        unguarded.push_back(label.pattern);
      finishStatement();
    }
    hasErrors |= diagnostics.errorCount() != errorsBefore;
    checkBlock(*switchCase.body);
  }
  if (hasErrors) return;
  if (std::optional<std::string> missing = findUncovered(unguarded))
    diagnostics.error(stmt.location, NotExhaustive,
                      *missing == "_" ? "every value; add 'default:'" : format("'{}'", *missing));
}

void BodyChecker::checkLoop(LoopStmt& loop) {
  if (loop.checkpointSlots) loop.checkpointSlots = checkAs(loop.checkpointSlots, context.intType);
  Scope scope(*this);
  if (auto* whileLoop = loop.as<WhileStmt>()) checkConditions(whileLoop->conditions);
  if (auto* forLoop = loop.as<ForStmt>()) checkForHeader(*forLoop);
  finishStatement();
  checkBlock(*loop.body);
  if (auto* repeat = loop.as<RepeatStmt>()) repeat->condition = checkAs(repeat->condition, context.boolType);
}

void BodyChecker::checkForHeader(ForStmt& loop) {
  const Type* element = loop.annotation ? resolveType(*loop.annotation) : solver.fresh();
  loop.sequence = check(loop.sequence, loop.sequence->is<ArrayExpr>() ? context.arrayOf(element) : nullptr);
  Location location = loop.sequence->location;
  solver.unmet.reset();
  if (!isError(loop.sequence) &&
      !solver.attempt([&] { return solver.require({loop.sequence->type, declarations.known.sequence, element}); })) {
    reportMismatch(location, loop.sequence->type, context.arrayOf(element));
    loop.sequence = errorExpr(location);
  }
  loop.walked = makeTemporary(loop.sequence->type, location);
  loop.offset = makeTemporary(context.intType, location);
  loop.count =
      checkAs(makeMember(read(*loop.walked, location), library::sequenceCount.name, location), context.intType);
  Expr* walked = read(*loop.walked, location);
  Argument offset{library::sequenceElement.firstLabel, read(*loop.offset, location)};
  loop.element = checkAs(makeMethodCall(walked, library::sequenceElement.name, offset), element);
  checkPattern(loop.pattern, element);
  declareVariables(*loop.pattern);
  finishStatement();
  if (loop.guard) loop.guard = checkAs(loop.guard, context.boolType);
}

void BodyChecker::checkJump(JumpStmt& jump) {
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

void BodyChecker::checkReturn(ReturnStmt& stmt) {
  FuncDecl& function = *current.function;
  if (function.role == FuncRole::Main) return diagnostics.error(stmt.location, ReturnAtTopLevel);
  if (function.instance) {
    if (stmt.value && !(function.isFailable && stmt.value->is<NilExpr>()))
      return diagnostics.error(stmt.location, InitializerReturnsValue);
    if (!stmt.value) stmt.value = read(*function.instance, stmt.location);
  }
  if (!stmt.value) {
    if (!solver.tryUnify(function.result, context.voidType))
      diagnostics.error(stmt.location, ReturnNeedsValue, solver.describe(function.result));
    return;
  }
  stmt.value = check(stmt.value, function.result);
  const Type* type = typeOf(stmt.value);
  if (function.role == FuncRole::Function && !function.resultAnnotation && !type->isVoid() && !type->hasError &&
      !type->is(TypeKind::Never))
    return diagnostics.error(stmt.value->location, ReturnOfUnexpectedValue, function.name, solver.describe(type));
  stmt.value = coerce(stmt.value, function.result);
}

bool BodyChecker::givesValue(const Stmt& stmt, bool isStrict) {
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

void BodyChecker::giveValue(Stmt*& stmt, StmtKind kind) {
  Stmt** last = &stmt;
  for (; (*last)->is<IfStmt>(); last = &(*last)->cast<IfStmt>().otherwise)
    giveValue((*last)->cast<IfStmt>().body->statements.back(), kind);
  if (auto* block = (*last)->as<BlockStmt>()) return giveValue(block->statements.back(), kind);
  if (auto* choice = (*last)->as<SwitchStmt>())
    for (SwitchCase& each : choice->cases) giveValue(each.body->statements.back(), kind);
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

} // namespace talus::sema
