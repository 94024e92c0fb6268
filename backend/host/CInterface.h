// What a shared library exports for one module: an entry for each public function and each of its derivatives.
//
// An entry is a C function that puts its parameters in a frame, a word each, and hands that to a thunk. The thunk is
// TIL: it reads the arguments, calls the function or an operator of the module `TalusHost`, and writes the results.
#pragma once

#include "ir/Module.h"
#include "support/Format.h"

namespace talus {
class ModuleFile;
namespace codegen {
class Unit;
}
} // namespace talus

namespace talus::host {

inline constexpr std::string_view supportModuleName = "TalusHost";

inline std::string thunkModuleOf(const std::string& module) { return module + ".host"; }

enum class EntryKind : uint8_t { Value, Gradient, Jvp, Vjp, Jacobian, Hessian, Hvp };
std::string_view spelling(EntryKind kind);

struct Port {
  std::string name;
  Type type;
};

struct Entry {
  EntryKind kind;
  std::string symbol;
  /// Indices of the parameters that are differentiated.
  Indices wrt;
  /// The function's parameters, and then any tangents.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

struct Export {
  /// The function's name, with a number after it for all but the first overload.
  std::string name;
  FunctionHeader function;
  /// The value comes first.
  std::vector<Entry> entries;
};

struct Omission {
  std::string name;
  std::string reason;
};

struct CInterface {
  std::string module;
  /// Every symbol starts with this and `_`.
  std::string prefix;
  std::vector<Export> exports;
  std::vector<Omission> omissions;

  /// All that the entries take or give, each after its parts.
  std::vector<Type> types() const;
  std::string thunkModule() const { return thunkModuleOf(module); }
  std::string thunkSymbol(const Entry& entry) const { return thunkModule() + "." + entry.symbol; }
};

/// The raw TIL has the names and places, and the module file made from it the witnesses.
CInterface describeInterface(const Module& raw, ModuleFile& file);

std::string printHeader(const CInterface& interface);
/// The interface as JSON, from which the Python package calls the library.
std::string printDescription(const CInterface& interface);
/// Raw TIL. `support` is the file of `TalusHost`.
std::unique_ptr<Module> buildThunks(const CInterface& interface, ModuleFile& support);
/// Adds the C functions to `unit`, the LLVM module into which the thunks have been emitted.
void emitEntries(const CInterface& interface, codegen::Unit& unit);

} // namespace talus::host
