// LLVM selects instructions a block at a time. So in each pass of a loop it unpacks a vector of bits that comes from
// outside, or makes its comparison again. Such a mask enters with lanes as wide as those that it chooses among:
//
//   %m = fcmp …                       %wide = sext (fcmp …) to <8 x i64>
//   loop:                      =>     loop:
//     select %m, …                      select (icmp slt %wide, 0), …
#include "backend/codegen/WideMasks.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

namespace talus::codegen {
namespace {

void widenMasksIn(const llvm::Loop& loop, llvm::Instruction* beforeLoop) {
  llvm::DenseMap<std::pair<llvm::Value*, llvm::Type*>, llvm::Value*> widened;
  for (llvm::BasicBlock* block : loop.blocks())
    for (llvm::Instruction& inst : *block) {
      auto* choice = llvm::dyn_cast<llvm::SelectInst>(&inst);
      if (!choice || inst.getType()->getScalarSizeInBits() < 32) continue;
      llvm::Value* mask = choice->getCondition();
      if (!mask->getType()->isVectorTy() || !loop.isLoopInvariant(mask)) continue;
      llvm::Type* type = llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(inst.getType()));
      llvm::Value*& wide = widened[{mask, type}];
      if (!wide) wide = llvm::IRBuilder<>(beforeLoop).CreateSExt(mask, type);
      choice->setCondition(llvm::IRBuilder<>(choice).CreateIsNeg(wide));
    }
}

} // namespace

void widenMasks(llvm::Function& function) {
  if (function.size() < 2) return;
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder())
    if (loop->isInnermost()) widenMasksIn(*loop, dominators[loop->getHeader()]->getIDom()->getBlock()->getTerminator());
}

} // namespace talus::codegen
