#include "frontend/sema/lookup/MemberLookup.h"

#include "frontend/sema/decls/Testable.h"
#include "frontend/sema/inference/Instance.h"

#include <algorithm>
#include <charconv>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NoMember, "'{}' has no member '{}'{}");
TALUS_DIAGNOSTIC(InaccessibleMember, "'{}' of '{}' is {}");
TALUS_DIAGNOSTIC(WrongKindOfMember, "'{}' belongs to {} '{}'");
TALUS_DIAGNOSTIC(TangentPartsUnknown, "what '{}' holds depends on whether '{}' is differentiable, which is not known "
                                      "here; require 'Differentiable' of it, or mark its property '@noDerivative'");
TALUS_DIAGNOSTIC(NoInitializer, "'{}' has no initializer{}");
TALUS_DIAGNOSTIC(NoSubscript, "a value of the type '{}' cannot be subscripted{}");
TALUS_DIAGNOSTIC(NoFunctionWithLabels, "no function '{}' has these labels");

bool mayBecomeDifferentiable(const Type* type) {
  bool isContainer = type->is(TypeKind::Array) || type->is(TypeKind::Tuple) || type->isOptional();
  return isContainer ? std::ranges::any_of(type->arguments, mayBecomeDifferentiable) : type->is(TypeKind::Parameter);
}

/// `name` is a label or a number.
std::optional<meaning::TupleElement> findElement(const Type& tuple, Name name) {
  size_t index = std::ranges::find(tuple.labels, name) - tuple.labels.begin();
  std::from_chars(name.begin(), name.end(), index);
  if (index >= tuple.arguments.size()) return std::nullopt;
  return meaning::TupleElement{unsigned(index), tuple.arguments[index]};
}

} // namespace

Meaning MemberLookup::resolve(const Type* type, Receiver receiver, const WrittenName& name, Use use) {
  bool isOnValue = receiver == Receiver::Value;
  if (declarations.index && name.name == Index::placeholder) offerMembers(type, receiver);
  if (isOnValue && type->is(TypeKind::Tuple))
    if (auto element = findElement(*type, name.name)) return *element;
  if (FuncDecl& place = scopes.function(); !isOnValue)
    if (const Type* nested = declarations.findMemberType(type, name.asType(), place, openerIn(place, solver)))
      return nested;
  DeclList all = findMembers(type, name.name), usable = all;
  std::erase_if(usable, [&](const Decl* each) { return isOnType(each) == isOnValue || !isAccessible(*each); });
  std::optional<Meaning> found = pick(usable, type, name, use);
  auto functions = [&] { return found ? std::get_if<Overloads>(&*found) : nullptr; };
  if (name.name == "init") {
    if (!requireKnownParts(type, nullptr, name.location)) return meaning::Invalid();
    FuncDecl* memberwise = declarations.constructorOf(type, nullptr);
    if (memberwise && isAccessible(*memberwise)) {
      if (!found) found = Overloads{name.name, name.location};
      // As far away as can be, so that an initializer that was written wins a tie.
      Candidate candidate{memberwise, Nearness::ProtocolExtension, type->is(TypeKind::Tangent) ? nullptr : type};
      if (functions()) functions()->candidates.push_back(candidate);
    } else if (memberwise) {
      all.push_back(memberwise);
    }
    // Messages name the type, as the call does.
    if (functions()) functions()->name = type->decl ? type->decl->name : intern(solver.describe(type));
  }
  if (functions()) return narrowByLabels(std::move(*functions()), name.labels);
  if (found) return *found;
  reportNoMember(type, receiver, name, all);
  return meaning::Invalid();
}

DeclList MemberLookup::findMembers(const Type*& type, Name name) {
  if (solver.head(type)->is(TypeKind::Tangent)) solver.applyDefaults(type);
  type = solver.head(type);
  DeclList members;
  for (Decl* member : declarations.names.protocolMembers(name))
    if (solver.probe([&] { return solver.require({type, ownerOf(*member)}); })) members.push_back(member);
  // A literal stays open if a protocol has the member. Else it becomes the first number type that has it: its default,
  // then Double, then Float.
  if (type->is(TypeKind::Variable) && members.empty()) {
    solver.attempt([&] {
      solver.applyDefaults(type);
      NominalDecl* usual = solver.head(type)->decl;
      return usual && !declarations.names.members(*usual, name).empty();
    });
    for (const Type* number : {context.doubleType, context.floatType})
      if (!declarations.names.members(*number->decl, name).empty()) solver.tryUnify(type, number);
    type = solver.head(type);
  }
  NominalDecl* nominal = type->is(TypeKind::Tangent) ? Declarations::shapeOf(type) : type->decl;
  if (!nominal) return members;
  DeclList own = declarations.names.members(*nominal, name);
  // A tangent has the cases and stored properties of its type, but not the methods.
  if (type->is(TypeKind::Tangent))
    std::erase_if(
        own, [&](Decl* member) { return !member->is<CaseDecl>() && !std::ranges::count(nominal->fields, member); });
  members.insert(members.begin(), own.begin(), own.end());
  return members;
}

