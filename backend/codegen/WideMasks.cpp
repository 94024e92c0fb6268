// LLVM selects instructions a block at a time. So in each pass of a loop it unpacks a vector of bits that comes from
// outside, or makes its comparison again. Such a mask enters with lanes as wide as those that it chooses among:
//
//   %m = fcmp …                       %wide = sext (fcmp …) to <8 x i64>
//   loop:                      =>     loop:
//     select %m, …                      select (icmp slt %wide, 0), …
//
// It also packs all the registers of a mask to test whether any lane is set, where it could `or` them.
#include "backend/codegen/WideMasks.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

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

/// The bits of the numbers that the mask compares. 0 unless it is made of comparisons of one size, all in this block.
unsigned comparedBits(const llvm::Value* mask, const llvm::BasicBlock* block, unsigned depth = 0) {
  constexpr unsigned deepest = 16;
  const auto* inst = llvm::dyn_cast<llvm::Instruction>(mask);
  if (!inst || inst->getParent() != block || depth == deepest) return 0;
  if (llvm::isa<llvm::CmpInst>(inst)) return inst->getOperand(0)->getType()->getScalarSizeInBits();
  if (!inst->isBitwiseLogicOp() || !inst->hasOneUse()) return 0;
  unsigned bits = comparedBits(inst->getOperand(0), block, depth + 1);
  return bits == comparedBits(inst->getOperand(1), block, depth + 1) ? bits : 0;
}

/// Makes such a mask again for some of its lanes.
llvm::Value* partOf(llvm::IRBuilder<>& builder, llvm::Value* mask, llvm::ArrayRef<int> lanes) {
  auto* inst = llvm::cast<llvm::Instruction>(mask);
  auto* comparison = llvm::dyn_cast<llvm::CmpInst>(inst);
  llvm::Value* parts[2];
  for (unsigned i : {0, 1})
    parts[i] = comparison ? builder.CreateShuffleVector(inst->getOperand(i), lanes)
                          : partOf(builder, inst->getOperand(i), lanes);
  return comparison ? builder.CreateCmp(comparison->getPredicate(), parts[0], parts[1])
                    : builder.CreateBinOp(llvm::cast<llvm::BinaryOperator>(inst)->getOpcode(), parts[0], parts[1]);
}

void foldRegistersOfTest(llvm::Instruction& test) {
  using namespace llvm::PatternMatch; // NOLINT(google-build-using-namespace)
  constexpr unsigned registerBits = 256;
  llvm::Value* mask = nullptr;
  llvm::ICmpInst::Predicate predicate{};
  if (!match(&test, m_ICmp(predicate, m_BitCast(m_Value(mask)), m_Zero())) || !llvm::ICmpInst::isEquality(predicate) ||
      test.getType()->isVectorTy() || !mask->getType()->isIntOrIntVectorTy(1))
    return;
  unsigned bits = comparedBits(mask, test.getParent());
  unsigned width = test.getOperand(0)->getType()->getScalarSizeInBits();
  if (bits < 32 || bits > 64 || bits * width <= registerBits || !llvm::isPowerOf2_32(width)) return;
  llvm::IRBuilder<> builder(&test);
  unsigned inRegister = registerBits / bits;
  llvm::Value* any = nullptr;
  for (unsigned first = 0; first < width; first += inRegister) {
    llvm::Value* part = partOf(builder, mask, llvm::createSequentialMask(first, inRegister, 0));
    any = any ? builder.CreateOr(any, part) : part;
  }
  test.setOperand(0, builder.CreateBitCast(any, builder.getIntNTy(inRegister)));
  test.setOperand(1, builder.getIntN(inRegister, 0));
}

} // namespace

void widenMasks(llvm::Function& function) {
  if (function.size() < 2) return;
  for (llvm::Instruction& inst : llvm::instructions(function)) foldRegistersOfTest(inst);
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : loops.getLoopsInPreorder())
    if (loop->isInnermost()) widenMasksIn(*loop, dominators[loop->getHeader()]->getIDom()->getBlock()->getTerminator());
}

} // namespace talus::codegen
