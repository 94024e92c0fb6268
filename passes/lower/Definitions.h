#pragma once

#include "ir/Module.h"

namespace talus {

/// A function with its generic arguments.
struct FunctionUse {
  Function* function = nullptr;
  std::vector<Type> types;
};

/// Looks up raw definitions, in a module as the frontend made it and in the modules that it imports.
class Definitions {
public:
  explicit Definitions(const Module& module);

  /// Whether the function is the module's own record, and not a reader's.
  bool isLocal(const Function& function) const;
  /// The function's body if this module is to compile it, or else null.
  Function* bodyOf(Function& function) const;
  /// What meets a requirement. `types` are `Self` and then the requirement's own arguments. It may be null.
  FunctionUse findRequirement(std::string_view requirement, const std::vector<Type>& types) const;
  const Global* findImportedGlobal(std::string_view name) const;

private:
  const Conformance* findConformance(std::string_view type, std::string_view requirement) const;

  Imports* imports;
  std::vector<ModuleReader*> readers;
  std::unordered_map<std::string_view, const Function*> localFunctions;
  std::unordered_map<std::string, const Conformance*> localConformances;
};

} // namespace talus
