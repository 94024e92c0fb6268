#include "ir/Builder.h"
#include "ir/Views.h"
#include "passes/ownership/Ownership.h"

#include <algorithm>
#include <utility>

namespace talus::ownership {
namespace {

/// A `select` would need both of its operands, where an `if` needs only the one that it chooses.
void turnIntoChoice(Function& function, Inst& select) {
  for (Value* chosen : select.operandsFrom(1)) {
    Block* arm = function.createBlock();
    Builder(function, *arm, select.location).yield({chosen});
    select.regions.push_back({arm});
  }
  select.op = Op::If;
  select.operands.resize(1);
}

/// Puts each `array_count` straight after its array is defined, so that it never keeps an old array alive.
class CountHoister {
public:
  explicit CountHoister(Function& function) {
    walk(function, [&](Inst& inst) {
      if (inst.op == Op::ArrayCount) counts[inst.operands[0]].push_back(&inst);
    });
  }

  void run(Block& block) {
    std::vector<Inst*> insts;
    addCounts(block.arguments, insts);
    for (Inst* inst : block.insts) {
      if (inst->op == Op::ArrayCount) continue;
      for (const Region& region : inst->regions) run(*region.front());
      insts.push_back(inst);
      addCounts(inst->results, insts);
    }
    block.insts = std::move(insts);
  }

private:
  void addCounts(const Values& arrays, std::vector<Inst*>& insts) {
    for (Value* array : arrays) insts.insert(insts.end(), counts[array].begin(), counts[array].end());
  }

  ValueTable<std::vector<Inst*>> counts;
};

/// Delays the change of an array until the reads of its old elements are over. Reads cannot rise above their checks.
class UpdateSinker {
public:
  void run(Block& block) {
    for (Inst* inst : block.insts)
      for (const Region& region : inst->regions) run(*region.front());
    for (Inst* inst : block.insts)
      if (inst->op == Op::Extract) ++readsToCome[inst->operands[0]];
    std::vector<Inst*> original = std::exchange(block.insts, {});
    for (Inst* inst : original) place(*inst, block);
  }

private:
  static bool changesScalar(const Inst& inst) {
    if (inst.op == Op::ArrayDropLast) return true;
    return (inst.op == Op::Update || inst.op == Op::ArrayAppend) && inst.operands.back()->type.isTrivial();
  }

  bool usesDelayed(const Inst& inst) const {
    bool found = false;
    auto look = [&](const Inst& user) {
      found |= std::ranges::any_of(user.operands, [&](Value* operand) { return isDelayed.lookup(operand); });
    };
    look(inst);
    for (const Region& region : inst.regions) walk(*region.front(), look);
    return found;
  }

  void place(Inst& inst, Block& block) {
    if (changesScalar(inst) && (readsToCome[inst.operands[0]] > 0 || isDelayed[inst.operands[0]])) {
      awaitedReads += readsToCome[inst.operands[0]];
      ++waiters[inst.operands[0]];
      isDelayed[inst.result()] = true;
      delayed.push_back(&inst);
      return;
    }
    if (!delayed.empty() && (awaitedReads == 0 || effectOf(inst.op) == Effect::Terminator || usesDelayed(inst)))
      flush(block);
    block.insts.push_back(&inst);
    if (inst.op != Op::Extract) return;
    --readsToCome[inst.operands[0]];
    awaitedReads -= waiters[inst.operands[0]];
  }

  void flush(Block& block) {
    for (Inst* inst : delayed) {
      isDelayed[inst->result()] = false;
      waiters[inst->operands[0]] = 0;
      block.insts.push_back(inst);
    }
    delayed.clear();
    awaitedReads = 0;
  }

  ValueTable<unsigned> readsToCome;
  /// How many delayed instructions change each array.
  ValueTable<unsigned> waiters;
  ValueTable<bool> isDelayed;
  std::vector<Inst*> delayed;
  unsigned awaitedReads = 0;
};

} // namespace

void prepareForMoves(Function& function) {
  walk(function, [&](Inst& inst) {
    if (inst.op == Op::Select && !inst.result()->type.isTrivial()) turnIntoChoice(function, inst);
  });
  UpdateSinker().run(function.entry());
  CountHoister(function).run(function.entry());
  takeReplacedParts(function);
}

} // namespace talus::ownership
