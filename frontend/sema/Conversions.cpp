// Implicit conversions: to an optional, between tuple labels, from `a.reversed()` to an array, and to or from a
// `@differentiable` function type.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(TypeMismatch, "this has the type '{}', but '{}' is needed{}");
TALUS_DIAGNOSTIC(DoesNotConform, "'{}' does not conform to '{}'{}");
TALUS_DIAGNOSTIC(ElementMismatch, "the elements of this '{}' have the type '{}', but '{}' is needed");
TALUS_DIAGNOSTIC(NotOwnTangent, "a tangent is needed here, and '{}' is not known to be the same as '{}.TangentVector'");
TALUS_DIAGNOSTIC(NeedsScalar, "a floating-point scalar ('Double' or 'Float') is needed here, not '{}'{}");

bool isNumber(const Type* type) {
  return type->is(TypeKind::Int) || type->is(TypeKind::Double) || type->is(TypeKind::Float);
}

/// Swift's `reversed()` gives an array where one is needed. An argument is checked before that is known.
bool isReversedForArray(const Type* from, const Type* to) {
  return isCoreType(from->decl, library::reversed) && to->is(TypeKind::Array);
}

/// For each element of `to`, the element of `from` that becomes it: by position, or by label if all have one.
std::optional<std::vector<unsigned>> matchElements(const Type& from, const Type& to) {
  if (from.labels.size() != to.labels.size()) return std::nullopt;
  std::vector<unsigned> sources;
  for (unsigned i = 0; i < to.labels.size(); ++i) {
    Name label = to.labels[i];
    bool isInPlace = label.empty() || from.labels[i].empty() || label == from.labels[i];
    sources.push_back(isInPlace ? i : std::ranges::find(from.labels, label) - from.labels.begin());
    if (sources.back() == from.labels.size() || std::ranges::count(sources, sources.back()) > 1) return std::nullopt;
  }
  return sources;
}

} // namespace

Expr* BodyChecker::coerce(Expr* expr, const Type* type) {
  if (expr->type == type) return expr;
  solver.unmet.reset();
  unsigned cost = 0;
  if (solver.attempt([&] { return relate(expr, expr->type, type, cost); }))
    return cost == 0 && !typeOf(expr)->is(TypeKind::Never) ? expr : convert(expr, type);
  if (!solver.resolve(expr->type)->hasError && !solver.resolve(type)->hasError)
    reportMismatch(expr->location, expr->type, type);
  return errorExpr(expr->location);
}

bool BodyChecker::relate(const Expr* expr, const Type* from, const Type* to, unsigned& cost) {
  from = solver.head(from);
  to = solver.head(to);
  if (from->is(TypeKind::Never)) {
    cost += from != to && !expr;
    return true;
  }
  if (solver.tryUnify(from, to)) return true;
  ++cost;
  if (from->kind == to->kind && solver.attempt([&] { return relateParts(expr, from, to, cost); })) return true;
  if (expr && isReversedForArray(from, to)) return solver.tryUnify(from->arguments.back(), to->arguments[0]);
  if (!to->isOptional()) return false;
  ++cost;
  return relate(expr, from, to->arguments[0], cost);
}

bool BodyChecker::relateParts(const Expr* expr, const Type* from, const Type* to, unsigned& cost) {
  if (const ArrayExpr* literal = expr ? expr->as<ArrayExpr>() : nullptr)
    return std::ranges::all_of(literal->elements,
                               [&](const Expr* each) { return relate(each, each->type, to->arguments[0], cost); });
  if (to->is(TypeKind::Array) || (from->isOptional() && to->isOptional()))
    return relate(nullptr, from->arguments[0], to->arguments[0], cost);
  if (to->is(TypeKind::Tuple)) {
    std::optional<std::vector<unsigned>> sources = matchElements(*from, *to);
    const TupleExpr* literal = expr ? expr->as<TupleExpr>() : nullptr;
    for (size_t i = 0; sources && i < sources->size(); ++i) {
      unsigned source = (*sources)[i];
      const Expr* element = literal && source == i ? literal->elements[i].value : nullptr;
      if (!relate(element, from->arguments[source], to->arguments[i], cost)) return false;
    }
    return sources.has_value();
  }
  if (!to->is(TypeKind::Function) || from->inouts != to->inouts) return false;
  for (size_t i = 0; i < to->arguments.size(); ++i)
    if (!(to->inouts[i] ? solver.unify(to->arguments[i], from->arguments[i])
                        : relate(nullptr, to->arguments[i], from->arguments[i], cost)))
      return false;
  return relate(nullptr, from->result, to->result, cost);
}

Expr* BodyChecker::convert(Expr* expr, const Type* to) {
  const Type* from = solver.resolve(expr->type);
  to = solver.resolve(to);
  if (from == to || from->hasError || to->hasError) return expr;
  if (from->is(TypeKind::Never)) {
    auto* conversion = make<ConvertExpr>(expr->location, to);
    conversion->operand = expr;
    return conversion;
  }
  if (to->isOptional()) {
    unsigned cost = 0;
    if (!from->isOptional() || !solver.probe([&] { return relateParts(nullptr, from, to, cost); }))
      return makeOptional(convert(expr, to->arguments[0]), to, expr->location);
    VarDecl* payload = makeTemporary(from->arguments[0], expr->location);
    Expr* whenSome = makeOptional(convert(read(*payload, expr->location), to->arguments[0]), to, expr->location);
    return makeUnwrap(expr, payload, whenSome, makeOptional(nullptr, to, expr->location));
  }
  if (isReversedForArray(from, to)) return convertArray(expr, to);
  if (from->kind != to->kind) return expr;
  if (to->is(TypeKind::Tuple)) return convertTuple(expr, to);
  if (to->is(TypeKind::Array)) return convertArray(expr, to);
  // What is left differs only in a tangent that is not known yet.
  return to->is(TypeKind::Function) ? convertFunction(expr, to) : expr;
}

