#include "backend/codegen/ShortLives.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

namespace talus::codegen {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

constexpr size_t mostPhis = 128;
constexpr size_t mostPhisInChains = 1024;
/// A block is wide if it has more loads and stores than this. It is then cut into pieces of `pieceSize`.
constexpr size_t mostAccesses = 512;
constexpr size_t pieceSize = 200;
/// Each write looks at all the bases, so a block with more is left alone.
constexpr size_t mostBases = 48;

/// Bytes at a constant offset from a base.
struct Place {
  llvm::Value* base = nullptr;
  int64_t begin = 0;
  int64_t end = 0;
};

/// Has no base unless the instruction is a plain load or store.
Place placeOf(Instruction& inst) {
  llvm::Value* address = llvm::getLoadStorePointerOperand(&inst);
  if (!address || inst.isVolatile() || inst.isAtomic()) return {};
  const llvm::DataLayout& layout = inst.getModule()->getDataLayout();
  llvm::APInt offset(64, 0);
  llvm::Value* base = address->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
  auto size = static_cast<int64_t>(layout.getTypeStoreSize(llvm::getLoadStoreType(&inst)));
  return {base, offset.getSExtValue(), offset.getSExtValue() + size};
}

/// Moves an access, with an address of its own, so that the instruction selector finds the offset in the same block.
void placeBefore(Instruction& access, const Place& place, Instruction& next) {
  if (access.getParent()) access.removeFromParent();
  access.insertBefore(&next);
  llvm::IRBuilder<> builder(&access);
  unsigned operand = llvm::isa<llvm::StoreInst>(access) ? 1 : 0;
  access.setOperand(operand,
                    place.begin ? builder.CreatePtrAdd(place.base, builder.getInt64(place.begin)) : place.base);
}

class Bases {
public:
  /// Whether a load or a store through one may touch what is reached through the other.
  bool mayOverlap(llvm::Value* first, llvm::Value* second) { return !isApart(first) && !isApart(second); }

  bool mayTouch(const Instruction& other, llvm::Value* base) {
    auto isIt = [&](const llvm::Value* operand) { return operand->stripInBoundsConstantOffsets() == base; };
    return !isApart(base) || llvm::any_of(other.operand_values(), isIt);
  }

private:
  /// A frame: memory that only accesses at constant offsets reach, and calls that do not keep its address.
  bool isApart(llvm::Value* base) {
    auto [known, isNew] = apart.try_emplace(base);
    auto* argument = llvm::dyn_cast<llvm::Argument>(base);
    if (isNew && (llvm::isa<llvm::AllocaInst>(base) || (argument && argument->hasNoAliasAttr())))
      known->second = staysInSight(*base);
    return known->second;
  }

  static bool staysInSight(const llvm::Value& address) {
    return llvm::all_of(address.uses(), [](const llvm::Use& use) {
      const llvm::User* user = use.getUser();
      if (const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(user))
        return step->hasAllConstantIndices() && llvm::all_of(step->uses(), isAddressOfAccess);
      const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      return call ? call->isArgOperand(&use) && call->doesNotCapture(use.getOperandNo()) : isAddressOfAccess(use);
    });
  }

  static bool isAddressOfAccess(const llvm::Use& use) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(use.getUser());
    return store ? use.getOperandNo() == 1 && store->isSimple() : llvm::isa<llvm::LoadInst>(use.getUser());
  }

  std::map<llvm::Value*, bool> apart;
};

/// No access is wider, so what overlaps a place begins at most so far before it.
constexpr int64_t widestAccess = 512;

