// Loads the imports, and keeps a table of names for each module, type and function. It knows nothing of types: for
// `sin` it gives every declaration of that name, and lookup/ and overloads/ decide which is meant.
#pragma once

#include "frontend/ast/Queries.h"
#include "frontend/sema/Sema.h"
#include "frontend/sema/decls/Spelling.h"

#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

namespace talus::sema {

using namespace ast;
// The IR has types of the same names.
using ast::Conformance;
using ast::Module;
using ast::NominalDecl;
using ast::Type;
using ast::TypeKind;

using DeclList = std::vector<Decl*>;

/// How near a declaration stands to its use. Of two that fit equally well, the nearer wins.
enum class Nearness : uint8_t { Local, Member, OwnModule, Import, Core, Requirement, ProtocolExtension };

struct Found {
  Decl* decl;
  Nearness nearness;
};

class Names {
public:
  Names(Module& module, Context& context, const InterfaceLoader& loader);

  /// Enters a type, alias or extension that stands in `parent`, with its members.
  void declare(Decl& decl, Module& home, Decl* parent);
  /// Enters the members of an extension whose `nominal` has been found.
  void addExtension(ExtensionDecl& extension);

  /// The top-level declarations that `name` can mean in `from`, nearest first.
  std::vector<Found> lookUp(const Module& from, Name name) const;
  /// Those of `home` alone.
  const DeclList& topLevel(const Module& home, Name name) const;
  /// The members of a type or protocol, and of its extensions; or the local types of a function.
  const DeclList& members(const Decl& owner, Name name) const;
  /// The members of all protocols and of their extensions.
  const DeclList& protocolMembers(Name name) const;
  /// The same three, of every name, in no order.
  DeclList topLevel(const Module& home) const;
  DeclList members(const Decl& owner) const;
  DeclList protocolMembers() const;
  /// The static members, of any type or protocol, that are operators.
  const DeclList& operatorMembers(Name name) const;
  const std::vector<ExtensionDecl*>& extensionsOf(const NominalDecl& nominal) const;
  /// `from` itself or one of its imports, or null. `Swift` is another name for the standard library.
  Module* findModule(Module& from, Name name) const;
  Nearness nearnessOf(const Decl& decl) const;

  void suggestTopLevel(const Module& from, Suggester& suggester) const;
  void suggestMembers(const Decl& owner, Suggester& suggester) const;

  Module* core = nullptr;
  /// Every module that was loaded, and every extension in them.
  std::vector<Module*> modules;
  std::vector<ExtensionDecl*> extensions;
  /// Each module's declarations, members too, in order.
  std::unordered_map<const Module*, DeclList> declarations;

private:
  using Table = std::unordered_map<Name, DeclList>;

  Module* load(Name name);
  void addModule(Module& home);
  void addImport(Module& home, const ImportDecl& import);
  void addVariables(Module& home, const Stmt& stmt);
  void addMembers(GenericDecl& context, const DeclList& members);
  void settleAccess(Decl& decl);
  void adoptAccessors(PropertyDecl& property);

  Module& module;
  Context& context;
  const InterfaceLoader& loader;
  std::map<Name, Module*> loaded;
  /// By module, type, or function.
  std::unordered_map<const void*, Table> tables;
  Table ofProtocols, operators;
  std::unordered_map<const NominalDecl*, std::vector<ExtensionDecl*>> extended;
};

} // namespace talus::sema
