// What follows a dot, and subscripts.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>
#include <charconv>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NoMember, "'{}' has no member '{}'{}");
TALUS_DIAGNOSTIC(InaccessibleMember, "'{}' of '{}' is {}");
TALUS_DIAGNOSTIC(WrongKindOfMember, "'{}' belongs to {} '{}'");
TALUS_DIAGNOSTIC(MemberOfUnknownType, "the type that has '{}' is not known here; write it out");
TALUS_DIAGNOSTIC(LeftOutOfTangent, "'{}' is left out of '{}', since it is '@noDerivative' or not differentiable");
TALUS_DIAGNOSTIC(TangentPartsUnknown, "what '{}' holds depends on whether '{}' is differentiable, which is not known "
                                      "here; require 'Differentiable' of it, or mark its property '@noDerivative'");
TALUS_DIAGNOSTIC(NoInitializer, "'{}' has no initializer{}");
TALUS_DIAGNOSTIC(NoSubscript, "a value of the type '{}' cannot be subscripted{}");
TALUS_DIAGNOSTIC(BadArrayIndex, "an array's index must be one 'Int' or a range, not '{}'{}");

bool mayBecomeDifferentiable(const Type* type) {
  bool isContainer = type->is(TypeKind::Array) || type->is(TypeKind::Tuple) || type->isOptional();
  return isContainer ? std::ranges::any_of(type->arguments, mayBecomeDifferentiable) : type->is(TypeKind::Parameter);
}

} // namespace

/// Generic code can name the parts of a tangent only if every specialization keeps the same ones.
bool BodyChecker::requireKnownParts(const Type* type, CaseDecl* enumCase, Location location) {
  if (!type->is(TypeKind::Tangent) || !type->hasParameter || !Declarations::shapeOf(type)) return true;
  for (const Part& part : declarations.partsOf(type->arguments[0], enumCase)) {
    const auto* field = part.decl->as<PropertyDecl>();
    if ((field && field->isNoDerivative) || !mayBecomeDifferentiable(part.type) ||
        declarations.isDifferentiable(part.type))
      continue;
    fail(location, TangentPartsUnknown, solver.describe(type), solver.describe(part.type));
    return false;
  }
  return true;
}

bool BodyChecker::isAccessible(const Decl& member) const {
  if (member.module != &declarations.module) return member.access == Access::Public;
  NominalDecl* owner = ownerOf(member);
  if (member.access != Access::Private || !owner) return true;
  for (Decl* decl = current.function; decl; decl = decl->parent)
    if (nominalOf(decl) == owner) return true;
  return false;
}

DeclList BodyChecker::findMembers(const Type*& type, Name name) {
  if (solver.head(type)->is(TypeKind::Tangent)) solver.applyDefaults(type);
  type = solver.head(type);
  DeclList members;
  for (Decl* member : names.protocolMembers(name))
    if (solver.probe([&] { return solver.require({type, ownerOf(*member)}); })) members.push_back(member);
  // A literal stays open if a protocol has the member; else it becomes the first number type that has it.
  if (type->is(TypeKind::Variable) && members.empty()) {
    solver.attempt([&] {
      solver.applyDefaults(type);
      NominalDecl* usual = solver.head(type)->decl;
      return usual && !names.members(*usual, name).empty();
    });
    for (const Type* number : {context.doubleType, context.floatType})
      if (!names.members(*number->decl, name).empty()) solver.tryUnify(type, number);
    type = solver.head(type);
  }
  NominalDecl* nominal = type->is(TypeKind::Tangent) ? Declarations::shapeOf(type) : type->decl;
  if (!nominal) return members;
  DeclList own = names.members(*nominal, name);
  if (type->is(TypeKind::Tangent))
    std::erase_if(
        own, [&](Decl* member) { return !member->is<CaseDecl>() && !std::ranges::count(nominal->fields, member); });
  members.insert(members.begin(), own.begin(), own.end());
  return members;
}

