#include "frontend/sema/body/Conversions.h"

#include "frontend/sema/inference/Convertibility.h"
#include "frontend/sema/inference/Mismatch.h"

#include <algorithm>

namespace talus::sema {

Expr* Conversions::coerce(Expr* expr, const Type* type) {
  if (expr->type == type) return expr;
  solver.unmet.reset();
  unsigned cost = 0;
  if (solver.attempt([&] { return relate(solver, expr, expr->type, type, cost); }))
    return cost == 0 && !solver.typeOf(expr)->is(TypeKind::Never) ? expr : convert(expr, type);
  if (Expr* sequence = asRequiredSequence(expr, type)) return sequence;
  if (!solver.resolve(expr->type)->hasError && !solver.resolve(type)->hasError)
    reportMismatch(inference, expr->location, expr->type, type);
  return build.errorExpr(expr->location);
}

/// If `type` is only known to be some sequence, a string, or an array whose elements must be converted, becomes an
/// array of the elements that it needs. Null for anything else.
Expr* Conversions::asRequiredSequence(Expr* expr, const Type* type) {
  const Type* element = solver.requiredElement(type);
  if (!element) return nullptr;
  if (solver.typeOf(expr)->is(TypeKind::String))
    return checkAs(build.makeMember(expr, library::characters.name, expr->location), type);
  const Type* array = context.arrayOf(element);
  std::optional<Obligation> unmet = solver.unmet;
  unsigned cost = 0;
  auto converts = [&] { return relate(solver, expr, expr->type, array, cost) && solver.unify(array, type); };
  if (solver.attempt(converts)) return convert(expr, array);
  solver.unmet = unmet;
  return nullptr;
}

Expr* Conversions::described(Expr* value) {
  const Type* type = solver.typeOf(value);
  bool hasDescription = (type->is(TypeKind::Nominal) || type->is(TypeKind::Parameter)) &&
                        solver.probe([&] { return solver.require({type, declarations.known.describable}); });
  if (!hasDescription) return value;
  return checkAs(build.makeMember(value, library::description.name, value->location), context.stringType);
}

Expr* Conversions::asFormatArgument(Expr* value) {
  const Type* type = solver.typeOf(value);
  bool mayBeFloat =
      type->is(TypeKind::Float) ||
      (type->is(TypeKind::Parameter) && solver.probe([&] { return solver.require({type, declarations.known.real}); }));
  if (!mayBeFloat) return value;
  return checkAs(build.makeMember(value, library::formatArgument.name, value->location), context.stringType);
}

Expr* Conversions::convert(Expr* expr, const Type* to) {
  const Type* from = solver.resolve(expr->type);
  to = solver.resolve(to);
  if (from == to || from->hasError || to->hasError) return expr;
  if (from->is(TypeKind::Never)) {
    auto* conversion = build.make<ConvertExpr>(expr->location, to);
    conversion->operand = expr;
    return conversion;
  }
  if (to->isOptional()) {
    // Either the whole value is wrapped, or it is an optional already and its payload is converted.
    unsigned cost = 0;
    if (!from->isOptional() || !solver.probe([&] { return relateParts(solver, nullptr, from, to, cost); }))
      return build.makeOptional(convert(expr, to->arguments[0]), to, expr->location);
    VarDecl* payload = build.makeTemporary(from->arguments[0], expr->location);
    Expr* whenSome =
        build.makeOptional(convert(build.read(*payload, expr->location), to->arguments[0]), to, expr->location);
    return build.makeUnwrap(expr, payload, whenSome, build.makeOptional(nullptr, to, expr->location));
  }
  if (isReversedForArray(from, to)) return convertArray(expr, to);
  if (from->kind != to->kind) return expr;
  if (to->is(TypeKind::Tuple)) return convertTuple(expr, to);
  if (to->is(TypeKind::Array)) return convertArray(expr, to);
  // What is left differs only in a tangent that is not known yet.
  return to->is(TypeKind::Function) ? convertFunction(expr, to) : expr;
}

Expr* Conversions::convertTuple(Expr* expr, const Type* to) {
  const Type* from = solver.typeOf(expr);
  std::vector<unsigned> sources = *matchElements(*from, *to);
  if (auto* literal = expr->as<TupleExpr>(); literal && std::ranges::is_sorted(sources)) {
    for (unsigned i : sources) literal->elements[i].value = convert(literal->elements[i].value, to->arguments[i]);
    return inference.typed(literal, to);
  }
  VarDecl* whole = build.makeTemporary(from, expr->location);
  auto* rebuilt = build.make<TupleExpr>(expr->location, to);
  for (size_t i = 0; i < sources.size(); ++i) {
    Expr* element = build.makeField(build.read(*whole, expr->location), sources[i], from->arguments[sources[i]]);
    rebuilt->elements.push_back({to->labels[i], convert(element, to->arguments[i])});
  }
  return build.makeLet(whole, expr, rebuilt);
}

Expr* Conversions::convertArray(Expr* expr, const Type* to) {
  if (auto* literal = expr->as<ArrayExpr>()) {
    for (Expr*& element : literal->elements) element = convert(element, to->arguments[0]);
    return inference.typed(literal, to);
  }
  const Type* type = context.function({solver.typeOf(expr)->arguments.back()}, to->arguments[0]);
  Expr* converter =
      makeClosure(type, expr->location, [](const std::vector<Argument>& parameters) { return parameters[0].value; });
  return checker.check(build.makeMethodCall(expr, library::sequenceMap.name, {{}, converter}));
}

Expr* Conversions::convertFunction(Expr* expr, const Type* to) {
  auto plain = [&](const Type* type) { return context.function(type->arguments, type->result, type->inouts); };
  auto wrap = [&](ConvertExpr::Conversion kind, const Type* type) {
    auto* conversion = build.make<ConvertExpr>(expr->location, type);
    conversion->conversion = kind;
    conversion->operand = expr;
    expr = conversion;
  };
  const Type* from = solver.resolve(expr->type);
  if (from->isDifferentiable) wrap(ConvertExpr::Conversion::FromDifferentiable, plain(from));
  if (plain(from) != plain(to)) {
    Location location = expr->location;
    VarDecl* original = build.makeTemporary(expr->type, location);
    auto forward = [&](const std::vector<Argument>& parameters) {
      return checker.check(build.makeCall(build.read(*original, location), parameters));
    };
    expr = build.makeLet(original, expr, makeClosure(plain(to), location, forward));
  }
  if (to->isDifferentiable) wrap(ConvertExpr::Conversion::ToDifferentiable, to);
  return expr;
}

ClosureExpr* Conversions::makeClosure(const Type* type, Location location, const ClosureBody& body) {
  FuncDecl* function = declarations.makeFunction(FuncRole::Closure, "", scopes.function());
  scopes.adopt(*function);
  function->location = location;
  inference.track(function->result = type->result, location);
  Scopes::Function inside(scopes, *function);
  std::vector<Argument> parameters;
  for (size_t i = 0; i < type->arguments.size(); ++i) {
    VarDecl* parameter = declarations.makeParameter(*function, "", "", type->arguments[i]);
    parameter->isInout = type->inouts[i];
    inference.track(parameter->type, location);
    function->parameters.push_back(parameter);
    Expr* value = build.read(*parameter, location);
    parameters.push_back({.value = parameter->isInout ? places.makeInOut(value) : value});
  }
  Expr* value = body(parameters);
  // Where no result is wanted, one is dropped.
  if (solver.head(type->result)->isVoid() && !solver.typeOf(value)->isVoid())
    value = build.makeLet(build.makeTemporary(value->type, location), value,
                          build.make<TupleExpr>(location, context.voidType));
  function->body = declarations.bodyReturning(coerce(value, type->result));
  declarations.resolvedFunctions.push_back(function);
  auto* closure = build.make<ClosureExpr>(location, context.function(type->arguments, type->result, type->inouts));
  closure->function = function;
  return closure;
}

} // namespace talus::sema
