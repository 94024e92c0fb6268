#pragma once

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace talus::codegen {

/// Instruments generated code for the sanitizer that `TALUS_SANITIZE` names, if there is one.
void addSanitizerChecks(llvm::Module& module, llvm::TargetMachine& machine);

} // namespace talus::codegen
