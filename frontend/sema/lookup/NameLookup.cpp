#include "frontend/sema/lookup/NameLookup.h"

#include "frontend/sema/inference/Instance.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(AmbiguousGlobal, "both '{}' and '{}' have a '{}'; write the module's name before it");
TALUS_DIAGNOSTIC(InstanceMemberWithoutSelf, "'{}' belongs to an instance of '{}', and there is no 'self' here");
TALUS_DIAGNOSTIC(NotInModule, "the module '{}' has no public '{}'{}");
TALUS_DIAGNOSTIC(ExplicitGenericArguments, "'{}' takes no arguments in '<…>'; those of a function are inferred");

/// The type of a property or a case; null if the property does not apply to its owner.
const Type* typeOfMember(const Meaning& member, Solver& solver) {
  if (const auto* enumCase = std::get_if<meaning::EnumCase>(&member)) return enumCase->type;
  const auto* found = std::get_if<meaning::Property>(&member);
  if (!found) return solver.context.errorType;
  PropertyDecl& property = *found->property;
  solver.declarations.resolve(property);
  if (property.type->hasError) return solver.context.errorType;
  if (!property.getter) return solver.declarations.substitute(property.type, found->owner->arguments);
  solver.declarations.resolve(*property.getter);
  std::optional<Instance> instance = instantiate(solver, *property.getter, found->owner);
  return instance ? instance->result : nullptr;
}

} // namespace

NameLookup::Result NameLookup::resolve(const WrittenName& name, Use use, const Type* expected) {
  if (isOperatorName(name.name)) return {findOperators(name.name, name.location)};
  FuncDecl& place = scopes.function();
  if (declarations.index && name.name == Index::placeholder) return offerNames(), Result{meaning::Invalid()};
  const Type* wanted = use == Use::Value ? solver.withoutOptional(expected) : nullptr;
  bool wantsFunction = use == Use::Callee || (wanted && wanted->is(TypeKind::Function));
  Overloads functions{name.name, name.location};
  if (auto local = searchLocals(wantsFunction, functions)) return {*local};
  if (const Type* parameter = declarations.findGenericParameter(name.name, place)) {
    if (declarations.index) declarations.index->addGeneric(name.location, name.name, place);
    return {parameter};
  }
  VarDecl* self = nullptr;
  if (auto member = searchMembers(wantsFunction, functions, self)) return {*member, self};
  std::vector<Found> found = names.lookUp(declarations.module, name.name);
  if (auto topLevel = searchTopLevel(found, wantsFunction, functions)) return {*topLevel};
  if (!functions.candidates.empty()) {
    if (!name.genericArguments.empty()) return {fail(name.location, ExplicitGenericArguments, name.name)};
    return {members.narrowByLabels(std::move(functions), name.labels), self};
  }
  if (const Type* type = declarations.findType(name.asType(), place, openerIn(place, solver))) return {type};
  if (Module* home = names.findModule(declarations.module, name.name)) return {home};

  // A variable that was passed over is meant after all. Its use will get a better message than "there is no …".
  if (auto local = searchLocals(false, functions)) return {*local};
  for (const Found& each : found)
    if (auto* variable = each.decl->as<VarDecl>()) return {meaning::TopLevelVariable{variable}};
  GenericDecl* owner = ownerContext(scopes.outermost());
  if (owner && !names.members(*nominalOf(owner), name.name).empty())
    return {fail(name.location, InstanceMemberWithoutSelf, name.name, owner->name)};
  declarations.reportUnknownName(name.name, name.location, place,
                                 use == Use::Callee ? "function or type" : "variable or function", scopes.allNames());
  return {meaning::Invalid()};
}

/// Tells the index of every name that is in sight.
void NameLookup::offerNames() {
  Index& index = *declarations.index;
  index.startsExpression = true;
  for (Name name : scopes.allNames()) index.offers.push_back({name, Nearness::Local, scopes.find(name).back().decl});
  bool hasInstance = scopes.self() != nullptr;
  for (Decl* decl = &scopes.outermost(); decl; decl = decl->parent) {
    if (!nominalOf(decl)) continue;
    const Type* type = declarations.selfType(*asGeneric(decl), scopes.function());
    if (std::exchange(hasInstance, false)) members.offerMembers(type, Receiver::Value);
    members.offerMembers(type, Receiver::Type);
  }
  index.offerAround(scopes.function(), names, Index::Wanted::Anything);
}

std::optional<Meaning> NameLookup::searchLocals(bool wantsFunction, Overloads& functions) {
  std::span<const Scopes::Local> locals = scopes.find(functions.name);
  // A function hides those with the same labels in the blocks around its own.
  std::map<std::string, size_t> innermostBlocks;
  for (auto local = locals.rbegin(); local != locals.rend(); ++local) {
    if (auto* function = local->decl->as<FuncDecl>()) {
      if (innermostBlocks.try_emplace(fullName(*function), local->block).first->second == local->block)
        members.addCandidate(functions, *function, Nearness::Local);
      continue;
    }
    auto& variable = local->decl->cast<VarDecl>();
    const Type* type = solver.withoutOptional(variable.type);
    bool isCallable = type->is(TypeKind::Function) || type->hasError || solver.isUnknown(type);
    if (functions.candidates.empty() && (isCallable || !wantsFunction)) return meaning::LocalVariable{&variable};
  }
  return std::nullopt;
}

