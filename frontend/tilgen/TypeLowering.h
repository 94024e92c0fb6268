#pragma once

#include "frontend/ast/Decl.h"
#include "frontend/ast/Type.h"
#include "ir/Type.h"

#include <unordered_map>
#include <unordered_set>

namespace talus::tilgen {

/// Gives the TIL types of checked types, and defines the structs and enums of one module.
class TypeLowering {
public:
  explicit TypeLowering(const ast::Module& module) : module(module) {}

  Type lower(const ast::Type* type);
  std::vector<Type> lower(const ast::TypeList& types);
  /// Does nothing for a type of another module, which its reader defines.
  void define(const ast::NominalDecl& nominal);

private:
  Type translate(const ast::Type& type);
  Type translateFunction(const ast::Type& type);
  Member memberFor(const ast::CaseDecl& enumCase);

  const ast::Module& module;
  std::unordered_map<const ast::Type*, Type> lowered;
  std::unordered_set<const ast::NominalDecl*> defined;
};

inline Type voidType() { return Type::tuple({}); }
/// The declared result, then the type of each `inout` parameter.
std::vector<Type> resultsOf(Type declared, const std::vector<Parameter>& parameters);
/// The arguments with which a generic function calls one that has the same parameters.
std::vector<Type> ownGenericArguments(size_t count);

} // namespace talus::tilgen
