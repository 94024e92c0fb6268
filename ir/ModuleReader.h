// How the frontend and the passes see other modules.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace talus {

struct Conformance;
class Function;
struct Global;
struct Witness;

/// One top-level declaration of a module's interface, as canonical Talus source with no bodies.
struct InterfaceEntry {
  std::string name;
  std::string text;
};

/// A compiled module, read one declaration at a time. Opening it defines its nominal types.
/// What it returns belongs to the reader, and is raw TIL: copy it into the module that needs it.
class ModuleReader {
public:
  virtual ~ModuleReader() = default;

  virtual std::string_view name() const = 0;
  virtual std::vector<std::string> imports() const = 0;

  /// The names of its interface's entries, each once.
  virtual std::vector<std::string> interfaceNames() = 0;
  /// The texts of the entries with this name, in order.
  virtual std::vector<std::string> interface(std::string_view name) = 0;

  /// The function's header, or null. Its body is not read.
  virtual Function* function(std::string_view symbol) = 0;
  /// Reads the body of one of this reader's functions. False if the file has none.
  virtual bool loadBody(Function& function) = 0;
  virtual const Global* global(std::string_view symbol) = 0;
  virtual const Conformance* conformance(std::string_view type, std::string_view requirement) = 0;

  /// The witnesses that it defines for a function, as declarations.
  virtual std::vector<Witness> witnesses(std::string_view original) = 0;
  /// Turns a declaration into its definition. False if that was not serialized.
  virtual bool loadDefinition(Witness& witness) = 0;
};

/// Every module that one compilation imports, directly or not.
class Imports {
public:
  virtual ~Imports() = default;
  /// Null if there is no such module.
  virtual ModuleReader* find(std::string_view name) = 0;
  virtual std::vector<ModuleReader*> all() = 0;
};

} // namespace talus
