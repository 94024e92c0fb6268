#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(TuplePatternMismatch, "a pattern of {} elements cannot match '{}'");
TALUS_DIAGNOSTIC(PatternLabel, "the label here is '{}', not '{}'");
TALUS_DIAGNOSTIC(NoSuchCase, "'{}' has no case '{}'{}");
TALUS_DIAGNOSTIC(PayloadCount, "the case '{}' carries {} value{}, not {}");
TALUS_DIAGNOSTIC(UnsharedVariable, "'{}' must be bound, with one type, by every pattern of this case");

Expr* asExpression(const TypeRepr* path, Context& context) {
  if (!path) return nullptr;
  if (!path->base) {
    auto* name = context.make<NameExpr>(path->location);
    name->name = path->name;
    return name;
  }
  auto* member = context.make<MemberExpr>(path->location);
  member->base = asExpression(path->base, context);
  member->name = path->name;
  return member;
}

CaseDecl* findCase(const Type* type, Name name) {
  NominalDecl* nominal = Declarations::shapeOf(type);
  if (!nominal) return nullptr;
  auto found = std::ranges::find(nominal->cases, name, &CaseDecl::name);
  return found == nominal->cases.end() ? nullptr : *found;
}

} // namespace

void BodyChecker::checkPattern(Pattern*& pattern, const Type* type) {
  Nesting nesting(expressionDepth);
  switch (pattern->kind) {
  case PatternKind::Wildcard: break;
  case PatternKind::Binding: {
    VarDecl& variable = *pattern->cast<BindingPattern>().variable;
    variable.module = current.function->module;
    variable.parent = current.function;
    variable.progress = Progress::Done;
    track(variable.type = type, variable.location);
    break;
  }
  case PatternKind::Tuple: checkTuplePattern(pattern->cast<TuplePattern>(), solver.head(type)); break;
  case PatternKind::Enum: checkEnumPattern(pattern, solver.head(type)); break;
  case PatternKind::Expr: checkExprPattern(pattern, solver.head(type)); break;
  }
  track(pattern->type = type, pattern->location);
}

void BodyChecker::checkTuplePattern(TuplePattern& tuple, const Type* type) {
  size_t count = tuple.elements.size();
  if (solver.isUnknown(type)) {
    TypeList elements(count);
    for (const Type*& element : elements) element = solver.fresh();
    solver.tryUnify(type, context.tuple(elements));
    type = solver.head(type);
  }
  bool fits = type->is(TypeKind::Tuple) && type->arguments.size() == count;
  if (!fits && !type->hasError) diagnostics.error(tuple.location, TuplePatternMismatch, count, solver.describe(type));
  for (size_t i = 0; i < count; ++i) {
    Name label = tuple.elements[i]->label;
    if (fits && !label.empty() && !type->labels[i].empty() && label != type->labels[i])
      diagnostics.error(tuple.elements[i]->location, PatternLabel, type->labels[i], label);
    checkPattern(tuple.elements[i], fits ? type->arguments[i] : context.errorType);
  }
}

void BodyChecker::checkEnumPattern(Pattern*& pattern, const Type* type) {
  auto& written = pattern->cast<EnumPattern>();
  if (type->is(TypeKind::Tangent)) solver.applyDefaults(type);
  type = solver.head(type);
  written.enumCase = findCase(type, written.name);
  if (!written.enumCase && type->isOptional()) {
    pattern = makeOptionalPattern(pattern, pattern->location);
    return checkEnumPattern(pattern, type);
  }
  if (!written.enumCase && written.payload.empty() && !type->hasError &&
      (written.qualifier || !isEnum(type->decl) || hasStaticMember(type, written.name))) {
    auto* constant = context.make<ExprPattern>(written.location);
    constant->value = makeMember(asExpression(written.qualifier, context), written.name, written.location);
    pattern = constant;
    return checkExprPattern(pattern, type);
  }
  if (written.enumCase) {
    const Type* named = written.qualifier ? resolveType(*written.qualifier) : type;
    solver.unmet.reset();
    if (!solver.tryUnify(named, type)) reportMismatch(written.location, named, type);
    return checkPayload(written, type);
  }
  if (!type->hasError) {
    Suggester suggester(written.name);
    if (NominalDecl* nominal = Declarations::shapeOf(type))
      for (const CaseDecl* each : nominal->cases) suggester.consider(each->name);
    diagnostics.error(written.location, NoSuchCase, solver.describe(type), written.name, suggester.hint());
  }
  for (Pattern*& element : written.payload) checkPattern(element, context.errorType);
}