/// Sets `self` if what it finds belongs to an instance.
std::optional<Meaning> NameLookup::searchMembers(bool wantsFunction, Overloads& functions, VarDecl*& self) {
  VarDecl* innermostSelf = scopes.self();
  for (Decl* decl = &scopes.outermost(); decl; decl = decl->parent) {
    if (!nominalOf(decl)) continue;
    // A nested type has no instance of the types around it, and sees only their static members.
    VarDecl* instance = std::exchange(innermostSelf, nullptr);
    const Type* type = declarations.selfType(*asGeneric(decl), scopes.function());
    DeclList usable = members.findMembers(type, functions.name);
    std::erase_if(usable, [&](const Decl* member) {
      return member->is<NominalDecl>() || member->is<TypeAliasDecl>() || !members.isAccessible(*member) ||
             (!instance && !isOnType(member)) || (member->isYielding && isProgramsOwn(functions.name));
    });
    if (usable.empty()) continue;
    // Instance members hide static ones.
    if (std::ranges::all_of(usable, isOnType))
      instance = nullptr;
    else
      std::erase_if(usable, isOnType);
    std::optional<Meaning> found =
        members.pick(usable, type, {functions.name, functions.location}, wantsFunction ? Use::Callee : Use::Value);
    const auto* methods = found ? std::get_if<Overloads>(&*found) : nullptr;
    if (!found || (!methods && isPassedOver(*found, wantsFunction, functions))) continue;
    self = instance;
    if (!methods) return found;
    std::ranges::copy(methods->candidates, back_inserter(functions.candidates));
    break;
  }
  return std::nullopt;
}

/// Whether the program, or a module that it imports, has something of this name at the top level.
bool NameLookup::isProgramsOwn(Name name) const {
  return std::ranges::any_of(names.lookUp(declarations.module, name),
                             [](const Found& found) { return !found.decl->module->isCore(); });
}

/// Whether a property or a case gives way: to a local function, or, as `max` does in `max(a, b)`, to a top-level one.
/// So does a property whose extension does not apply here.
bool NameLookup::isPassedOver(const Meaning& member, bool wantsFunction, const Overloads& functions) {
  bool hasLocalRival = !functions.candidates.empty();
  if (!hasLocalRival && names.lookUp(declarations.module, functions.name).empty()) return false;
  return solver.probe([&] {
    const Type* type = typeOfMember(member, solver);
    return !type || hasLocalRival || (wantsFunction && !solver.withoutOptional(type)->is(TypeKind::Function));
  });
}

std::optional<Meaning> NameLookup::searchTopLevel(const std::vector<Found>& found, bool wantsFunction,
                                                  Overloads& functions) {
  for (auto each = found.begin(); each != found.end(); ++each) {
    if (auto* function = each->decl->as<FuncDecl>()) {
      members.addCandidate(functions, *function, each->nearness);
      continue;
    }
    bool isHidden = std::ranges::any_of(functions.candidates, [&](const Candidate& candidate) {
      return candidate.owner || candidate.nearness < each->nearness;
    });
    if (isHidden) continue;
    if (auto* property = each->decl->as<PropertyDecl>()) return meaning::Property{property, nullptr};
    auto* variable = each->decl->as<VarDecl>();
    // A type hides what is further out.
    if (!variable) break;
    if (variable->module->isInterface) declarations.resolve(*variable);
    // A variable has no type until the statement that sets it has been checked.
    if (!variable->type || (wantsFunction && !solver.withoutOptional(variable->type)->is(TypeKind::Function))) continue;
    if (auto next = each + 1; next != found.end() && next->nearness == Nearness::Import &&
                              each->nearness == Nearness::Import && next->decl->is<VarDecl>())
      return fail(functions.location, AmbiguousGlobal, variable->module->name, next->decl->module->name,
                  variable->name);
    return meaning::TopLevelVariable{variable};
  }
  return std::nullopt;
}

Meaning NameLookup::resolveInModule(Module& home, const WrittenName& name, Use use) {
  if (declarations.index && name.name == Index::placeholder)
    declarations.index->offerTopLevel(home, declarations.module, names, Index::Wanted::Anything);
  std::vector<Found> found;
  for (Decl* decl : names.topLevel(home, name.name))
    if (members.isAccessible(*decl)) found.push_back({decl, Nearness::OwnModule});
  Overloads functions{name.name, name.location};
  if (auto value = searchTopLevel(found, use == Use::Callee, functions)) return *value;
  if (!functions.candidates.empty()) return members.narrowByLabels(std::move(functions), name.labels);
  FuncDecl& place = scopes.function();
  if (const Type* type = declarations.findModuleType(home, name.asType(), place, openerIn(place, solver))) return type;
  if (!found.empty() && found[0].decl->is<VarDecl>()) return meaning::TopLevelVariable{&found[0].decl->cast<VarDecl>()};
  Suggester suggester(name.name);
  for (const Decl* decl : names.declarations[&home])
    if (!decl->parent) suggester.consider(*decl);
  return fail(name.location, NotInModule, home.name, name.name, suggester.hint());
}

Overloads NameLookup::findOperators(Name name, Location location) {
  Overloads functions{.name = name, .location = location, .ignoresLabels = true};
  std::vector<Found> topLevel = names.lookUp(declarations.module, name);
  functions.candidates.reserve(topLevel.size() + names.operatorMembers(name).size());
  for (const Found& found : topLevel)
    if (auto* function = found.decl->as<FuncDecl>()) members.addCandidate(functions, *function, found.nearness);
  // The requirement of `Equatable` is reached through the structural `==`, since not every such type has a witness.
  for (Decl* member : names.operatorMembers(name))
    if (members.isAccessible(*member) && member->parent != declarations.known.equatable)
      members.addCandidate(functions, member->cast<FuncDecl>(), names.nearnessOf(*member));
  return functions;
}

const Type* NameLookup::resolveType(const TypeRepr& written) {
  return declarations.resolveType(written, scopes.function(), openerIn(scopes.function(), solver));
}

} // namespace talus::sema