void MemberLookup::offerMembers(const Type* type, Receiver receiver) {
  Index& index = *declarations.index;
  solver.applyDefaults(type);
  type = solver.head(type);
  for (size_t i = 0; receiver == Receiver::Value && i < type->labels.size(); ++i)
    index.offers.push_back({type->labels[i].empty() ? intern(toText(i)) : type->labels[i], Nearness::Member, nullptr,
                            solver.describe(type->arguments[i])});
  std::set<Name> memberNames;
  for (const Decl* member : declarations.names.protocolMembers()) memberNames.insert(member->name);
  if (NominalDecl* nominal = type->decl ? type->decl : Declarations::shapeOf(type))
    for (const Decl* member : declarations.names.members(*nominal)) memberNames.insert(member->name);
  auto applies = [&](Decl* member) {
    FuncDecl* function = member->is<PropertyDecl>() ? member->cast<PropertyDecl>().getter : member->as<FuncDecl>();
    if (!function) return true;
    declarations.resolve(*function);
    return !function->result || solver.probe([&] { return instantiate(solver, *function, type).has_value(); });
  };
  for (Name name : memberNames)
    for (Decl* member : Index::isOffered(name) ? findMembers(type, name) : DeclList())
      if (isOnType(member) == (receiver == Receiver::Type) && isAccessible(*member) && applies(member))
        index.offers.push_back({name, isProtocol(ownerOf(*member)) ? Nearness::Core : Nearness::Member, member});
}

bool MemberLookup::hasStaticMember(const Type* type, Name name) {
  return solver.probe([&] {
    // With no context, `.pi` is taken for a number's.
    if (solver.isUnknown(type)) solver.require({type, declarations.known.real});
    return name == "init" || std::ranges::any_of(findMembers(type, name), isOnType);
  });
}

std::optional<Meaning> MemberLookup::pick(const DeclList& members, const Type* type, const WrittenName& name, Use use) {
  const Names& names = declarations.names;
  Overloads functions{name.name, name.location};
  std::vector<PropertyDecl*> properties;
  for (Decl* each : members) {
    if (auto* enumCase = each->as<CaseDecl>()) return meaningOfCase(*enumCase, type, name.location);
    if (auto* function = each->as<FuncDecl>()) addCandidate(functions, *function, names.nearnessOf(*each), type);
    auto* property = each->as<PropertyDecl>();
    if (!property) continue;
    if (property->isSubscript && property->getter)
      addCandidate(functions, *property->getter, names.nearnessOf(*each), type);
    else if (!isHiddenRequirement(property->name) || names.nearnessOf(*property) != Nearness::Requirement)
      properties.push_back(property);
  }
  // The library's `last(where:)` gives way to a function that a program keeps in a property `last`.
  auto holdsFunction = [&](PropertyDecl* property) {
    if (property->module->isCore()) return false;
    declarations.resolve(*property);
    return property->type->is(TypeKind::Function);
  };
  if (use == Use::Callee && std::ranges::any_of(properties, holdsFunction))
    std::erase_if(functions.candidates, [](const Candidate& each) { return each.function->isYielding; });
  if (!functions.candidates.empty() && (use == Use::Callee || properties.empty())) return std::move(functions);
  if (properties.empty()) return std::nullopt;
  // Of several properties, one that applies to this type wins; then one that does not yield; then the nearest; then one
  // from a constrained extension.
  auto rank = [&](PropertyDecl* property) {
    declarations.resolve(*property);
    bool applies = properties.size() == 1 || !property->getter || property->type->hasError ||
                   solver.probe([&] { return instantiate(solver, *property->getter, type).has_value(); });
    return std::tuple(!applies, property->isYielding, names.nearnessOf(*property),
                      asGeneric(property->parent)->requirements.empty());
  };
  return meaning::Property{std::ranges::min(properties, {}, rank), type};
}

Meaning MemberLookup::meaningOfCase(CaseDecl& enumCase, const Type* type, Location location) {
  // A case outside an enum is reported with its declaration.
  if (!isEnum(enumCase.parent->as<NominalDecl>()) || !requireKnownParts(type, &enumCase, location))
    return meaning::Invalid();
  if (declarations.partsOf(type, &enumCase).empty()) return meaning::EnumCase{&enumCase, type};
  Candidate constructor{declarations.constructorOf(type, &enumCase), Nearness::Member,
                        type->is(TypeKind::Tangent) ? nullptr : type};
  return Overloads{enumCase.name, location, {constructor}};
}

bool MemberLookup::isAccessible(const Decl& member, Access access) const {
  if (member.module != &declarations.module)
    return access == Access::Public && !isOnlyForTests(member, declarations.module);
  NominalDecl* owner = ownerOf(member);
  if (access != Access::Private || !owner) return true;
  for (Decl* decl = &scopes.function(); decl; decl = decl->parent)
    if (nominalOf(decl) == owner) return true;
  return false;
}

