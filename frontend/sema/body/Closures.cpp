#include "frontend/sema/body/Closures.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(ClosureParameterCount, "this closure takes {} argument{}, but it will be given {}");

} // namespace

Expr* Closures::checkClosure(ClosureExpr& closure, const Type* expected) {
  FuncDecl& function = *closure.function;
  scopes.adopt(function);
  function.progress = Progress::Done;
  declarations.resolveGenerics(function);
  const Type* wanted = solver.withoutOptional(expected);
  bool misfits = wanted && wanted->is(TypeKind::Error);
  if (wanted && !wanted->is(TypeKind::Function)) wanted = nullptr;
  misfits |= wanted && !adaptParameters(closure, wanted);
  // An editor wants to know what the names in the body mean in any case.
  if (misfits && !declarations.index) return build.errorExpr(closure.location);
  if (misfits) wanted = nullptr;

  auto settle = [&](const TypeRepr* annotation, const Type* offered) {
    const Type* type = annotation ? names.resolveType(*annotation) : offered ? offered : solver.fresh();
    if (annotation && offered) solver.tryUnify(type, offered);
    return type;
  };
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    VarDecl& parameter = *function.parameters[i];
    parameter.module = function.module;
    parameter.parent = &function;
    parameter.isParameter = true;
    parameter.isInout |= wanted && wanted->inouts[i];
    inference.track(parameter.type = settle(parameter.annotation, wanted ? wanted->arguments[i] : nullptr),
                    parameter.location);
  }
  inference.track(function.result = settle(function.resultAnnotation, wanted ? wanted->result : nullptr),
                  closure.location);
  declarations.resolvedFunctions.push_back(&function);
  statements.checkBody(function);
  if (misfits || (inference.isPoisoned() && solver.isUnknown(function.result)))
    return build.errorExpr(closure.location);
  // A body with no `return value`, or one that only calls `fatalError`, gives Void unless its context wants more.
  bool returnsNothing = std::ranges::none_of(function.body->statements, [](const Stmt* stmt) {
    const auto* exit = stmt->as<ReturnStmt>();
    return exit && exit->value && !exit->value->is<ConvertExpr>();
  });
  if (returnsNothing && solver.isUnknown(function.result)) solver.addFallback(function.result, context.voidType);
  return inference.typed(&closure, declarations.typeOf(function));
}

/// Gives the closure as many parameters as `wanted` has. Reports it, and gives false, if that cannot be done.
bool Closures::adaptParameters(ClosureExpr& closure, const Type* wanted) {
  FuncDecl& function = *closure.function;
  size_t count = function.parameters.size(), given = wanted->arguments.size();
  const Type* sole = given == 1 ? solver.head(wanted->arguments[0]) : context.voidType;
  bool takesTupleApart = count > 1 && given == 1 && sole->is(TypeKind::Tuple);
  if (takesTupleApart) given = sole->arguments.size();
  if (count > given || (count < given && !closure.hasImplicitParameters)) {
    diagnostics.error(closure.location, ClosureParameterCount, count, count == 1 ? "" : "s", given);
    return false;
  }
  while (function.parameters.size() < given) function.parameters.push_back(context.make<VarDecl>(closure.location));
  if (!takesTupleApart) return true;
  // This must come first: with the binding in front, the body is more than one expression.
  if (function.resultAnnotation || !solver.head(wanted->result)->isVoid()) statements.addImplicitReturn(*function.body);
  destructureParameter(function, sole);
  return true;
}

/// Turns `{ a, b in … }` into `{ pair in let (a, b) = pair; … }`.
void Closures::destructureParameter(FuncDecl& function, const Type* tuple) {
  auto* pattern = context.make<TuplePattern>(function.location);
  for (VarDecl* part : function.parameters) {
    auto* binding = context.make<BindingPattern>(part->location);
    binding->variable = part;
    if (part->annotation)
      solver.tryUnify(names.resolveType(*part->annotation), tuple->arguments[pattern->elements.size()]);
    pattern->elements.push_back(binding);
  }
  function.parameters = {declarations.makeParameter(function, "", "", tuple)};
  auto* binding = context.make<BindingStmt>(function.location);
  binding->pattern = pattern;
  binding->value = build.read(*function.parameters[0], function.location);
  function.body->statements.insert(function.body->statements.begin(), binding);
}

} // namespace talus::sema