Expr* BodyChecker::convertTuple(Expr* expr, const Type* to) {
  const Type* from = typeOf(expr);
  std::vector<unsigned> sources = *matchElements(*from, *to);
  if (auto* literal = expr->as<TupleExpr>(); literal && std::ranges::is_sorted(sources)) {
    for (unsigned i : sources) literal->elements[i].value = convert(literal->elements[i].value, to->arguments[i]);
    return typed(literal, to);
  }
  VarDecl* whole = makeTemporary(from, expr->location);
  auto* rebuilt = make<TupleExpr>(expr->location, to);
  for (size_t i = 0; i < sources.size(); ++i) {
    Expr* element = makeField(read(*whole, expr->location), sources[i], from->arguments[sources[i]]);
    rebuilt->elements.push_back({to->labels[i], convert(element, to->arguments[i])});
  }
  return makeLet(whole, expr, rebuilt);
}

Expr* BodyChecker::convertArray(Expr* expr, const Type* to) {
  if (auto* literal = expr->as<ArrayExpr>()) {
    for (Expr*& element : literal->elements) element = convert(element, to->arguments[0]);
    return typed(literal, to);
  }
  const Type* type = context.function({typeOf(expr)->arguments.back()}, to->arguments[0]);
  Expr* converter = makeClosure(type, expr->location, [](Operands& parameters) { return parameters[0].value; });
  return check(makeMethodCall(expr, library::sequenceMap.name, {{}, converter}));
}

Expr* BodyChecker::convertFunction(Expr* expr, const Type* to) {
  auto plain = [&](const Type* type) { return context.function(type->arguments, type->result, type->inouts); };
  auto wrap = [&](ConvertExpr::Conversion kind, const Type* type) {
    auto* conversion = make<ConvertExpr>(expr->location, type);
    conversion->conversion = kind;
    conversion->operand = expr;
    expr = conversion;
  };
  const Type* from = solver.resolve(expr->type);
  if (from->isDifferentiable) wrap(ConvertExpr::Conversion::FromDifferentiable, plain(from));
  if (plain(from) != plain(to)) {
    Location location = expr->location;
    VarDecl* original = makeTemporary(expr->type, location);
    auto forward = [&](Operands& parameters) { return callValue(read(*original, location), parameters, location); };
    expr = makeLet(original, expr, makeClosure(plain(to), location, forward));
  }
  if (to->isDifferentiable) wrap(ConvertExpr::Conversion::ToDifferentiable, to);
  return expr;
}

void BodyChecker::reportMismatch(Location location, const Type* from, const Type* to) {
  if (solver.unmet) return reportUnmet(location, *solver.unmet);
  std::string wanted = solver.describe(to), hint;
  from = solver.head(from);
  to = solver.head(to);
  if (from->isOptional() && solver.probe([&] { return solver.unify(from->arguments[0], to); }))
    hint = "; unwrap it with '!', '?\?' or 'if let'";
  else if (isNumber(from) && (isNumber(to) || declarations.conforms(to, declarations.known.numeric)))
    hint = format("; convert it with '{}(…)'", wanted);
  else if (from->is(TypeKind::Function) && !to->is(TypeKind::Function))
    hint = "; is a call missing?";
  diagnostics.error(location, TypeMismatch, solver.describe(from), wanted, hint);
}

void BodyChecker::reportUnmet(Location location, const Obligation& unmet) {
  const KnownDecls& known = declarations.known;
  const Type* type = unmet.type;
  if (unmet.other && !type->hasError && declarations.conforms(type, known.sequence))
    if (const Type* element = declarations.elementOf(type))
      return diagnostics.error(location, ElementMismatch, *type, *element, *unmet.other);
  std::string hint;
  if (unmet.protocol == known.tangent) return diagnostics.error(location, NotOwnTangent, *type, *type);
  if (type->isOptional())
    hint = "; unwrap it with '!', '?\?' or 'if let'";
  else if (type->is(TypeKind::Parameter))
    hint = format("; require '{}: {}'", *type, unmet.protocol->name);
  else if (type->is(TypeKind::Int) && (unmet.protocol == known.real || unmet.protocol == known.differentiable))
    hint = "; convert it with 'Double(…)'";
  if (unmet.protocol == known.real) return diagnostics.error(location, NeedsScalar, *type, hint);
  if (unmet.protocol == known.sequence && hint.empty())
    hint = ", so a loop cannot walk it";
  else if (type->is(TypeKind::Nominal) && type->decl->module == &declarations.module && unmet.protocol != known.numeric)
    hint = format("; add ': {}' to its declaration", unmet.protocol->name);
  diagnostics.error(location, DoesNotConform, *type, unmet.protocol->name, hint);
}

} // namespace talus::sema
