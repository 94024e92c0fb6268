#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(LocalRedeclaration, "'{}' is already declared in this scope");
TALUS_DIAGNOSTIC(CannotInfer, "cannot infer the type '{}' here; write it out");
TALUS_DIAGNOSTIC(NoTypeForLiteral, "no one number type fits every use of the literals in this statement");
TALUS_DIAGNOSTIC(CheckedTooDeep, "this is nested more than {} deep; split it into several statements or functions");
TALUS_DIAGNOSTIC(TypeTooLarge, "the type of this value has more than {} parts; use a struct or an array");

constexpr unsigned deepestNesting = 2000;
constexpr unsigned largestType = 2000;

} // namespace

bool BodyChecker::checkFunction(FuncDecl& function) {
  unsigned errorsBefore = errorsBeforeStatement = diagnostics.errorCount();
  outermost = &function;
  declarations.checkedBodies[&function] = false;
  if (!function.result) track(function.result = solver.fresh(), function.location);
  checkBody(function);
  finishStatement();
  return declarations.checkedBodies[&function] = diagnostics.errorCount() == errorsBefore && !everSawErrorType;
}

void BodyChecker::checkBody(FuncDecl& function) {
  auto outer = std::exchange(current, {&function});
  Scope scope(*this);
  for (VarDecl* parameter : parametersAndSelf(function)) declare(*parameter);
  BlockStmt& body = *function.body;
  if (function.instance) {
    declare(*function.instance);
    addInitializerPrologue(function);
    body.statements.push_back(context.make<ReturnStmt>(body.end));
  } else if (!solver.head(function.result)->isVoid()) {
    addImplicitReturn(body);
  }
  everSawErrorType |= function.result->hasError;
  checkBlock(body);
  current = std::move(outer);
}

void BodyChecker::addImplicitReturn(BlockStmt& body) {
  if (body.statements.size() == 1 && givesValue(*body.statements[0], true))
    giveValue(body.statements[0], StmtKind::Return);
}

void BodyChecker::addInitializerPrologue(FuncDecl& initializer) {
  const Type* type = initializer.instance->type;
  if (!isStruct(type->decl)) return;
  std::vector<Stmt*> prologue;
  unsigned index = 0;
  for (const Part& part : declarations.partsOf(type)) {
    auto& field = part.decl->cast<PropertyDecl>();
    if (field.defaultFunction) {
      auto* assign = make<AssignExpr>(initializer.location, context.voidType);
      assign->target = makeField(read(*initializer.instance, initializer.location), index, part.type, &field);
      assign->value = callDefault(*field.defaultFunction, type->arguments, initializer.location);
      auto* stmt = context.make<ExprStmt>(initializer.location);
      stmt->value = assign;
      prologue.push_back(stmt);
    }
    ++index;
  }
  std::vector<Stmt*>& statements = initializer.body->statements;
  statements.insert(statements.begin(), prologue.begin(), prologue.end());
}

void BodyChecker::adopt(FuncDecl& local) {
  local.module = current.function->module;
  local.parent = current.function;
  local.access = Access::Private;
  local.isLocal = true;
}

BodyChecker::Scope::Scope(BodyChecker& checker)
    : checker(checker), outerStart(std::exchange(checker.scopeStart, checker.declared.size())) {}

BodyChecker::Scope::~Scope() {
  for (; checker.declared.size() > checker.scopeStart; checker.declared.pop_back())
    checker.locals[checker.declared.back()].pop_back();
  checker.scopeStart = outerStart;
}

void BodyChecker::declare(Decl& local, bool mayShadow) {
  if (local.name.empty() || local.name == "_") return;
  std::vector<Local>& homonyms = locals[local.name];
  if (!mayShadow && !homonyms.empty() && homonyms.back().scope == scopeStart && local.is<VarDecl>() &&
      homonyms.back().decl->is<VarDecl>())
    diagnostics.error(local.location, LocalRedeclaration, local.name);
  homonyms.push_back({&local, scopeStart});
  declared.push_back(local.name);
}

VarDecl* BodyChecker::makeTemporary(const Type* type, Location location) {
  auto* variable = context.make<VarDecl>(location);
  variable->module = current.function->module;
  variable->parent = current.function;
  track(variable->type = type, location);
  return variable;
}

void BodyChecker::track(const Type*& slot, Location location) {
  slot = solver.resolve(slot);
  if (slot->size > largestType) {
    diagnostics.error(location, TypeTooLarge, largestType);
    slot = context.errorType;
  }
  sawErrorType |= slot->hasError;
  if (slot->hasVariable) openSlots.emplace_back(&slot, location);
}

void BodyChecker::trackAll(TypeList& slots, Location location) {
  for (const Type*& slot : slots) track(slot, location);
}

Expr* BodyChecker::typed(Expr* expr, const Type* type) {
  track(expr->type = type, expr->location);
  return expr;
}

void BodyChecker::finishStatement() {
  // The statements of a closure are part of the statement around it.
  if (expressionDepth != 0) return;
  if (!solver.applyAllDefaults() && !isPoisoned() && !openSlots.empty())
    diagnostics.error(openSlots[0].second, NoTypeForLiteral);
  for (auto [slot, location] : openSlots) {
    *slot = solver.resolve(*slot);
    if ((*slot)->hasVariable && !isPoisoned()) diagnostics.error(location, CannotInfer, **slot);
    if ((*slot)->hasVariable) *slot = context.errorType;
  }
  for (NumberExpr* number : openNumbers) evaluate(*number);
  openSlots.clear();
  openNumbers.clear();
  solver.reset();
  everSawErrorType |= std::exchange(sawErrorType, false);
  errorsBeforeStatement = diagnostics.errorCount();
}

bool BodyChecker::isTooDeep(Location location) {
  if (depth <= deepestNesting) return false;
  if (!std::exchange(reportedDepth, true)) diagnostics.error(location, CheckedTooDeep, deepestNesting);
  return true;
}

Opener BodyChecker::opener() {
  return [this](NominalDecl& nominal, Location) {
    TypeList arguments = solver.open(nominal);
    // Inside a generic type, its bare name has the type's own arguments unless others are inferred.
    for (Decl* decl = current.function; decl; decl = decl->parent)
      if (nominalOf(decl) == &nominal)
        for (size_t i = 0; i < arguments.size(); ++i)
          solver.addFallback(arguments[i], current.function->generics[i].type);
    return arguments;
  };
}

const Type* BodyChecker::resolveType(const TypeRepr& written) {
  return declarations.resolveType(written, *current.function, opener());
}

} // namespace talus::sema
