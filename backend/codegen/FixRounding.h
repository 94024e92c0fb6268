#pragma once

#include <llvm/IR/PassManager.h>

namespace talus::codegen {

/// Settles how the elements that a scalar loop stores are rounded, before LLVM copies its body into a vector loop and a
/// tail. Each copy would otherwise be fused and reordered in its own way, and equal elements give unequal results.
struct FixRounding : llvm::PassInfoMixin<FixRounding> {
  llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

} // namespace talus::codegen