bool BodyChecker::hasStaticMember(const Type* type, Name name) {
  return solver.probe([&] {
    if (solver.isUnknown(type)) solver.require({type, declarations.known.real});
    return name == "init" || std::ranges::any_of(findMembers(type, name), isOnType);
  });
}

Reference BodyChecker::referenceMember(MemberExpr& member, Use use, const Type* expected) {
  if (!member.base) return referenceLeadingDot(member, use, expected);
  Reference base = reference(member.base, Use::Base, expected);
  if (base.module) return referenceInModule(*base.module, member, use);
  if (!base.type) {
    Expr* value = valueOf(std::move(base), member.base->location, nullptr);
    if (member.name != "init") return memberOf(value->type, value, member, use);
    return memberOf(value->type, nullptr, member, use);
  }
  if (const auto* name = member.base->as<NameExpr>(); name && member.name != "TangentVector") {
    Module* homonym = names.findModule(declarations.module, name->name);
    if (homonym && !base.type->is(TypeKind::Parameter) && !hasStaticMember(base.type, member.name))
      return referenceInModule(*homonym, member, use);
  }
  return memberOf(base.type, nullptr, member, use);
}

Reference BodyChecker::referenceLeadingDot(MemberExpr& member, Use use, const Type* expected) {
  const Type* type = expected ? solver.head(expected) : solver.fresh();
  if (member.name != library::optionalNone.name && member.name != library::optionalSome.name)
    type = withoutOptional(type);
  else if (solver.isUnknown(type))
    type = declarations.optionalOf(solver.fresh());
  if (solver.isUnknown(type)) {
    // `.pi` needs no context, any more than `3.14` does.
    if (member.name == "init" || !hasStaticMember(type, member.name))
      return {isPoisoned() ? errorExpr(member.location) : fail(member.location, MemberOfUnknownType, member.name)};
    solver.require({type, declarations.known.real});
  }
  return memberOf(type, nullptr, member, use);
}

Reference BodyChecker::memberOf(const Type* type, Expr* base, MemberExpr& member, Use use) {
  type = solver.head(type);
  if (type->hasError) return {errorExpr(member.location)};
  if (solver.isUnknown(type))
    return {isPoisoned() ? errorExpr(member.location) : fail(member.location, MemberOfUnknownType, member.name)};
  if (base && type->is(TypeKind::Tuple))
    if (Expr* element = tupleElement(base, member)) return {element};
  if (!base) {
    TypeRepr named{.location = member.location, .name = member.name, .arguments = member.genericArguments};
    if (const Type* nested = declarations.findMemberType(type, named, *current.function, opener()))
      return {.type = nested};
  }
  DeclList all = findMembers(type, member.name), usable = all;
  std::erase_if(usable, [&](const Decl* each) { return isOnType(each) == (base != nullptr) || !isAccessible(*each); });
  std::optional<Reference> found = pickMember(usable, type, base, member, use);
  if (member.name == "init") {
    if (!requireKnownParts(type, nullptr, member.location)) return {errorExpr(member.location)};
    FuncDecl* memberwise = declarations.constructorOf(type, nullptr);
    if (memberwise && isAccessible(*memberwise)) {
      if (!found) found = Reference{.functions = {member.name, member.location}};
      found->functions.candidates.push_back(
          {memberwise, Nearness::ProtocolExtension, type->is(TypeKind::Tangent) ? nullptr : type});
    } else if (memberwise) {
      all.push_back(memberwise);
    }
    if (found) found->functions.name = type->decl ? type->decl->name : intern(solver.describe(type));
  }
  if (!found) return {reportNoMember(type, base, member, all)};
  return found->value ? *found : narrowedByLabels(std::move(found->functions), member.labels);
}

