#pragma once

#include <llvm/IR/PassManager.h>

namespace talus::codegen {

/// Turns a comparison of |x| with zero into one of x. LLVM 19's `instcombine` leaves that alone inside `max(0, |x|)`,
/// and may then merge it with another test of x as if it had no `fabs`.
struct MagnitudeTests : llvm::PassInfoMixin<MagnitudeTests> {
  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

} // namespace talus::codegen