/// Each use of a load gets a copy of it, for as long as nothing may have written there.
void sinkLoads(BasicBlock& block, Bases& bases, bool isWide) {
  llvm::MapVector<llvm::Value*, std::multimap<int64_t, Instruction*>> waiting;
  llvm::DenseMap<Instruction*, Place> places;
  auto settle = [&](Instruction* load, Instruction& next) {
    auto place = places.find(load);
    if (place == places.end()) return;
    placeBefore(*load, place->second, next);
    places.erase(place);
  };
  for (Instruction* inst : llvm::to_vector(llvm::make_pointer_range(block))) {
    // A phi reads at the end of a block, by when every load has been settled.
    if (llvm::isa<llvm::PHINode>(inst)) continue;
    for (llvm::Use& operand : inst->operands()) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(operand);
      if (!load || !places.contains(load)) continue;
      if (!isWide || load->hasOneUse() || load->getType()->isPointerTy()) {
        settle(load, *inst);
        continue;
      }
      Instruction* copy = load->clone();
      placeBefore(*copy, places[load], *inst);
      operand = copy;
    }
    Place place = placeOf(*inst);
    if (place.base && llvm::isa<llvm::LoadInst>(inst) && place.end - place.begin <= widestAccess &&
        (waiting.size() < mostBases || waiting.contains(place.base))) {
      waiting[place.base].emplace(place.begin, inst);
      places[inst] = place;
    }
    if (!inst->mayWriteToMemory() && !inst->isTerminator()) continue;
    for (auto& [base, loads] : waiting) {
      auto first = loads.begin();
      auto last = loads.end();
      if (base == place.base) {
        first = loads.lower_bound(place.begin - widestAccess);
        last = loads.lower_bound(place.end);
      } else if (!inst->isTerminator() &&
                 !(place.base ? bases.mayOverlap(base, place.base) : bases.mayTouch(*inst, base))) {
        continue;
      }
      while (first != last) {
        bool isBefore =
            base == place.base && places.lookup(first->second).end <= place.begin && places.contains(first->second);
        if (!isBefore) settle(first->second, *inst);
        first = isBefore ? std::next(first) : loads.erase(first);
      }
    }
  }
}

/// Each store goes up to where its value is made, but stays after all that may touch its place.
void hoistStores(BasicBlock& block, Bases& bases) {
  std::vector<Instruction*> insts;
  for (Instruction& inst : llvm::make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end())) insts.push_back(&inst);
  // A position is that of the first instruction in `insts` before which a store may go.
  struct Touches {
    size_t any = 0;
    size_t whole = 0;
    size_t seenOthers = 0;
    /// By the word.
    llvm::DenseMap<int64_t, size_t> words;
  };
  llvm::MapVector<llvm::Value*, Touches> touches;
  llvm::DenseMap<const llvm::Value*, size_t> made;
  // The calls, and whatever else touches memory.
  std::vector<std::pair<size_t, Instruction*>> others;
  std::vector<std::vector<std::pair<Instruction*, Place>>> moved(insts.size());
  for (size_t position = 0; position < insts.size(); ++position) {
    Instruction& inst = *insts[position];
    size_t after = made[&inst] = position + 1;
    Place place = placeOf(inst);
    if (!place.base) {
      if (!inst.mayReadOrWriteMemory() && llvm::isGuaranteedToTransferExecutionToSuccessor(&inst)) continue;
      others.emplace_back(after, &inst);
      continue;
    }
    Touches& own = touches[place.base];
    if (touches.size() > mostBases) break;
    auto words = llvm::seq(place.begin >> 3, (place.end + 7) >> 3);
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&inst)) {
      after = std::max(made.lookup(store->getValueOperand()), made.lookup(place.base));
      for (int64_t word : words) after = std::max(after, own.words.lookup(word));
      for (auto& [base, other] : touches)
        if (base != place.base && bases.mayOverlap(base, place.base)) after = std::max(after, other.any);
      for (; own.seenOthers < others.size(); ++own.seenOthers)
        if (bases.mayTouch(*others[own.seenOthers].second, place.base)) own.whole = others[own.seenOthers].first;
      after = std::max(after, own.whole);
      moved[after].emplace_back(store, place);
    }
    own.any = std::max(own.any, after);
    for (int64_t word : words) own.words[word] = std::max(own.words[word], after);
  }
  // Stores that go to one position keep their order. They go before the next instruction that stays where it is.
  llvm::SmallPtrSet<Instruction*, 16> leaving;
  for (auto& stores : moved)
    for (auto& [store, place] : stores) leaving.insert(store);
  for (size_t position = 0, next = 0; position < insts.size(); ++position) {
    for (next = std::max(next, position); leaving.contains(insts[next]);) ++next;
    for (auto& [store, place] : moved[position]) placeBefore(*store, place, *insts[next]);
  }
}

