#include "backend/codegen/MagnitudeTests.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PatternMatch.h>

namespace talus::codegen {
namespace {

bool dropMagnitude(llvm::FCmpInst& test) {
  using namespace llvm::PatternMatch;
  llvm::Value* number = nullptr;
  auto hasMagnitudeAt = [&](unsigned side) {
    return match(test.getOperand(side), m_FAbs(m_Value(number))) && match(test.getOperand(1 - side), m_AnyZeroFP());
  };
  if (hasMagnitudeAt(1)) test.swapOperands();
  if (!hasMagnitudeAt(0)) return false;
  // A predicate has a bit for each outcome. |x| is never less than zero, and is greater if x is either.
  unsigned outcomes = test.getPredicate();
  unsigned unequal = (outcomes & llvm::CmpInst::FCMP_OGT) != 0 ? llvm::CmpInst::FCMP_ONE : llvm::CmpInst::FCMP_FALSE;
  test.setPredicate(static_cast<llvm::CmpInst::Predicate>((outcomes & llvm::CmpInst::FCMP_UEQ) | unequal));
  test.setOperand(0, number);
  return true;
}

} // namespace

llvm::PreservedAnalyses MagnitudeTests::run(llvm::Function& function, llvm::FunctionAnalysisManager& /*analyses*/) {
  bool changed = false;
  for (llvm::Instruction& inst : llvm::instructions(function))
    if (auto* test = llvm::dyn_cast<llvm::FCmpInst>(&inst)) changed |= dropMagnitude(*test);
  if (!changed) return llvm::PreservedAnalyses::all();
  llvm::PreservedAnalyses preserved;
  preserved.preserveSet<llvm::CFGAnalyses>();
  return preserved;
}

} // namespace talus::codegen
