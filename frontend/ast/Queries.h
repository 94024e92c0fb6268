// Small questions about checked declarations, and their spelling.
#pragma once

#include "frontend/ast/Decl.h"
#include "frontend/ast/Stmt.h"
#include "frontend/ast/Type.h"

#include <functional>

namespace talus::ast {

/// The type, protocol or extension that `decl` is a member of; an accessor counts as its property. Null if none.
GenericDecl* ownerContext(const Decl& decl);
/// The type or protocol that `decl` is a member of, through an extension too. Null if none.
NominalDecl* ownerOf(const Decl& decl);
/// The type that a NominalDecl is, or that an ExtensionDecl extends. Null for anything else.
NominalDecl* nominalOf(Decl* context);
/// Null if `decl` is of a kind that has no generic parameters.
GenericDecl* asGeneric(Decl* decl);

inline bool isProtocol(const NominalDecl* decl) { return decl && decl->form == NominalDecl::Form::Protocol; }
inline bool isEnum(const NominalDecl* decl) { return decl && decl->form == NominalDecl::Form::Enum; }
inline bool isStruct(const NominalDecl* decl) { return decl && decl->form == NominalDecl::Form::Struct; }
inline bool isCoreType(const NominalDecl* decl, const library::Declaration& known) {
  return decl && decl->name == known.name && decl->module && decl->module->isCore();
}
/// `Matrix` or `Tensor`, whose elements are numbers of any kind.
inline bool isGrid(const NominalDecl* decl) {
  return isCoreType(decl, library::matrix) || isCoreType(decl, library::tensor);
}
/// Those of `protocols` that no other of them inherits from.
std::vector<NominalDecl*> mostSpecific(std::vector<NominalDecl*> protocols);
bool isOperatorName(Name name);
/// Whether it is reached through its type, and not through a value: a static member, an initializer, a case or a type.
bool isOnType(const Decl* member);
/// A function type, or an optional one.
bool isFunctionLike(const Type& type);
inline bool isLoop(const Stmt& stmt) { return stmt.is<WhileStmt>() || stmt.is<RepeatStmt>() || stmt.is<ForStmt>(); }

/// The bindings of a pattern, in order.
std::vector<BindingPattern*> bindingsOf(Pattern& pattern);
std::vector<VarDecl*> variablesOf(Pattern& pattern);
/// The variables that a `let`, a `var` or a `guard` declares for the statements after it.
std::vector<VarDecl*> variablesOf(const Stmt& stmt);

/// `energy(_:at:)`
std::string fullName(const FuncDecl& function);
/// The parameters, then `self` if there is one.
std::vector<VarDecl*> parametersAndSelf(const FuncDecl& function);

/// Gives the name by which a type that is not nested in another is written.
using TypeNamer = std::function<std::string(const NominalDecl&)>;
std::string spell(const Type& type, const TypeNamer& namer);

/// The texts that `text` gives for `items`, with `separator` between them.
template <class Items, class Text> std::string join(const Items& items, Text text, std::string_view separator = ", ") {
  std::string joined;
  bool isFirst = true;
  for (const auto& item : items) {
    if (!isFirst) joined += separator;
    isFirst = false;
    joined += text(item);
  }
  return joined;
}

} // namespace talus::ast