using Phis = llvm::SmallVector<llvm::PHINode*>;

/// A value that only passes from phi to phi can stay in one place, where slots of their own would copy it each time.
/// In a loop that is worth the register allocator's time, up to a limit.
Phis phisToDemote(BasicBlock& block, bool hasLoops) {
  Phis phis(llvm::make_pointer_range(block.phis()));
  if (hasLoops && phis.size() <= mostPhisInChains)
    llvm::erase_if(phis, [](const llvm::PHINode* phi) {
      return llvm::any_of(phi->incoming_values(), llvm::IsaPred<llvm::PHINode>) ||
             llvm::any_of(phi->users(), llvm::IsaPred<llvm::PHINode>);
    });
  return phis.size() > mostPhis ? phis : Phis();
}

/// A slot on the stack for each phi, which each predecessor sets and the block reads.
void demotePhis(BasicBlock& block, const Phis& phis) {
  llvm::IRBuilder<> builder(&*block.getParent()->getEntryBlock().begin());
  const llvm::DataLayout& layout = block.getModule()->getDataLayout();
  uint64_t size = 0;
  std::vector<uint64_t> offsets;
  for (llvm::PHINode* phi : phis)
    offsets.push_back(std::exchange(size, size + llvm::alignTo(layout.getTypeStoreSize(phi->getType()), 8)));
  llvm::AllocaInst* frame = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), size / 8));
  Instruction* start = &*block.getFirstInsertionPt();
  for (auto [phi, offset] : llvm::zip_equal(phis, offsets)) {
    for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
      builder.SetInsertPoint(phi->getIncomingBlock(i)->getTerminator());
      builder.CreateAlignedStore(phi->getIncomingValue(i), builder.CreatePtrAdd(frame, builder.getInt64(offset)),
                                 llvm::Align(8));
    }
  }
  builder.SetInsertPoint(start);
  for (auto [phi, offset] : llvm::zip_equal(phis, offsets)) {
    phi->replaceAllUsesWith(builder.CreateAlignedLoad(
        phi->getType(), builder.CreatePtrAdd(frame, builder.getInt64(offset)), llvm::Align(8)));
    phi->eraseFromParent();
  }
}

void removeUnused(BasicBlock& block) {
  for (Instruction& inst : llvm::make_early_inc_range(llvm::reverse(block)))
    if (inst.use_empty() &&
        (llvm::isa<llvm::GetElementPtrInst>(inst) || (placeOf(inst).base && !inst.mayWriteToMemory())))
      inst.eraseFromParent();
}

/// The instruction selector and the scheduler take more than linear time in a block.
void cut(BasicBlock& block) {
  block.getParent()->addFnAttr(hasCutBlocks);
  std::vector<Instruction*> starts;
  size_t size = 0;
  for (Instruction& inst : llvm::make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end()))
    if (++size > pieceSize && llvm::isa<llvm::GetElementPtrInst>(inst)) {
      starts.push_back(&inst);
      size = 0;
    }
  for (Instruction* start : llvm::reverse(starts)) block.splitBasicBlock(start);
}

} // namespace

void shortenLives(llvm::Function& function, bool hasLoops) {
  for (BasicBlock& block : function)
    if (Phis phis = phisToDemote(block, hasLoops); !phis.empty()) demotePhis(block, phis);
  Bases bases;
  for (BasicBlock* block : llvm::to_vector(llvm::make_pointer_range(function))) {
    auto accesses = static_cast<size_t>(llvm::count_if(*block, [](Instruction& inst) { return placeOf(inst).base; }));
    bool isWide = accesses > mostAccesses;
    if (accesses < 2 || (hasLoops && !isWide)) continue;
    sinkLoads(*block, bases, isWide);
    removeUnused(*block);
    hoistStores(*block, bases);
    removeUnused(*block);
    if (isWide) cut(*block);
  }
}

} // namespace talus::codegen