std::optional<Reference> BodyChecker::pickMember(const DeclList& members, const Type* type, Expr* base,
                                                 MemberExpr& member, Use use) {
  Overloads functions{member.name, member.location, {}, base};
  std::vector<PropertyDecl*> properties;
  for (Decl* each : members) {
    if (auto* enumCase = each->as<CaseDecl>()) return referenceCase(*enumCase, type, member.location);
    if (auto* function = each->as<FuncDecl>()) addCandidate(functions, *function, names.nearnessOf(*each), type);
    auto* property = each->as<PropertyDecl>();
    if (!property) continue;
    if (property->isSubscript && property->getter)
      addCandidate(functions, *property->getter, names.nearnessOf(*each), type);
    else if (property->name != hiddenRequirement || names.nearnessOf(*property) != Nearness::Requirement)
      properties.push_back(property);
  }
  if (!functions.candidates.empty() && (use == Use::Callee || properties.empty()))
    return Reference{.functions = std::move(functions)};
  if (properties.empty()) return std::nullopt;
  auto rank = [&](PropertyDecl* property) {
    declarations.resolve(*property);
    bool applies = properties.size() == 1 || !property->getter || property->type->hasError ||
                   solver.probe([&] { return instantiate({property->getter, {}, type}).has_value(); });
    return std::tuple(!applies, names.nearnessOf(*property), asGeneric(property->parent)->requirements.empty());
  };
  return Reference{accessProperty(*std::ranges::min(properties, {}, rank), type, base, member.location)};
}

Expr* BodyChecker::tupleElement(Expr* base, MemberExpr& member) {
  const Type* tuple = typeOf(base);
  size_t index = std::ranges::find(tuple->labels, member.name) - tuple->labels.begin();
  std::from_chars(member.name.begin(), member.name.end(), index);
  if (index >= tuple->arguments.size()) return nullptr;
  Expr* element = makeField(base, index, tuple->arguments[index]);
  element->location = member.location;
  return element;
}

Expr* BodyChecker::accessProperty(PropertyDecl& property, const Type* owner, Expr* base, Location location) {
  declarations.resolve(property);
  if (property.type->hasError) return errorExpr(location);
  if (property.getter) {
    declarations.resolve(*property.getter);
    solver.unmet.reset();
    std::optional<Instance> instance = instantiate({property.getter, {}, owner});
    if (!instance) {
      reportMismatch(location, owner, declarations.selfType(*ownerContext(property), property));
      return errorExpr(location);
    }
    auto* accessor = make<AccessorExpr>(location, instance->result);
    accessor->base = base;
    accessor->property = &property;
    trackAll(accessor->genericArguments = instance->generics, location);
    return accessor;
  }
  // A stored property that stands where none may is reported with its declaration.
  if (!base || !isStruct(property.parent->as<NominalDecl>())) return errorExpr(location);
  if (!requireKnownParts(owner, nullptr, location)) return errorExpr(location);
  Expr* field;
  if (owner->is(TypeKind::Tangent)) {
    std::vector<Part> parts = declarations.partsOf(owner);
    auto part = std::ranges::find(parts, &property, &Part::decl);
    if (part == parts.end()) return fail(location, LeftOutOfTangent, property.name, solver.describe(owner));
    field = makeField(base, part - parts.begin(), part->type, &property);
  } else {
    const std::vector<PropertyDecl*>& fields = owner->decl->fields;
    field = makeField(base, std::ranges::find(fields, &property) - fields.begin(),
                      declarations.substitute(property.type, owner->arguments), &property);
  }
  field->location = location;
  return field;
}

Reference BodyChecker::referenceCase(CaseDecl& enumCase, const Type* type, Location location) {
  if (!isEnum(enumCase.parent->as<NominalDecl>()) || !requireKnownParts(type, &enumCase, location))
    return {errorExpr(location)};
  if (declarations.partsOf(type, &enumCase).empty()) {
    auto* value = make<EnumCaseExpr>(location, type);
    value->enumCase = &enumCase;
    return {value};
  }
  Candidate constructor{declarations.constructorOf(type, &enumCase), Nearness::Member,
                        type->is(TypeKind::Tangent) ? nullptr : type};
  return {.functions = {enumCase.name, location, {constructor}}};
}