void BodyChecker::checkPayload(EnumPattern& pattern, const Type* type) {
  requireKnownParts(type, pattern.enumCase, pattern.location);
  std::vector<Part> parts = declarations.partsOf(type, pattern.enumCase);
  std::vector<Pattern*>& payload = pattern.payload;
  if (payload.size() == 1 && parts.size() > 1) {
    if (payload[0]->is<WildcardPattern>())
      payload.clear();
    else if (auto* tuple = payload[0]->as<TuplePattern>())
      payload = std::vector(tuple->elements);
  } else if (payload.size() > 1 && parts.size() == 1 && solver.head(parts[0].type)->is(TypeKind::Tuple)) {
    auto* tuple = context.make<TuplePattern>(pattern.location);
    tuple->elements = std::exchange(payload, {tuple});
  }
  bool fits = payload.empty() || payload.size() == parts.size();
  if (!fits)
    diagnostics.error(pattern.location, PayloadCount, pattern.name, parts.size(), parts.size() == 1 ? "" : "s",
                      payload.size());
  for (size_t i = 0; i < payload.size(); ++i) {
    if (Name label = payload[i]->label; fits && !label.empty() && !parts[i].label.empty() && label != parts[i].label)
      diagnostics.error(payload[i]->location, PatternLabel, parts[i].label, label);
    checkPattern(payload[i], fits ? parts[i].type : context.errorType);
  }
}

void BodyChecker::checkExprPattern(Pattern*& pattern, const Type* type) {
  auto& written = pattern->cast<ExprPattern>();
  if (type->isOptional()) {
    pattern = makeOptionalPattern(written.value->is<NilExpr>() ? nullptr : pattern, pattern->location);
    return checkEnumPattern(pattern, type);
  }
  written.subject = makeTemporary(type, written.location);
  written.value = checkAs(makeTest(*written.subject, written.value), context.boolType);
}

Expr* BodyChecker::makeTest(VarDecl& subject, Expr* value) {
  Location location = value->location;
  auto matched = [&] { return read(subject, location); };
  auto isRange = [](Name name) { return name == "..<" || name == "..."; };
  auto below = [&](Name range, Expr* bound) {
    return applyOperator(range == "..<" ? "<" : "<=", location, {matched(), bound}, nullptr);
  };
  auto from = [&](Expr* bound) { return applyOperator("<=", location, {bound, matched()}, nullptr); };
  if (auto* range = value->as<BinaryExpr>(); range && isRange(range->name)) {
    Expr* isAbove = from(range->left);
    return isError(isAbove) ? isAbove
                            : makeChoice(isAbove, below(range->name, range->right), makeBool(false, location));
  }
  if (auto* range = value->as<UnaryExpr>(); range && isRange(range->name))
    return range->isPostfix ? from(range->operand) : below(range->name, range->operand);
  // Exhaustiveness knows `true` and `false` by these two forms.
  if (auto* literal = value->as<BoolExpr>(); literal && solver.tryUnify(subject.type, context.boolType))
    return literal->value ? matched() : makeChoice(matched(), makeBool(false, location), makeBool(true, location));
  value = check(value, subject.type);
  if (isCoreType(typeOf(value)->decl, library::range))
    return makeMethodCall(value, library::rangeContains.name, {.value = matched()});
  if (isCoreType(typeOf(value)->decl, library::closedRange))
    return makeMethodCall(value, library::closedRangeContains.name, {.value = matched()});
  Overloads matchers = findOperators("~=", location);
  std::erase_if(matchers.candidates, [](const Candidate& each) { return each.function->module->isCore(); });
  Operands operands = operandsOf({{.value = value}, {.value = matched()}});
  if (const Candidate* own = choose(matchers, operands, nullptr, false))
    return callCandidate(*own, matchers, operands, nullptr);
  value = coerce(value, subject.type);
  return applyOperator("==", location, {matched(), value}, nullptr);
}

/// `.some(payload)`, or `.none` for null.
Pattern* BodyChecker::makeOptionalPattern(Pattern* payload, Location location) {
  auto* pattern = context.make<EnumPattern>(location);
  pattern->name = payload ? library::optionalSome.name : library::optionalNone.name;
  if (payload) pattern->payload = {payload};
  return pattern;
}

void BodyChecker::declareVariables(Pattern& pattern, bool mayShadow) {
  for (VarDecl* variable : variablesOf(pattern)) declare(*variable, mayShadow);
}

void BodyChecker::shareVariables(Pattern& first, Pattern& other) {
  std::map<Name, VarDecl*> unbound;
  for (VarDecl* variable : variablesOf(first)) unbound[variable->name] = variable;
  for (BindingPattern* binding : bindingsOf(other)) {
    VarDecl*& variable = binding->variable;
    auto shared = unbound.extract(variable->name);
    if (shared && solver.tryUnify(shared.mapped()->type, variable->type))
      variable = shared.mapped();
    else
      diagnostics.error(variable->location, UnsharedVariable, variable->name);
  }
  for (auto [name, variable] : unbound) diagnostics.error(other.location, UnsharedVariable, name);
}

} // namespace talus::sema
