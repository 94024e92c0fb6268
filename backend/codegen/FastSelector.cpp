#include "backend/codegen/FastSelector.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace talus::codegen {
namespace {

/// A `ret` of several values would take its whole block along to the slow selector.
void isolateReturn(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    llvm::Instruction* first = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator());
    if (!first || !function.getReturnType()->isStructTy()) continue;
    while (llvm::isa_and_nonnull<llvm::InsertValueInst>(first->getPrevNode())) first = first->getPrevNode();
    block.splitBasicBlock(first);
    return;
  }
}

/// `llvm.sin.f64` becomes the `sin` that the slow selector would call.
void callLibrary(llvm::CallInst& call) {
  std::string name(llvm::Intrinsic::getBaseName(call.getIntrinsicID()).split('.').second);
  if (call.getType()->isFloatTy()) name += 'f';
  call.setCalledFunction(call.getModule()->getOrInsertFunction(name, call.getFunctionType()));
  call.addFnAttr(llvm::Attribute::NoBuiltin);
}

} // namespace

bool callsMathLibrary(const llvm::CallInst& call) {
  namespace id = llvm::Intrinsic;
  constexpr id::ID inLibrary[] = {id::sin, id::cos, id::tan, id::exp, id::exp2, id::log, id::log2, id::log10, id::pow};
  return llvm::is_contained(inLibrary, call.getIntrinsicID()) && call.getType()->isFloatingPointTy();
}

void suitFastSelector(llvm::Function& function) {
  isolateReturn(function);
  for (llvm::Instruction& inst : llvm::instructions(function))
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&inst); call && callsMathLibrary(*call)) callLibrary(*call);
}

} // namespace talus::codegen
