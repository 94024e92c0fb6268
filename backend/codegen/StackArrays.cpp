#include "backend/codegen/StackArrays.h"

#include "backend/codegen/Routines.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace talus::codegen {
namespace {

constexpr uint64_t largestArray = 1024;
/// Deep recursion must still fit in the stack.
constexpr uint64_t largestRecursiveFrame = 512;
constexpr uint64_t largestFrame = 16384;

bool calls(const llvm::Value* value, Routine routine) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  return call && call->getCalledFunction() &&
         call->getCalledFunction()->getName() == llvm::StringRef(symbolOf(routine));
}

std::optional<uint64_t> smallSizeOf(const llvm::CallInst& allocation) {
  const auto* count = llvm::dyn_cast<llvm::ConstantInt>(allocation.getArgOperand(0));
  const auto* itemSize = llvm::dyn_cast<llvm::ConstantInt>(allocation.getArgOperand(1));
  if (!count || !itemSize || count->getZExtValue() > largestArray) return std::nullopt;
  uint64_t size = count->getZExtValue() * itemSize->getZExtValue();
  return size <= largestArray ? std::optional(size) : std::nullopt;
}

/// Whether the callee neither keeps nor frees the memory.
bool onlyBorrows(const llvm::CallInst& call, const llvm::Use& use) {
  if (!call.isArgOperand(&use) || !call.doesNotCapture(use.getOperandNo())) return false;
  return call.onlyReadsMemory(use.getOperandNo()) || call.paramHasAttr(use.getOperandNo(), llvm::Attribute::NoFree) ||
         call.hasFnAttr(llvm::Attribute::NoFree);
}

/// The calls that take the address, or nothing if it may escape. A phi counts as an escape: through one, a loop could
/// still use the array of its last iteration, and all iterations share one place on the stack.
std::optional<std::vector<llvm::CallInst*>> findLocalCalls(llvm::CallInst& allocation) {
  std::vector<llvm::CallInst*> found;
  std::vector<llvm::Value*> addresses = {&allocation};
  while (!addresses.empty()) {
    llvm::Value* address = addresses.back();
    addresses.pop_back();
    for (const llvm::Use& use : address->uses()) {
      llvm::User* user = use.getUser();
      auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      bool isWritten =
          llvm::isa<llvm::StoreInst>(user) && use.getOperandNo() == llvm::StoreInst::getPointerOperandIndex();
      if (llvm::isa<llvm::GetElementPtrInst>(user))
        addresses.push_back(user);
      else if (call && (calls(call, Routine::Free) || onlyBorrows(*call, use)))
        found.push_back(call);
      else if (!isWritten && !llvm::isa<llvm::LoadInst>(user))
        return std::nullopt;
    }
  }
  return found;
}

void moveToStack(llvm::CallInst& allocation, uint64_t size, const std::vector<llvm::CallInst*>& users) {
  llvm::BasicBlock& entry = allocation.getFunction()->getEntryBlock();
  llvm::IRBuilder<> builder(&entry, entry.begin());
  llvm::AllocaInst* room = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), size));
  room->setAlignment(llvm::Align(alignof(std::max_align_t)));
  builder.SetInsertPoint(&allocation);
  builder.CreateLifetimeStart(room);
  for (llvm::CallInst* user : users) {
    // A tail call promises not to touch the caller's stack.
    user->setTailCall(false);
    if (!calls(user, Routine::Free)) continue;
    builder.SetInsertPoint(user);
    builder.CreateLifetimeEnd(room);
    user->eraseFromParent();
  }
  allocation.replaceAllUsesWith(room);
  allocation.eraseFromParent();
}

} // namespace

llvm::PreservedAnalyses StackArrays::run(llvm::Function& function, llvm::FunctionAnalysisManager& /*analyses*/) {
  const llvm::DataLayout& layout = function.getParent()->getDataLayout();
  uint64_t frameSize = 0;
  std::vector<llvm::CallInst*> allocations;
  for (llvm::BasicBlock& block : function)
    for (llvm::Instruction& inst : block) {
      if (calls(&inst, Routine::Allocate)) allocations.push_back(llvm::cast<llvm::CallInst>(&inst));
      if (auto* room = llvm::dyn_cast<llvm::AllocaInst>(&inst))
        frameSize += room->getAllocationSize(layout)->getFixedValue();
    }
  uint64_t frameLimit = isMarkedRecursive(function) ? largestRecursiveFrame : largestFrame;
  bool changed = false;
  for (llvm::CallInst* allocation : allocations) {
    std::optional<uint64_t> size = smallSizeOf(*allocation);
    if (!size || frameSize + *size > frameLimit) continue;
    std::optional<std::vector<llvm::CallInst*>> users = findLocalCalls(*allocation);
    if (!users) continue;
    moveToStack(*allocation, *size, *users);
    frameSize += *size;
    changed = true;
  }
  if (!changed) return llvm::PreservedAnalyses::all();
  llvm::PreservedAnalyses preserved;
  preserved.preserveSet<llvm::CFGAnalyses>();
  return preserved;
}

} // namespace talus::codegen
