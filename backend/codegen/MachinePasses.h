// The code generator has dozens of passes that each save a cycle here and there. A function with no loop that spends
// its time in calls, as of `sin`, gains nothing by them, and is compiled in a fifth less time without.
#pragma once

#include <llvm/IR/OptBisect.h>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace talus::codegen {

/// For an optimized function that has no loop.
void noteIfMostlyCalls(llvm::Function& function);

class MachinePassFilter : public llvm::OptPassGate {
public:
  explicit MachinePassFilter(const llvm::Module& module) : module(module) {}
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef unit) override;
  bool isEnabled() const override { return true; }

private:
  const llvm::Module& module;
};

} // namespace talus::codegen
