#include "frontend/ast/Queries.h"

#include <algorithm>

namespace talus::ast {
namespace {

void collectBindings(Pattern& pattern, std::vector<BindingPattern*>& bindings) {
  if (auto* binding = pattern.as<BindingPattern>()) bindings.push_back(binding);
  if (auto* tuple = pattern.as<TuplePattern>())
    for (Pattern* element : tuple->elements) collectBindings(*element, bindings);
  if (auto* enumPattern = pattern.as<EnumPattern>())
    for (Pattern* element : enumPattern->payload) collectBindings(*element, bindings);
}

} // namespace

NominalDecl* nominalOf(Decl* context) {
  if (!context) return nullptr;
  if (auto* extension = context->as<ExtensionDecl>()) return extension->nominal;
  return context->as<NominalDecl>();
}

GenericDecl* asGeneric(Decl* decl) {
  if (!decl || decl->is<ImportDecl>() || decl->is<VarDecl>() || decl->is<CaseDecl>()) return nullptr;
  return static_cast<GenericDecl*>(decl);
}

GenericDecl* ownerContext(const Decl& decl) {
  Decl* parent = decl.parent;
  if (parent && parent->is<PropertyDecl>()) parent = parent->parent;
  return nominalOf(parent) ? asGeneric(parent) : nullptr;
}

NominalDecl* ownerOf(const Decl& decl) { return nominalOf(ownerContext(decl)); }

std::vector<NominalDecl*> mostSpecific(std::vector<NominalDecl*> protocols) {
  std::vector<NominalDecl*> implied;
  for (const NominalDecl* each : protocols)
    implied.insert(implied.end(), each->protocols.begin(), each->protocols.end());
  std::erase_if(protocols, [&](const NominalDecl* each) { return std::ranges::count(implied, each) != 0; });
  return protocols;
}

bool isOperatorName(Name name) { return !name.empty() && Name("+-*/%<>=!&|^~?.").find(name[0]) != Name::npos; }

bool isOnType(const Decl* member) {
  return member->isStatic || member->name == "init" || !(member->is<FuncDecl>() || member->is<PropertyDecl>());
}

bool isFunctionLike(const Type& type) { return (type.isOptional() ? *type.arguments[0] : type).is(TypeKind::Function); }

std::vector<BindingPattern*> bindingsOf(Pattern& pattern) {
  std::vector<BindingPattern*> bindings;
  collectBindings(pattern, bindings);
  return bindings;
}

std::vector<VarDecl*> variablesOf(Pattern& pattern) {
  std::vector<VarDecl*> variables;
  for (const BindingPattern* binding : bindingsOf(pattern)) variables.push_back(binding->variable);
  return variables;
}

std::vector<VarDecl*> variablesOf(const Stmt& stmt) {
  if (const auto* binding = stmt.as<BindingStmt>()) return variablesOf(*binding->pattern);
  std::vector<VarDecl*> variables;
  if (const auto* guard = stmt.as<GuardStmt>())
    for (const Condition& condition : guard->conditions)
      if (condition.pattern) std::ranges::copy(variablesOf(*condition.pattern), back_inserter(variables));
  return variables;
}

std::string fullName(const FuncDecl& function) {
  auto label = [](const VarDecl* parameter) {
    return std::string(parameter->label.empty() ? "_" : parameter->label) + ":";
  };
  return std::string(function.name) + "(" + join(function.parameters, label, "") + ")";
}

std::vector<VarDecl*> parametersAndSelf(const FuncDecl& function) {
  std::vector<VarDecl*> all = function.parameters;
  if (function.self) all.push_back(function.self);
  return all;
}

} // namespace talus::ast
