#include "backend/codegen/MachinePasses.h"

#include "backend/codegen/FastSelector.h"
#include "backend/codegen/ShortLives.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace talus::codegen {
namespace {

constexpr const char* mostlyCalls = "talus-mostly-calls";

/// Among much else, it joins blocks again.
constexpr llvm::StringRef preparation = "CodeGen Prepare";
constexpr llvm::StringRef polishingPasses[] = {
    preparation,
    "Constant Hoisting",
    "Early If-Conversion",
    "Early Machine Loop Invariant Code Motion",
    "Live Range Shrink",
    "Machine Common Subexpression Elimination",
    "Machine Copy Propagation Pass",
    "Machine Instruction Scheduler",
    "Machine Late Instructions Cleanup Pass",
    "Machine Loop Invariant Code Motion",
    "Machine code sinking",
    "PostRA Machine Sink",
    "X86 Avoid Store Forwarding Blocks",
    "X86 Domain Reassignment Pass",
    "X86 Execution Dependency Fix",
};

} // namespace

void noteIfMostlyCalls(llvm::Function& function) {
  // A call of the math library takes as long as about so many instructions.
  constexpr size_t worthOfCall = 40;
  auto calls = llvm::count_if(llvm::instructions(function), [](const llvm::Instruction& inst) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&inst);
    return call && callsMathLibrary(*call);
  });
  if (static_cast<size_t>(calls) * worthOfCall >= 2 * size_t{function.getInstructionCount()})
    function.addFnAttr(mostlyCalls);
}

bool MachinePassFilter::shouldRunPass(llvm::StringRef pass, llvm::StringRef unit) {
  const llvm::Function* function = unit.consume_front("function (") ? module.getFunction(unit.drop_back()) : nullptr;
  if (!function) return true;
  if (function->hasFnAttribute(mostlyCalls)) return !llvm::is_contained(polishingPasses, pass);
  return pass != preparation || !function->hasFnAttribute(hasCutBlocks);
}

} // namespace talus::codegen
