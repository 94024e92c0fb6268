//   %p = fmul contract %a, %b
//   %s = fadd reassoc contract %p, %c      =>      %s = call @llvm.fmuladd(%a, %b, %c)
//   store %s, %element                             store %s, %element
//
// Arithmetic on a carried number keeps its freedom, which the vectorizer needs for sums.
#include "backend/codegen/FixRounding.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/IR/IRBuilder.h>

namespace talus::codegen {
namespace {

using llvm::Instruction;

/// The scalar arithmetic that leads to a store and depends on no carried number, with users before their operands.
std::vector<Instruction*> elementArithmetic(llvm::Loop& loop, const llvm::LoopInfo& loops) {
  llvm::LoopBlocksRPO blocks(&loop);
  blocks.perform(&loops);
  llvm::SmallPtrSet<const llvm::Value*, 16> carried;
  std::vector<Instruction*> body;
  for (llvm::BasicBlock* block : blocks) {
    for (Instruction& inst : *block) {
      if (inst.getType()->isVectorTy()) return {};
      bool isCarried = llvm::isa<llvm::PHINode>(inst) && block == loop.getHeader();
      isCarried |= llvm::any_of(inst.operands(), [&](const llvm::Value* operand) { return carried.contains(operand); });
      if (isCarried && inst.getType()->isFloatingPointTy())
        carried.insert(&inst);
      else
        body.push_back(&inst);
    }
  }
  llvm::SmallPtrSet<const llvm::Value*, 16> stored;
  std::vector<Instruction*> found;
  for (Instruction* inst : llvm::reverse(body)) {
    if (!llvm::isa<llvm::StoreInst>(inst) && !stored.contains(inst)) continue;
    stored.insert(inst->value_op_begin(), inst->value_op_end());
    if (llvm::isa<llvm::FPMathOperator>(inst)) found.push_back(inst);
  }
  return found;
}

/// The operand, if it is a product that may be fused into the sum.
Instruction* productIn(const Instruction& sum, unsigned position) {
  auto* product = llvm::dyn_cast<Instruction>(sum.getOperand(position));
  bool isProduct = product && product->getOpcode() == Instruction::FMul && product->hasAllowContract();
  return isProduct && product->hasOneUse() && product->getParent() == sum.getParent() ? product : nullptr;
}

/// Leaves the sum and its product with no use.
void fuse(Instruction& sum) {
  bool subtracts = sum.getOpcode() == Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != Instruction::FAdd) || !sum.hasAllowContract()) return;
  unsigned position = productIn(sum, 0) ? 0 : 1;
  const Instruction* product = productIn(sum, position);
  if (!product) return;
  llvm::IRBuilder<> builder(&sum);
  llvm::Value* operands[] = {product->getOperand(0), product->getOperand(1), sum.getOperand(1 - position)};
  if (llvm::Value*& negated = operands[position == 0 ? 2 : 0]; subtracts) negated = builder.CreateFNeg(negated);
  sum.replaceAllUsesWith(builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, {sum.getType()}, operands));
}

} // namespace

llvm::PreservedAnalyses FixRounding::run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
  const llvm::LoopInfo& loops = analyses.getResult<llvm::LoopAnalysis>(function);
  bool changed = false;
  for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost()) continue;
    for (Instruction* inst : elementArithmetic(*loop, loops)) {
      fuse(*inst);
      inst->copyFastMathFlags(llvm::FastMathFlags());
      if (llvm::isa<llvm::BinaryOperator>(inst) && inst->use_empty()) inst->eraseFromParent();
      changed = true;
    }
  }
  if (!changed) return llvm::PreservedAnalyses::all();
  llvm::PreservedAnalyses preserved;
  preserved.preserveSet<llvm::CFGAnalyses>();
  return preserved;
}

} // namespace talus::codegen
