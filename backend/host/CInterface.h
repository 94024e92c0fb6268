// What a shared library exports for one module: an entry for each public function and each of its derivatives.
//
// A call from C passes through two layers:
//
//   entry  A C function (Entries.cpp). It stores its parameters in a frame, an array with one 8-byte slot for each,
//          and has the runtime call the thunk, so that a stop becomes a status and does not end the process.
//   thunk  A TIL function (Thunks.cpp). It reads the arguments from the frame, calls the function or one of the
//          derivative operators in stdlib/TalusHost.talus, and writes the results through the frame's last slots.
//
// Python skips the entries: it fills a frame itself, guided by the description (Description.cpp).
#pragma once

#include "backend/host/CTypes.h"
#include "ir/LibraryNames.h"
#include "ir/Module.h"
#include "ir/ModuleReader.h"
#include "support/Format.h"

namespace talus {
class Diagnostics;
class ModuleFile;
namespace codegen {
class Unit;
}
} // namespace talus

namespace talus::host {

/// The name of the generated module that holds the thunks and entries for `module`.
inline std::string thunkModuleOf(const std::string& module) { return module + ".host"; }

enum class EntryKind : uint8_t {
  Value,
  Gradient,
  Jvp,
  Vjp,
  Jacobian,
  Hessian,
  Hvp,
  JacobianSparsity,
  SparseJacobian,
  HessianSparsity,
  SparseHessian
};
std::string_view spelling(EntryKind kind);

/// An input or an output of an entry.
struct Port {
  std::string name;
  Type type;
};

/// Added to the address of an output that holds arrays, which is a multiple of 8, if those arrays are the caller's.
/// So one thunk serves both forms of an entry.
inline constexpr int64_t bufferMark = 1;

struct Entry {
  EntryKind kind;
  std::string symbol;
  /// Indices of the parameters that are differentiated.
  Indices wrt;
  /// The function's parameters, and then any tangents, or a pattern.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// The symbol of its form that fills the caller's buffers. Empty if it has none.
  std::string bufferSymbol = {};
  /// If not 0, it is that derivative of Dⁿf(x)[v₁, …, vₙ], and the n directions follow the function's parameters.
  unsigned directions = 0;
};

/// What an export is to Python. C sees only functions.
enum class ExportRole : uint8_t { Function, Method, Property, Setter, Constant, Default };

/// A public function, with the entries for its value and its derivatives.
struct Export {
  /// The function's name, with a number after it for all but the first overload.
  std::string name;
  FunctionHeader function;
  /// The first is of the kind `Value`.
  std::vector<Entry> entries;
  ExportRole role = ExportRole::Function;
  /// The struct or enum of which it is a member, if any.
  Type owner = {};
  /// The function takes `self` last, and its entries take it first.
  bool takesSelf = false;
  /// The top-level constant that it reads, in place of calling `function`.
  std::optional<Global> global = {};
};

/// A public function that C cannot call.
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
  /// What only Python calls, and so has thunks but no C functions: members, constants, default values, functions of
  /// optionals and of enums with payloads, and further entries of `exports`, under the same names.
  std::vector<Export> pythonExports;
  /// What not even Python can call. A member's name starts with its type's.
  std::vector<Omission> pythonOmissions;
  /// The module's public top-level types that Python has a form of, and the others.
  std::vector<Type> publicTypes;
  std::vector<Omission> omittedTypes;
  /// A lazy library has only the entries for values, and an extension of it only the one of this number.
  bool isLazy = false;
  std::optional<size_t> onlyEntry;

  /// Those of `exports`, and then those of `pythonExports`. An entry's number is its place here.
  std::vector<std::pair<const Export*, const Entry*>> allEntries() const;
  bool servesC() const { return !isLazy && !onlyEntry; }
  bool holds(size_t number, const Entry& entry) const {
    return servesC() || (isLazy ? entry.kind == EntryKind::Value : number == onlyEntry);
  }

  /// Every type that an entry takes or gives. A type follows those of its fields or elements, as C needs.
  std::vector<Type> types() const;
  /// Those, and then the others that Python sees.
  std::vector<Type> pythonTypes() const;
  /// Every exported symbol, with a text that changes whenever its compiled callers would misread it.
  std::vector<std::pair<std::string, std::string>> symbolsWithTypes() const;
  std::string thunkModule() const { return thunkModuleOf(module); }
  std::string thunkSymbol(const Entry& entry) const { return thunkModule() + "." + entry.symbol; }
};

/// Decides what a module exports. The functions, with their parameters' names and their order in the source, come
/// from its `raw` TIL. Which derivatives exist comes from its compiled `file`.
CInterface describeInterface(const Module& raw, ModuleFile& file, Imports& imports);

/// The entry for a function's value.
Entry valueEntry(const Function& function);
/// Adds the entries of a function's derivatives. Those of higher orders, which C lacks, are given back.
std::vector<Entry> addDerivatives(Export& exported, const std::vector<Witness>& witnesses);
/// Why a host cannot call the function; empty if it can.
std::string reasonToOmit(const FunctionHeader& function, Host host);
/// Adds the rest of `pythonExports`, once `exports` is complete.
void addPythonExports(CInterface& interface, const Module& raw, ModuleFile& file, Imports& imports);

/// Reports each function whose C symbol is one that the library itself calls: of the C library, of the runtime, or an
/// `@extern(c)` function of the module.
void checkSymbols(const CInterface& interface, const Module& raw, Diagnostics& diagnostics);

std::string printHeader(const CInterface& interface);
/// The interface as JSON, from which the Python package calls the library.
std::string printDescription(const CInterface& interface);
/// The module of the thunks, as raw TIL that the passes then compile. `support` is the file of `TalusHost`.
std::unique_ptr<Module> buildThunks(const CInterface& interface, ModuleFile& support);
/// Adds the C functions to `unit`, which is for the module of the thunks.
void emitEntries(const CInterface& interface, codegen::Unit& unit);
/// Gives bodies to the smallest functions of HostMemory.cpp, so that they are inlined, and to those for records.
void defineAccessors(codegen::Unit& unit);

} // namespace talus::host
