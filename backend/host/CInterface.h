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

#include "ir/LibraryNames.h"
#include "ir/Module.h"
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
};

/// A public function, with the entries for its value and its derivatives.
struct Export {
  /// The function's name, with a number after it for all but the first overload.
  std::string name;
  FunctionHeader function;
  /// The first is of the kind `Value`.
  std::vector<Entry> entries;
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

  /// Every type that an entry takes or gives. A type follows those of its fields or elements, as C needs.
  std::vector<Type> types() const;
  /// Every exported symbol, with a text that changes whenever its compiled callers would misread it.
  std::vector<std::pair<std::string, std::string>> symbolsWithTypes() const;
  std::string thunkModule() const { return thunkModuleOf(module); }
  std::string thunkSymbol(const Entry& entry) const { return thunkModule() + "." + entry.symbol; }
};

/// Decides what a module exports. The functions, with their parameters' names and their order in the source, come
/// from its `raw` TIL. Which derivatives exist comes from its compiled `file`.
CInterface describeInterface(const Module& raw, ModuleFile& file);

/// Reports each function whose C symbol is one that the library itself calls: of the C library, of the runtime, or an
/// `@extern(c)` function of the module.
void checkSymbols(const CInterface& interface, const Module& raw, Diagnostics& diagnostics);

std::string printHeader(const CInterface& interface);
/// The interface as JSON, from which the Python package calls the library.
std::string printDescription(const CInterface& interface);
/// The module of the thunks, as raw TIL that the passes then compile. `support` is the file of `TalusHost`.
std::unique_ptr<Module> buildThunks(const CInterface& interface, ModuleFile& support);
/// Adds the C functions to `unit`, the LLVM module into which the thunks have been emitted.
void emitEntries(const CInterface& interface, codegen::Unit& unit);

} // namespace talus::host
