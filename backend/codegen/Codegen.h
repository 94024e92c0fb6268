// From TIL that has been through `ownership` to machine code.
//
// Each module defines `startSymbol(name)`, which starts the module's imports and then runs its initializer, all only
// once. A program's `main` hands its own to the runtime. So an executable needs the object of each imported module,
// and then the runtime.
#pragma once

#include "ir/Module.h"
#include "support/FunctionRef.h"

#include <functional>
#include <string>

namespace talus {

class StepTimes;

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
  /// The code goes into a shared library that extends another, which has the module's start and globals.
  bool isExtension = false;
  /// Each of these that is set adds to an LLVM module: C functions, which get a shard of their own; bodies for what any
  /// shard has declared; and data.
  std::function<void(codegen::Unit&)> emitEntries, defineHelpers, emitData;
  StepTimes* times = nullptr;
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

/// A part of a module, as LLVM IR that depends on no line's number. It may be handed to any thread.
class Shard {
public:
  virtual ~Shard() = default;
  /// With the same options, two shards of one hash give the same object.
  virtual std::string hash() const = 0;
  /// Gives the object. Call it once.
  virtual std::string compile() = 0;
};

/// Emits the module as shards, whose objects do the work of the one from `generateCode`. The last is the hub, which has
/// no function of the TIL: only the module's start, globals and tables, and the line numbers of the others.
void emitShards(const Module& module, const CodegenOptions& options, FunctionRef<void(std::unique_ptr<Shard>)> take);

} // namespace talus
