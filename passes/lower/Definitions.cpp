#include "passes/lower/Definitions.h"

#include "support/Format.h"

namespace talus {
namespace {

std::string conformanceKey(std::string_view type, std::string_view requirement) {
  return format("{} {}", type, requirement);
}

} // namespace

Definitions::Definitions(const Module& module) : imports(module.importedModules) {
  if (imports) readers = imports->all();
  for (const Function* function : module.functions()) localFunctions[function->name] = function;
  for (const Conformance& conformance : module.conformances)
    localConformances[conformanceKey(conformance.type, conformance.requirement)] = &conformance;
}

bool Definitions::isLocal(const Function& function) const {
  auto found = localFunctions.find(function.name);
  return found != localFunctions.end() && found->second == &function;
}

Function* Definitions::bodyOf(Function& function) const {
  if (isLocal(function) && !function.isDeclaration()) return &function;
  ModuleReader* reader = function.travels && imports ? imports->find(function.home) : nullptr;
  Function* original = reader ? reader->function(function.name) : nullptr;
  return original && (!original->isDeclaration() || reader->loadBody(*original)) ? original : nullptr;
}

FunctionUse Definitions::findRequirement(std::string_view requirement, const std::vector<Type>& types) const {
  Type self = types.front();
  FunctionUse use;
  std::string name = self.str();
  if (self.isArray()) {
    name = "Array";
    use.types = {self.element()};
  } else if (self.is(TypeKind::Nominal)) {
    name = self.name();
    use.types = self.arguments();
  }
  use.types.insert(use.types.end(), types.begin() + 1, types.end());
  if (const Conformance* conformance = findConformance(name, requirement)) use.function = conformance->function;
  return use;
}

const Conformance* Definitions::findConformance(std::string_view type, std::string_view requirement) const {
  if (auto found = localConformances.find(conformanceKey(type, requirement)); found != localConformances.end())
    return found->second;
  for (ModuleReader* reader : readers)
    if (const Conformance* conformance = reader->conformance(type, requirement)) return conformance;
  return nullptr;
}

const Global* Definitions::findImportedGlobal(std::string_view name) const {
  for (ModuleReader* reader : readers)
    if (const Global* global = reader->global(name)) return global;
  return nullptr;
}

} // namespace talus
