#pragma once

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace talus::codegen {

/// Sets those of LLVM's global options that have no other interface. Call it once.
void tuneLlvm();

/// Runs LLVM's -O3 pipeline.
void optimizeModule(llvm::Module& module, llvm::TargetMachine& machine);

} // namespace talus::codegen
