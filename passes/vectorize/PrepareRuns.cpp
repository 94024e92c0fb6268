// Brings together the accesses to neighbouring elements, so that in lanes they form a `LaneRun`.
#include "ir/edit/Uses.h"
#include "passes/analysis/Affine.h"
#include "passes/analysis/CarriedArrays.h"
#include "passes/analysis/Paths.h"
#include "passes/opt/Loops.h"
#include "passes/vectorize/Preparation.h"

#include <map>
#include <utility>

namespace talus::vectorize {

//   %b = update %a[%i].0, %x            %y = extract %a[%i].1
//   %y = extract %b[%i].1        =>     %b = update %a[%i].0, %x
void sinkUpdates(Function& function, Block& block) {
  constexpr size_t mostHeld = 32;
  Uses uses(block);
  Builder builder(function, block);
  std::vector<Inst*> held;
  auto heldMaker = [&](const Value* value) { return std::ranges::count(held, value->def) != 0 ? value->def : nullptr; };
  for (Inst* inst : std::exchange(block.insts, {})) {
    for (const Region& region : inst->regions) sinkUpdates(function, *region.front());
    std::span<const UseSite> later = inst->op == Op::Extract ? uses.of(inst->result()) : std::span<const UseSite>();
    bool isAddedTo = later.size() == 1 && (later[0].user->has(Reassociate) || inst->result()->type.is(TypeKind::Int));
    if (inst->op == Op::Extract && inst->result()->type.isTrivial() && !isAddedTo) {
      Value* base = Access(*inst).base;
      while (heldMaker(base) && Path(*inst).isApartFrom(Path(*base->def))) base = Access(*base->def).base;
      if (!heldMaker(base)) inst->set(&op::Extract::base, base);
    }
    if (inst->op == Op::Update && Access(*inst).element->type.isTrivial() && !additionBy(*inst, uses) &&
        held.size() < mostHeld) {
      held.push_back(inst);
      continue;
    }
    if (!inst->regions.empty() || inst->op == Op::Yield || inst->op == Op::Update ||
        std::ranges::any_of(inst->operands, heldMaker))
      builder.insert(std::exchange(held, {}));
    builder.insert(*inst);
  }
}

//   check_index %k, %n;  …;  check_index (add %k, 2), %n      =>      check_index %k, (subtract %n, 2)
void mergeChecks(Function& function, Block& block) {
  constexpr int64_t largestOffset = 1 << 20;
  struct Range {
    Inst* first;
    int64_t least;
    int64_t most;
  };
  std::map<std::pair<Value*, Value*>, Range> ranges;
  std::unordered_map<const Inst*, const Range*> rangeOf;
  for (Inst* inst : block.insts) {
    for (const Region& region : stoppingArm(*inst) ? std::span<const Region>() : inst->regions)
      mergeChecks(function, *region.front());
    auto check = inst->match<op::CheckIndex>();
    if (!check) continue;
    Offset index(check->index);
    if (auto constant = integerConstant(check->index)) index.base = nullptr, index.constant = *constant;
    if (index.constant < -largestOffset || index.constant > largestOffset) continue;
    Range& range =
        ranges.try_emplace({index.base, check->count}, Range{inst, index.constant, index.constant}).first->second;
    range.least = std::min(range.least, index.constant);
    range.most = std::max(range.most, index.constant);
    rangeOf[inst] = &range;
  }
  Builder builder(function, block);
  for (Inst* inst : std::exchange(block.insts, {})) {
    auto found = rangeOf.find(inst);
    const Range* range = found == rangeOf.end() ? nullptr : found->second;
    if (range && range->first != inst) continue;
    if (range && range->least != range->most) {
      auto [index, count] = inst->as<op::CheckIndex>();
      builder.location = inst->location;
      int64_t offset = integerConstant(index).value_or(Offset(index).constant);
      Value* lowest = builder.add(index, builder.integer(range->least - offset));
      inst->become(op::CheckIndex{lowest, builder.subtract(greaterOf(builder, count, builder.integer(0)),
                                                           builder.integer(range->most - range->least))});
    }
    builder.insert(*inst);
  }
}

} // namespace talus::vectorize
