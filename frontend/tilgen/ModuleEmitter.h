#pragma once

#include "frontend/tilgen/TypeLowering.h"
#include "ir/Builder.h"
#include "ir/Module.h"
#include "support/Diagnostics.h"

namespace talus::tilgen {

/// Turns a checked module into raw TIL.
class ModuleEmitter {
public:
  /// In a module of the standard library, functions are marked `isLibrary`, get no locations, and all travel.
  ModuleEmitter(const ast::Module& source, Module& module, bool isLibrary, Diagnostics& diagnostics)
      : types(source), source(source), module(module), isLibrary(isLibrary), diagnostics(diagnostics) {}

  void emit();

  TypeLowering types;
  /// The function's definition, whose body is emitted in due course, or its declaration.
  Function& functionFor(const ast::FuncDecl& decl);
  Type typeOf(const ast::FuncDecl& decl);
  /// Whether a rule that is in sight was given for a function of another module.
  bool hasRule(const ast::FuncDecl& imported);
  /// Declares the global, and gives its symbol.
  std::string_view globalFor(const ast::VarDecl& variable);
  /// Joins an array of strings into one.
  Value* concatenate(Builder& builder, Value* strings);
  Location locationFor(Location written) const { return isLibrary ? Location() : written; }

private:
  FunctionHeader headerFor(const ast::FuncDecl& decl);
  std::string symbolFor(const ast::FuncDecl& decl) const;
  std::vector<Rule> importedRules(const ast::FuncDecl& original);
  void defineBuiltin(const ast::FuncDecl& decl, Function& function);
  void emitConformances();
  void emitRules(const ast::FuncDecl& decl);

  const ast::Module& source;
  Module& module;
  bool isLibrary;
  Diagnostics& diagnostics;
  std::unordered_map<const ast::FuncDecl*, Function*> functions;
  /// Those with bodies, in the order in which they were first named.
  std::vector<const ast::FuncDecl*> definitions;
  std::unordered_set<const ast::VarDecl*> globals;
  std::unordered_map<const ast::FuncDecl*, bool> isRuled;
};

/// The written parameters, then `self`, then the captures.
std::vector<const ast::VarDecl*> allParameters(const ast::FuncDecl& decl);
/// The positions of `chosen` among the written parameters and `self`.
Indices parameterIndices(const ast::FuncDecl& decl, const std::vector<ast::VarDecl*>& chosen);

} // namespace talus::tilgen
