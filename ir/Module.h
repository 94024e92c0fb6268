#pragma once

#include "ir/Function.h"
#include "ir/ModuleReader.h"

#include <memory>
#include <unordered_map>

namespace talus {

/// Records that a function has derivatives. One of order k holds JVPᵏ f, and the VJP and the trace of JVPᵏ⁻¹ f.
struct Witness {
  std::string original;
  /// The module that defines it.
  std::string home;
  /// Indices of the source's parameters.
  Indices parameters;
  Indices results;
  unsigned order = 1;
  Linkage linkage = Linkage::Public;
  /// Importers may read the definition, and so call the derivatives directly.
  bool isSerialized = false;
  bool isDefinition = false;
  /// Symbols. One is empty in a definition whose rule cannot serve that mode.
  std::string jvp;
  std::string vjp;
  /// The mode that it lacks, or `Original` if it has both. A declaration has this too.
  DerivativeKind missing = DerivativeKind::Original;
  /// False in the files of release 0.1. A declaration has this too.
  bool hasTrace = false;
  std::string trace;

  const std::string& member(DerivativeKind kind) const;
  std::string& member(DerivativeKind kind);
  /// Makes it a declaration.
  void forgetDefinition();
  /// The symbol of its run-time table, which holds the addresses of the JVP, the VJP and the trace.
  std::string symbol() const;
  /// Whether a `differentiability_witness_function` refers to it.
  bool isNamedBy(const Inst& lookup) const;
};

/// A top-level `let`.
struct Global {
  std::string name;
  Type type;
  Linkage linkage = Linkage::Private;
  bool isDefinition = false;
};

/// How a type meets one requirement of a protocol.
struct Conformance {
  /// A nominal type's name, or `Int`, `Double`, `Float`, `Bool`, `String` or `Array`.
  std::string type;
  std::string requirement;
  /// Its generic parameters are the type's arguments (an array's element), then the requirement's own.
  Function* function;
};

class Module {
public:
  explicit Module(std::string name) : name(std::move(name)) {}

  std::string name;
  /// The modules that the source imports, and `Core`.
  std::vector<std::string> imports;
  std::vector<InterfaceEntry> interface;
  /// The names of the nominal types that it defines.
  std::vector<std::string> nominals;
  std::vector<Global> globals;
  std::vector<Conformance> conformances;
  std::vector<Witness> witnesses;
  /// Whether the source has top-level statements.
  bool isProgram = false;
  /// The files of its imports. Null where there are none to read.
  Imports* importedModules = nullptr;

  /// In the order of their creation. Iterate by index while adding.
  const std::vector<Function*>& functions() const { return functionList; }
  Function* findFunction(std::string_view symbol) const;
  /// Adds a suffix to the name if it is taken.
  Function* createFunction(FunctionHeader header);
  /// The functions stay valid, but `functions` and `findFunction` leave them out.
  void removeFunctions(const std::vector<Function*>& unwanted);
  const Global* findGlobal(std::string_view symbol) const;

  /// The symbol of the function that sets the globals and runs the top-level statements.
  std::string initializerName() const { return name + ".$initialize"; }

private:
  std::vector<std::unique_ptr<Function>> storage;
  std::vector<Function*> functionList;
  std::unordered_map<std::string, Function*> byName;
  std::unordered_map<std::string, unsigned> suffixes;
};

} // namespace talus
