#include "frontend/sema/decls/Index.h"

#include "frontend/sema/decls/Testable.h"

#include <algorithm>

namespace talus::sema {
namespace {

/// An accessor stands for its property.
Decl& asWritten(Decl& decl) { return decl.parent && decl.parent->is<PropertyDecl>() ? *decl.parent : decl; }

/// The declaration whose generic parameters are in sight next, beyond the own ones of `decl`.
Decl* outerScope(Decl& decl) {
  auto* extension = decl.as<ExtensionDecl>();
  return extension ? extension->nominal : decl.parent;
}

} // namespace

const std::vector<VarDecl*>& parametersOf(const Decl& decl) {
  static const std::vector<VarDecl*> none;
  if (const auto* function = decl.as<FuncDecl>()) return function->parameters;
  if (const auto* property = decl.as<PropertyDecl>()) return property->indices;
  return decl.is<CaseDecl>() ? decl.cast<CaseDecl>().payload : none;
}

std::optional<size_t> parameterFor(const FuncDecl& function, const std::vector<Argument>& arguments, size_t position) {
  const std::vector<VarDecl*>& parameters = function.parameters;
  size_t next = 0;
  for (size_t i = 0;; ++i) {
    Name label = i < arguments.size() ? arguments[i].label : Name();
    // What is being typed may yet become a label.
    bool isOpen = i == position && label.empty();
    bool repeatsVariadic = next > 0 && parameters[next - 1]->isVariadic && label.empty();
    if (repeatsVariadic) --next;
    for (; !isOpen && !repeatsVariadic && next < parameters.size() && parameters[next]->label != label; ++next)
      if (!parameters[next]->defaultFunction && !parameters[next]->isVariadic) return std::nullopt;
    if (next == parameters.size()) return std::nullopt;
    if (i == position) return next;
    ++next;
  }
}

void Index::add(Location location, Decl& decl) { mentions.try_emplace(location.identity(), Mention{.decl = &decl}); }

void Index::addModule(Location location, Module& module) {
  // This replaces a type of the same name, which was tried first.
  mentions[location.identity()] = {.kind = Mention::Kind::Module, .module = &module};
}

void Index::addTupleElement(Location location) {
  mentions.try_emplace(location.identity(), Mention{.kind = Mention::Kind::TupleElement});
}

void Index::addGeneric(Location location, Name name, Decl& scope) {
  for (Decl* decl = &scope; decl; decl = outerScope(*decl)) {
    GenericDecl* generic = asGeneric(decl);
    for (unsigned i = 0; generic && i < generic->ownGenerics.size(); ++i)
      if (generic->ownGenerics[i].name == name)
        return void(mentions.try_emplace(location.identity(), Mention{Mention::Kind::GenericParameter, decl, i}));
  }
}

void Index::addRequirements(GenericDecl& decl) {
  for (const GenericParameter& own : decl.ownGenerics) addGeneric(own.location, own.name, decl);
  for (const Requirement& requirement : decl.requirements) {
    for (const TypeRepr* path : {requirement.subject, requirement.constraint}) {
      while (path->base) path = path->base;
      addGeneric(path->location, path->name, decl);
    }
  }
}

void Index::addFunction(Location location, FuncDecl& function, Decl* constructed, Certainty certainty) {
  Decl& named = constructed ? *constructed : asWritten(function);
  auto [entry, isNew] = mentions.try_emplace(location.identity(), Mention{.decl = &named});
  Mention& mention = entry->second;
  if (mention.kind != Mention::Kind::Declaration || (mention.callee && !mention.isGuessed)) return;
  // In `Point(…)`, the name is the type's, whichever initializer is called.
  bool namesType = mention.decl->is<NominalDecl>() || mention.decl->is<TypeAliasDecl>();
  if (namesType ? function.role != FuncRole::Initializer
                : !isNew && !(mention.isGuessed && mention.callee->name == function.name))
    return;
  if (!namesType) mention.decl = &named;
  mention.callee = &function;
  mention.isGuessed = certainty == Certainty::Guessed;
}

void Index::addLabel(Location location, FuncDecl& function, Decl* constructed, unsigned parameter) {
  if (!location) return;
  Name label = function.parameters[parameter]->label;
  if (constructed && constructed->is<NominalDecl>()) {
    for (PropertyDecl* field : constructed->cast<NominalDecl>().fields)
      if (field->name == label) add(location, *field);
    return;
  }
  Decl& owner = constructed ? *constructed : asWritten(function);
  // The tangent of a case may have fewer values than the case.
  const std::vector<VarDecl*>& written = parametersOf(owner);
  if (constructed) parameter = std::ranges::find(written, label, &VarDecl::label) - written.begin();
  if (parameter < written.size())
    mentions.try_emplace(location.identity(), Mention{Mention::Kind::Label, &owner, parameter});
}

void Index::addValue(Location location, const Expr& value) {
  auto found = mentions.find(location.identity());
  if (found == mentions.end() || found->second.value) return;
  if (const auto* call = value.as<CallExpr>(); !call || call->callee.decl == found->second.callee)
    found->second.value = &value;
}

void Index::addWitness(FuncDecl& requirement, Decl& member) {
  witnesses.emplace_back(&asWritten(requirement), &asWritten(member));
}

const Mention* Index::find(Location location) const {
  auto found = mentions.find(location.identity());
  return location && found != mentions.end() ? &found->second : nullptr;
}

const Type* Index::likelyType(const ApplyExpr& call, size_t argument) {
  for (const FuncDecl* function : callees[&call].functions)
    if (std::optional<size_t> position = parameterFor(*function, call.arguments, argument))
      if (const Type* type = function->parameters[*position]->type; type && !type->hasParameter) return type;
  return nullptr;
}

bool Index::isOffered(Name name) {
  return !name.empty() && !name.starts_with('_') && !isOperatorName(name) && name != "subscript" && name != "init";
}

void Index::offerAll(const DeclList& decls, Nearness nearness, Wanted wanted) {
  for (Decl* decl : decls) {
    bool isType = decl->is<NominalDecl>() || decl->is<TypeAliasDecl>();
    bool isVisible = decl->access == Access::Public || !decl->module->isInterface;
    // A variable has no type before the statement that sets it.
    bool isUnset = decl->is<VarDecl>() && !decl->cast<VarDecl>().type && !decl->module->isInterface;
    if (isOffered(decl->name) && isVisible && !isUnset && (isType || wanted == Wanted::Anything))
      offers.push_back({decl->name, nearness, decl});
  }
}

void Index::offerTopLevel(const Module& home, const Module& user, const Names& names, Wanted wanted) {
  DeclList decls = names.topLevel(home);
  std::erase_if(decls, [&](const Decl* decl) { return isOnlyForTests(*decl, user); });
  offerAll(decls, &home == &user ? Nearness::OwnModule : home.isCore() ? Nearness::Core : Nearness::Import, wanted);
}

void Index::offerAround(Decl& scope, const Names& names, Wanted wanted) {
  for (Decl* decl = &scope; decl; decl = outerScope(*decl)) {
    if (GenericDecl* generic = asGeneric(decl))
      for (const GenericParameter& own : generic->ownGenerics) offers.push_back({own.name, Nearness::Local});
    offerAll(names.members(*decl), Nearness::Member, Wanted::Types);
  }
  const Module& user = *scope.module;
  offerTopLevel(user, user, names, wanted);
  for (const Module* import : user.imports) {
    offerTopLevel(*import, user, names, wanted);
    offers.push_back({.name = import->name, .nearness = Nearness::Core, .isModule = true});
  }
}

} // namespace talus::sema