bool MemberLookup::requireKnownParts(const Type* type, CaseDecl* enumCase, Location location) {
  if (!type->is(TypeKind::Tangent) || !type->hasParameter || !Declarations::shapeOf(type)) return true;
  for (const Part& part : declarations.partsOf(type->arguments[0], enumCase)) {
    const auto* field = part.decl->as<PropertyDecl>();
    if ((field && field->isNoDerivative) || !mayBecomeDifferentiable(part.type) ||
        declarations.isDifferentiable(part.type))
      continue;
    diagnostics.error(location, TangentPartsUnknown, solver.describe(type), solver.describe(part.type));
    return false;
  }
  return true;
}

/// A witness uses the member that meets a requirement. If it could find the requirement itself, it would call itself.
bool MemberLookup::isHiddenRequirement(Name name) const {
  return scopes.outermost().role == FuncRole::Witness && scopes.outermost().name == name;
}

void MemberLookup::addCandidate(Overloads& functions, FuncDecl& function, Nearness nearness, const Type* owner) {
  declarations.resolve(function);
  if (!function.isRequirement || !isHiddenRequirement(function.name))
    functions.candidates.push_back({&function, nearness, owner});
}

Meaning MemberLookup::narrowByLabels(Overloads functions, std::span<const Name> labels) {
  if (labels.empty()) return functions;
  std::erase_if(functions.candidates, [&](const Candidate& candidate) {
    return !std::ranges::equal(labels, candidate.function->parameters, {}, {}, &VarDecl::label);
  });
  functions.ignoresLabels = true;
  if (!functions.candidates.empty()) return functions;
  diagnostics.error(functions.location, NoFunctionWithLabels, functions.name);
  return meaning::Invalid();
}

/// `; it has 'a', 'b'`, for the type's own members. Nothing if they are too many to take in.
std::string MemberLookup::listMembers(const Type* type, Receiver receiver) {
  constexpr size_t mostListed = 16;
  std::set<Name> listed;
  if (receiver == Receiver::Value) listed.insert(type->labels.begin(), type->labels.end());
  listed.erase("");
  bool isCompound = type->is(TypeKind::Nominal) || type->is(TypeKind::Tangent);
  if (NominalDecl* nominal = !isCompound ? nullptr : type->decl ? type->decl : Declarations::shapeOf(type))
    for (Decl* member : declarations.names.members(*nominal))
      if (Index::isOffered(member->name) && isAccessible(*member) && isOnType(member) == (receiver == Receiver::Type) &&
          std::ranges::count(findMembers(type, member->name), member))
        listed.insert(member->name);
  if (listed.empty() || listed.size() > mostListed) return "";
  return "; it has " + join(listed, [](Name name) { return format("'{}'", name); });
}

void MemberLookup::reportNoMember(const Type* type, Receiver receiver, const WrittenName& member,
                                  const DeclList& unusable) {
  std::string typeName = solver.describe(type);
  if (!unusable.empty() && !isAccessible(*unusable[0]))
    return diagnostics.error(member.location, InaccessibleMember, member.name, typeName,
                             unusable[0]->access == Access::Private ? "private" : "not public");
  if (member.name == "init")
    return diagnostics.error(member.location, NoInitializer, typeName,
                             isEnum(type->decl) ? "; name one of its cases" : "");
  if (member.name == "subscript")
    return diagnostics.error(member.location, NoSubscript, typeName,
                             type->is(TypeKind::Tuple) ? "; write '.0', '.1' and so on" : "");
  if (!unusable.empty())
    return diagnostics.error(member.location, WrongKindOfMember, member.name,
                             receiver == Receiver::Value ? "the type, not to a value of" : "a value of", typeName);
  if (type->isOptional() && receiver == Receiver::Value) {
    const Type* wrapped = type->arguments[0];
    if (solver.head(wrapped)->is(TypeKind::Tuple) || !findMembers(wrapped, member.name).empty())
      return diagnostics.error(member.location, NoMember, typeName, member.name,
                               "; unwrap the optional with '!', '?' or 'if let'");
  }
  Suggester suggester(member.name);
  for (Name label : type->labels) suggester.consider(label);
  if (NominalDecl* nominal = type->decl ? type->decl : Declarations::shapeOf(type))
    declarations.names.suggestMembers(*nominal, suggester);
  for (Module* home : declarations.names.modules)
    for (NominalDecl* protocol : home->types)
      if (isProtocol(protocol) && solver.probe([&] { return solver.require({type, protocol}); }))
        declarations.names.suggestMembers(*protocol, suggester);
  std::string hint = suggester.hint();
  if (!declarations.names.members(*declarations.known.differentiable, member.name).empty())
    hint = "; only a 'Differentiable' type has it";
  else if (member.name == "zero" && !type->hasVariable && declarations.isDifferentiable(type))
    hint = "; a zero takes its shape from a value, so write 'x.zeroTangent'";
  if (hint.empty()) hint = listMembers(type, receiver);
  diagnostics.error(member.location, NoMember, typeName, member.name, hint);
}

} // namespace talus::sema