Expr* BodyChecker::reportNoMember(const Type* type, Expr* base, MemberExpr& member, const DeclList& unusable) {
  std::string typeName = solver.describe(type);
  if (!unusable.empty() && !isAccessible(*unusable[0]))
    return fail(member.location, InaccessibleMember, member.name, typeName,
                unusable[0]->access == Access::Private ? "private" : "not public");
  if (member.name == "init")
    return fail(member.location, NoInitializer, typeName, isEnum(type->decl) ? "; name one of its cases" : "");
  if (member.name == "subscript")
    return fail(member.location, NoSubscript, typeName,
                type->is(TypeKind::Tuple) ? "; write '.0', '.1' and so on" : "");
  if (!unusable.empty())
    return fail(member.location, WrongKindOfMember, member.name, base ? "the type, not to a value of" : "a value of",
                typeName);
  if (type->isOptional() && base) {
    const Type* wrapped = type->arguments[0];
    if (solver.head(wrapped)->is(TypeKind::Tuple) || !findMembers(wrapped, member.name).empty())
      return fail(member.location, NoMember, typeName, member.name, "; unwrap the optional with '!', '?' or 'if let'");
  }
  Suggester suggester(member.name);
  for (Name label : type->labels) suggester.consider(label);
  if (NominalDecl* nominal = type->decl ? type->decl : Declarations::shapeOf(type))
    names.suggestMembers(*nominal, suggester);
  for (Module* home : names.modules)
    for (NominalDecl* protocol : home->types)
      if (isProtocol(protocol) && solver.probe([&] { return solver.require({type, protocol}); }))
        names.suggestMembers(*protocol, suggester);
  std::string hint = suggester.hint();
  if (!names.members(*declarations.known.differentiable, member.name).empty())
    hint = "; only a 'Differentiable' type has it";
  else if (member.name == "zero" && !type->hasVariable && declarations.isDifferentiable(type))
    hint = "; a zero takes its shape from a value, so write 'x.zeroTangent'";
  return fail(member.location, NoMember, typeName, member.name, hint);
}

Expr* BodyChecker::checkSubscript(SubscriptExpr& subscript, const Type* expected) {
  Reference owner = reference(subscript.base, Use::Base, nullptr);
  const Type* named = owner.type;
  Expr* base = named ? nullptr : valueOf(std::move(owner), subscript.base->location, nullptr);
  Operands operands = operandsOf(subscript.arguments);
  const Type* type = solver.head(named ? named : base->type);
  bool isPlainIndex = base && type->is(TypeKind::Array) && operands.size() == 1 && operands[0].label.empty();
  if (isPlainIndex) {
    Expr* index = operands[0].value = check(operands[0].value);
    if (solver.tryUnify(index->type, context.intType)) {
      auto* element = make<IndexExpr>(subscript.location, type->arguments[0]);
      element->array = base;
      element->index = index;
      return element;
    }
  }
  MemberExpr member;
  member.location = subscript.location;
  member.name = "subscript";
  Reference found = memberOf(type, base, member, Use::Callee);
  if (found.value) return found.value;
  if (type->is(TypeKind::Array) && !choose(found.functions, operands, nullptr, false)) {
    if (std::ranges::any_of(operands, [&](const Operand& each) { return isError(each.value); }))
      return errorExpr(subscript.location);
    return fail(subscript.location, BadArrayIndex, join(operands, [&](const Operand& each) { return describe(each); }),
                operands.size() > 1 ? "; write 'a[i][j]', or use a 'Matrix'" : "");
  }
  Expr* result = call(found.functions, operands, expected);
  auto* getterCall = result->as<CallExpr>();
  if (!getterCall) return result;
  auto* accessor = make<AccessorExpr>(subscript.location, result->type);
  accessor->base = base;
  accessor->property = &getterCall->callee.decl->parent->cast<PropertyDecl>();
  accessor->indices = getterCall->arguments;
  trackAll(accessor->genericArguments = getterCall->callee.genericArguments, subscript.location);
  return accessor;
}

} // namespace talus::sema
