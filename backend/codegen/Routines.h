// The plain C functions of the runtime: each `ROUTINE` of runtime/Functions.def.
#pragma once

#include <cstdint>
#include <string_view>

namespace llvm {
class Function;
class FunctionCallee;
class Module;
} // namespace llvm

namespace talus::codegen {

enum class Routine : uint8_t {
#define ROUTINE(Name, ...) Name,
#include "runtime/Functions.def"
};

inline constexpr std::string_view routineSymbols[] = {
#define ROUTINE(Name, Result, symbol, ...) #symbol,
#include "runtime/Functions.def"
};

constexpr std::string_view symbolOf(Routine routine) { return routineSymbols[static_cast<size_t>(routine)]; }

/// Declares it with the types of its C++ prototype, unless that has been done.
llvm::FunctionCallee declareRoutine(llvm::Module& module, Routine routine);

/// Tells LLVM that the function only computes its result from its arguments.
void markPure(llvm::Function& function);

/// Forbids its tail calls, since endless recursion must run out of stack, and not become an endless loop.
void markRecursive(llvm::Function& function);
bool isMarkedRecursive(const llvm::Function& function);

} // namespace talus::codegen
