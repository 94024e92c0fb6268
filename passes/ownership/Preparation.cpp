// Rearranges a function so that an array is less often needed after its update, which would cost a copy.
//
//   %b = update %a[%i], %x           %n = array_count %a
//   %y = extract %a[%j]       =>     %y = extract %a[%j]
//   %n = array_count %a              %b = update %a[%i], %x
#include "ir/Builder.h"
#include "ir/Views.h"
#include "passes/ownership/Ownership.h"

#include <algorithm>
#include <utility>

namespace talus::ownership {
namespace {

/// A `select` consumes both of its operands, but an `if` consumes only the one that it chooses.
void turnIntoChoice(Function& function, Inst& select) {
  auto [condition, ifTrue, ifFalse] = select.as<op::Select>();
  select.become(op::If{condition});
  for (Value* chosen : {ifTrue, ifFalse}) {
    Block* arm = function.createBlock();
    Builder(function, *arm, select.location).yield({chosen});
    select.regions.push_back({arm});
  }
}

/// Puts each `array_count` straight after its array is defined, so that it never keeps an old array alive.
class CountHoister {
public:
  explicit CountHoister(Function& function) {
    walk(function, [&](Inst& inst) {
      if (auto count = inst.match<op::ArrayCount>()) counts[count->array].push_back(&inst);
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

/// Delays the change of an array until its block has done reading the old elements. It is the change that moves,
/// because a read cannot rise above the check of its subscript.
class UpdateSinker {
public:
  void run(Block& block) {
    for (Inst* inst : block.insts)
      for (const Region& region : inst->regions) run(*region.front());
    for (Inst* inst : block.insts)
      if (auto read = inst->match<op::Extract>()) ++readsToCome[read->base];
    std::vector<Inst*> original = std::exchange(block.insts, {});
    for (Inst* inst : original) place(*inst, block);
  }

private:
  /// The array that an instruction changes, if the instruction consumes nothing else and so can wait. Or else null.
  static Value* arrayChangedBy(const Inst& inst) {
    if (auto drop = inst.match<op::ArrayDropLast>()) return drop->array;
    if (auto update = inst.match<op::Update>(); update && update->element->type.isTrivial()) return update->base;
    if (auto push = inst.match<op::ArrayAppend>(); push && push->element->type.isTrivial()) return push->array;
    return nullptr;
  }

  bool usesDelayed(const Inst& inst) const {
    bool found = false;
    walk(inst, [&](const Inst& user) {
      found |= std::ranges::any_of(user.operands, [&](Value* operand) { return isDelayed.lookup(operand); });
    });
    return found;
  }

  void place(Inst& inst, Block& block) {
    if (Value* array = arrayChangedBy(inst); array && (readsToCome[array] > 0 || isDelayed[array])) {
      awaitedReads += readsToCome[array];
      ++waiters[array];
      isDelayed[inst.result()] = true;
      delayed.push_back(&inst);
      return;
    }
    if (!delayed.empty() && (awaitedReads == 0 || effectOf(inst.op) == Effect::Terminator || usesDelayed(inst)))
      flush(block);
    block.insts.push_back(&inst);
    if (auto read = inst.match<op::Extract>()) {
      --readsToCome[read->base];
      awaitedReads -= waiters[read->base];
    }
  }

  void flush(Block& block) {
    for (Inst* inst : delayed) {
      isDelayed[inst->result()] = false;
      waiters[arrayChangedBy(*inst)] = 0;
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
  /// The sum, over the delayed instructions, of the reads that each still waits for.
  unsigned awaitedReads = 0;
};

} // namespace

void prepareForMoves(Function& function, FunctionRef<bool(Type)> isChosenByIf) {
  walk(function, [&](Inst& inst) {
    if (inst.op == Op::Select && isChosenByIf(inst.result()->type)) turnIntoChoice(function, inst);
  });
  UpdateSinker().run(function.entry());
  CountHoister(function).run(function.entry());
  takeReplacedParts(function);
}

} // namespace talus::ownership
