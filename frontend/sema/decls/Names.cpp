#include "frontend/sema/decls/Names.h"

#include "frontend/sema/decls/Testable.h"

#include <algorithm>

namespace talus::sema {
namespace {

template <class Map, class Key> const typename Map::mapped_type& entryOrEmpty(const Map& map, const Key& key) {
  static const typename Map::mapped_type empty;
  auto found = map.find(key);
  return found == map.end() ? empty : found->second;
}

DeclList allOf(const std::unordered_map<Name, DeclList>& table) {
  DeclList all;
  for (const auto& [name, decls] : table) all.insert(all.end(), decls.begin(), decls.end());
  return all;
}

} // namespace

Names::Names(Module& module, Context& context, const InterfaceLoader& loader)
    : module(module), context(context), loader(loader) {
  loaded[module.name] = &module;
  core = load(library::coreModule);
  if (!core) internalError(format("the standard library's module '{}' was not found", library::coreModule));
  for (NominalDecl* builtin : context.builtins) {
    builtin->module = core;
    tables[core][builtin->name].push_back(builtin);
  }
  addModule(module);
}

Module* Names::load(Name name) {
  if (auto found = loaded.find(name); found != loaded.end()) return found->second;
  Module* interface = loaded[name] = loader(name);
  if (interface) addModule(*interface);
  return interface;
}

void Names::addModule(Module& home) {
  modules.push_back(&home);
  if (!home.isCore()) home.imports.push_back(core);
  for (Stmt* stmt : home.statements) {
    addVariables(home, *stmt);
    if (auto* binding = stmt->as<BindingStmt>()) {
      if (auto* single = binding->pattern->as<BindingPattern>(); single && home.isInterface)
        single->variable->annotation = binding->annotation;
    } else if (auto* declaration = stmt->as<DeclStmt>()) {
      if (auto* import = declaration->decl->as<ImportDecl>())
        addImport(home, *import);
      else
        declare(*declaration->decl, home, nullptr);
    }
  }
}

void Names::addImport(Module& home, const ImportDecl& import) {
  Module* imported = load(import.name);
  if (imported && imported != &home && std::ranges::count(home.imports, imported) == 0)
    home.imports.push_back(imported);
  // The driver has made sure of the module's own imports. An import of an import may be missing without harm, as long
  // as no interface names its types.
  if (!imported && !home.isInterface) internalError(format("the module '{}' was not loaded", import.name));
}

void Names::addVariables(Module& home, const Stmt& stmt) {
  const auto* binding = stmt.as<BindingStmt>();
  if (!binding && !home.isMain) return;
  for (VarDecl* variable : variablesOf(stmt)) {
    variable->module = &home;
    variable->isTopLevel = true;
    variable->isGlobal =
        !home.isMain || (variable->access == Access::Public && !variable->isMutable && binding && binding->value);
    settleAccess(*variable);
    tables[&home][variable->name].push_back(variable);
    declarations[&home].push_back(variable);
  }
}

void Names::settleAccess(Decl& decl) {
  Decl* parent = decl.parent;
  bool followsParent = parent && (decl.is<CaseDecl>() || isProtocol(parent->as<NominalDecl>()));
  bool isInPublicExtension = parent && parent->is<ExtensionDecl>() && parent->access == Access::Public;
  if (followsParent)
    decl.access = std::max(parent->access, Access::Internal);
  else if (decl.access == Access::Unspecified)
    decl.access = isInPublicExtension ? Access::Public : Access::Internal;
}

void Names::adoptAccessors(PropertyDecl& property) {
  if (property.isStatic && !property.getter) {
    property.getter = context.make<FuncDecl>(property.location);
    property.getter->role = FuncRole::Getter;
  }
  for (FuncDecl* accessor : {property.getter, property.setter}) {
    if (!accessor) continue;
    accessor->name = property.name;
    accessor->module = property.module;
    accessor->parent = &property;
    accessor->isStatic = property.isStatic;
    accessor->isYielding = property.isYielding;
    accessor->access = accessor == property.setter && property.hasPrivateSetter ? Access::Private : property.access;
    declarations[property.module].push_back(accessor);
  }
}

void Names::declare(Decl& decl, Module& home, Decl* parent) {
  decl.module = &home;
  decl.parent = parent;
  decl.isYielding =
      (parent && parent->isYielding) || std::ranges::count(decl.attributes, "_yielding", &Attribute::name);
  settleAccess(decl);
  declarations[&home].push_back(&decl);
  if (auto* extension = decl.as<ExtensionDecl>()) return extensions.push_back(extension);

  NominalDecl* owner = nominalOf(parent);
  const void* key = owner ? owner : parent;
  tables[key ? key : &home][decl.name].push_back(&decl);
  if (isProtocol(owner)) ofProtocols[decl.name].push_back(&decl);
  if (owner && decl.is<FuncDecl>() && isOperatorName(decl.name)) operators[decl.name].push_back(&decl);
  if (auto* property = decl.as<PropertyDecl>()) adoptAccessors(*property);
  if (auto* nominal = decl.as<NominalDecl>()) {
    home.types.push_back(nominal);
    addMembers(*nominal, nominal->members);
  }
}

void Names::addMembers(GenericDecl& owner, const DeclList& members) {
  auto* nominal = owner.as<NominalDecl>();
  for (Decl* member : members) {
    declare(*member, *owner.module, &owner);
    if (auto* property = member->as<PropertyDecl>(); property && !property->getter && isStruct(nominal))
      nominal->fields.push_back(property);
    if (auto* enumCase = member->as<CaseDecl>(); enumCase && isEnum(nominal)) {
      enumCase->index = nominal->cases.size();
      nominal->cases.push_back(enumCase);
    }
  }
}

void Names::addExtension(ExtensionDecl& extension) {
  extended[extension.nominal].push_back(&extension);
  addMembers(extension, extension.members);
}

Nearness Names::nearnessOf(const Decl& decl) const {
  if (isProtocol(ownerOf(decl)))
    return decl.parent->is<NominalDecl>() ? Nearness::Requirement : Nearness::ProtocolExtension;
  if (decl.module == &module) return Nearness::OwnModule;
  return decl.module == core ? Nearness::Core : Nearness::Import;
}

std::vector<Found> Names::lookUp(const Module& from, Name name) const {
  std::vector<Found> found;
  for (Decl* decl : topLevel(from, name)) found.push_back({decl, Nearness::OwnModule});
  auto addPublic = [&](const Module& home, Nearness nearness) {
    for (Decl* decl : topLevel(home, name))
      if (decl->access == Access::Public && !isOnlyForTests(*decl, from)) found.push_back({decl, nearness});
  };
  for (Module* import : from.imports)
    if (import != core) addPublic(*import, Nearness::Import);
  if (&from != core) addPublic(*core, Nearness::Core);
  return found;
}

const DeclList& Names::topLevel(const Module& home, Name name) const {
  return entryOrEmpty(entryOrEmpty(tables, &home), name);
}

const DeclList& Names::members(const Decl& owner, Name name) const {
  return entryOrEmpty(entryOrEmpty(tables, &owner), name);
}

const DeclList& Names::protocolMembers(Name name) const { return entryOrEmpty(ofProtocols, name); }

DeclList Names::topLevel(const Module& home) const { return allOf(entryOrEmpty(tables, &home)); }

DeclList Names::members(const Decl& owner) const { return allOf(entryOrEmpty(tables, &owner)); }

DeclList Names::protocolMembers() const { return allOf(ofProtocols); }

const DeclList& Names::operatorMembers(Name name) const { return entryOrEmpty(operators, name); }

const std::vector<ExtensionDecl*>& Names::extensionsOf(const NominalDecl& nominal) const {
  return entryOrEmpty(extended, &nominal);
}

Module* Names::findModule(Module& from, Name name) const {
  if (from.name == name) return &from;
  // An interface may name a type that reached its module through an import of an import.
  const std::vector<Module*>& visible = from.isInterface ? modules : from.imports;
  auto found = std::ranges::find(visible, name, &Module::name);
  if (found != visible.end()) return *found;
  return name == "Swift" ? core : nullptr;
}

void Names::suggestTopLevel(const Module& from, Suggester& suggester) const {
  for (const auto& [name, decls] : entryOrEmpty(tables, &from)) suggester.consider(name);
  for (Module* import : from.imports) {
    suggester.consider(import->name);
    for (const auto& [name, decls] : entryOrEmpty(tables, import))
      if (decls[0]->access == Access::Public && !isOnlyForTests(*decls[0], from)) suggester.consider(*decls[0]);
  }
}

void Names::suggestMembers(const Decl& owner, Suggester& suggester) const {
  for (const auto& [name, decls] : entryOrEmpty(tables, &owner)) suggester.consider(*decls[0]);
}

} // namespace talus::sema
