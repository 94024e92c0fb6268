// DWARF for lines and named values.
#pragma once

#include "backend/codegen/CodeBuilder.h"

#include <llvm/IR/DIBuilder.h>

namespace talus::codegen {

class DebugInfo {
public:
  explicit DebugInfo(Unit& unit);

  /// The calls up to the next `beginFunction` are about this one.
  void beginFunction(const Function& source, CodeBuilder& code);
  void setLocation(Location location, CodeBuilder& code);
  /// Makes `parts` the current content of the variable that has the value's name. Parameters count from 1.
  void assign(const Value& value, PartsRef parts, CodeBuilder& code, unsigned parameterNumber = 0);
  void finish() { builder.finalize(); }

private:
  llvm::DIFile* fileOf(std::string_view path);
  llvm::DISubprogram* createSubprogram(std::string_view name, Location location);
  llvm::DILocation* translate(Location location);
  llvm::DIType* typeOf(Type type);
  llvm::DIType* structOf(Type type);

  Unit& unit;
  llvm::DIBuilder builder;
  std::unordered_map<Type, llvm::DIType*> types;
  std::map<std::pair<std::string_view, std::string_view>, llvm::DISubprogram*> inlinedSubprograms;

  /// Null in a function that holds no code of the user's.
  llvm::DISubprogram* subprogram = nullptr;
  std::unordered_map<const void*, llvm::DILocation*> locations;
  /// The stack room of each variable, by its inlined call, name and type.
  std::map<std::tuple<const void*, std::string_view, const void*>, llvm::Value*> variables;
};

} // namespace talus::codegen
