#pragma once

#include <llvm/IR/PassManager.h>

namespace talus::codegen {

/// Moves to the stack each small array of constant size that stays in its function, where it can become registers.
/// It works on LLVM IR, since most sizes and lifetimes show only after LLVM has inlined and unrolled.
struct StackArrays : llvm::PassInfoMixin<StackArrays> {
  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

} // namespace talus::codegen
