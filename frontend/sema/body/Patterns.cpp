#include "frontend/sema/body/Patterns.h"

#include "frontend/sema/inference/Mismatch.h"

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

void Patterns::checkPattern(Pattern*& pattern, const Type* type) {
  Nesting inExpression = inference.enterExpression();
  switch (pattern->kind) {
  case PatternKind::Wildcard: break;
  case PatternKind::Binding: {
    VarDecl& variable = *pattern->cast<BindingPattern>().variable;
    variable.module = scopes.function().module;
    variable.parent = &scopes.function();
    variable.progress = Progress::Done;
    inference.track(variable.type = type, variable.location);
    break;
  }
  case PatternKind::Tuple: checkTuplePattern(pattern->cast<TuplePattern>(), solver.head(type)); break;
  case PatternKind::Enum: checkEnumPattern(pattern, solver.head(type)); break;
  case PatternKind::Expr: checkExprPattern(pattern, solver.head(type)); break;
  }
  inference.track(pattern->type = type, pattern->location);
}

void Patterns::checkTuplePattern(TuplePattern& tuple, const Type* type) {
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

void Patterns::checkEnumPattern(Pattern*& pattern, const Type* type) {
  auto& written = pattern->cast<EnumPattern>();
  if (type->is(TypeKind::Tangent)) solver.applyDefaults(type);
  type = solver.head(type);
  written.enumCase = findCase(type, written.name);
  if (Index* index = declarations.index) {
    if (written.enumCase) index->add(written.location, *written.enumCase);
    if (written.name == Index::placeholder && type->decl)
      for (CaseDecl* each : type->decl->cases) index->offers.push_back({each->name, Nearness::Member, each});
  }
  if (!written.enumCase && type->isOptional()) {
    pattern = build.makeOptionalPattern(pattern, pattern->location);
    return checkEnumPattern(pattern, type);
  }
  // The parser cannot tell a case from a static constant like `.pi`, which is compared.
  if (!written.enumCase && written.payload.empty() && !type->hasError &&
      (written.qualifier || !isEnum(type->decl) || members.hasStaticMember(type, written.name))) {
    auto* constant = context.make<ExprPattern>(written.location);
    constant->value = build.makeMember(asExpression(written.qualifier, context), written.name, written.location);
    pattern = constant;
    return checkExprPattern(pattern, type);
  }
  if (written.enumCase) {
    const Type* named = written.qualifier ? names.resolveType(*written.qualifier) : type;
    solver.unmet.reset();
    if (!solver.tryUnify(named, type)) reportMismatch(inference, written.location, named, type);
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

void Patterns::checkPayload(EnumPattern& pattern, const Type* type) {
  members.requireKnownParts(type, pattern.enumCase, pattern.location);
  std::vector<Part> parts = declarations.partsOf(type, pattern.enumCase);
  std::vector<Pattern*>& payload = pattern.payload;
  // `.pair(_)` and `.pair((a, b))` match a case of two values, and `.one(a, b)` matches a case of one tuple.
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

void Patterns::checkExprPattern(Pattern*& pattern, const Type* type) {
  auto& written = pattern->cast<ExprPattern>();
  if (type->isOptional()) {
    pattern = build.makeOptionalPattern(written.value->is<NilExpr>() ? nullptr : pattern, pattern->location);
    return checkEnumPattern(pattern, type);
  }
  written.subject = build.makeTemporary(type, written.location);
  written.value = conversions.checkAs(makeTest(*written.subject, written.value), context.boolType);
}

/// A Bool, perhaps unchecked, that says whether `subject` matches the pattern `value`.
Expr* Patterns::makeTest(VarDecl& subject, Expr* value) {
  Location location = value->location;
  auto matched = [&] { return build.read(subject, location); };
  auto isRange = [](Name name) { return name == "..<" || name == "..."; };
  auto below = [&](Name range, Expr* bound) {
    return operators.applyOperator(range == "..<" ? "<" : "<=", location, {matched(), bound}, nullptr);
  };
  auto from = [&](Expr* bound) { return operators.applyOperator("<=", location, {bound, matched()}, nullptr); };
  if (auto* range = value->as<BinaryExpr>(); range && isRange(range->name)) {
    Expr* isAbove = from(range->left);
    return solver.isError(isAbove)
               ? isAbove
               : build.makeChoice(isAbove, below(range->name, range->right), build.makeBool(false, location));
  }
  if (auto* range = value->as<UnaryExpr>(); range && isRange(range->name))
    return range->isPostfix ? from(range->operand) : below(range->name, range->operand);
  // Exhaustiveness.cpp recognizes these two forms, to see that `true` and `false` together cover a Bool.
  if (auto* literal = value->as<BoolExpr>(); literal && solver.tryUnify(subject.type, context.boolType))
    return literal->value
               ? matched()
               : build.makeChoice(matched(), build.makeBool(false, location), build.makeBool(true, location));
  value = checker.check(value, subject.type);
  if (isCoreType(solver.typeOf(value)->decl, library::range))
    return build.makeMethodCall(value, library::rangeContains.name, {.value = matched()});
  if (isCoreType(solver.typeOf(value)->decl, library::closedRange))
    return build.makeMethodCall(value, library::closedRangeContains.name, {.value = matched()});
  Callee matchers{names.findOperators("~=", location)};
  std::erase_if(matchers.candidates, [](const Candidate& each) { return each.function->module->isCore(); });
  Operands operands = operandsOf({{.value = value}, {.value = matched()}});
  if (const Candidate* own = calls.tryChoose(matchers, operands))
    return calls.callCandidate(*own, matchers, operands, nullptr);
  value = conversions.coerce(value, subject.type);
  return operators.applyOperator("==", location, {matched(), value}, nullptr);
}

void Patterns::declareVariables(Pattern& pattern, bool mayShadow) {
  for (VarDecl* variable : variablesOf(pattern)) scopes.declare(*variable, mayShadow);
}

void Patterns::shareVariables(Pattern& first, Pattern& other) {
  std::map<Name, VarDecl*> unbound;
  for (VarDecl* variable : variablesOf(first)) unbound[variable->name] = variable;
  for (BindingPattern* binding : bindingsOf(other)) {
    VarDecl*& variable = binding->variable;
    auto shared = unbound.extract(variable->name);
    if (shared && declarations.index) declarations.index->add(variable->location, *shared.mapped());
    if (shared && solver.tryUnify(shared.mapped()->type, variable->type))
      variable = shared.mapped();
    else
      diagnostics.error(variable->location, UnsharedVariable, variable->name);
  }
  for (auto [name, variable] : unbound) diagnostics.error(other.location, UnsharedVariable, name);
}

} // namespace talus::sema
