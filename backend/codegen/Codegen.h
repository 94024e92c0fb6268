// From TIL that has been through `ownership` to machine code.
//
// Each module defines `startSymbol(name)`, which starts the module's imports and then runs its initializer, all only
// once. A program's `main` hands its own to the runtime. So an executable needs the object of each imported module,
// and then the runtime.
#pragma once

#include "ir/Module.h"

#include <functional>
#include <string>

namespace talus {

namespace codegen {
class Unit;
}

enum class CodeForm : uint8_t { Object, LlvmText, Assembly };

struct CodegenOptions {
  bool optimize = true;
  /// Empty or `native` for this machine's.
  std::string cpu;
  bool debugInfo = false;
  bool trapNan = false;
  /// Defines `main` even if the module has no top-level statements.
  bool alwaysDefineMain = false;
  /// If set, it adds to the LLVM module once the TIL has been emitted. A C interface adds its C functions so.
  std::function<void(codegen::Unit&)> emitExtraCode;
};

inline std::string startSymbol(std::string_view moduleName) { return std::string(moduleName) + ".$start"; }

/// Whether `cpu` is a value that `CodegenOptions::cpu` may have.
bool isKnownCpu(std::string_view cpu);
/// The processor and features that `cpu` stands for here, for the keys of a cache.
std::string describeCpu(std::string_view cpu);
/// The size of its widest SIMD registers that serve for `Int`s and floating-point numbers alike.
unsigned vectorBitsOf(std::string_view cpu);

/// The bytes of the output. Objects are position-independent.
std::string generateCode(const Module& module, const CodegenOptions& options, CodeForm form);

} // namespace talus
