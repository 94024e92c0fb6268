// Code that is not optimized goes to LLVM's fast instruction selector, which hands what it does not know to the slow
// one.
#pragma once

namespace llvm {
class CallInst;
class Function;
} // namespace llvm

namespace talus::codegen {

/// Whether it is an intrinsic on one number that becomes a call of the C library.
bool callsMathLibrary(const llvm::CallInst& call);

/// Rewrites the commonest of those things.
void suitFastSelector(llvm::Function& function);

} // namespace talus::codegen
