#include "passes/autodiff/reverse/LoopShapes.h"

#include <algorithm>
#include <unordered_set>

namespace talus::autodiff {
namespace {

/// Each carried value takes a walk over the body, so a loop with more than these is not examined.
constexpr size_t maxSums = 64;

InvariantTest invariantIn(const Block& body, const BodyFacts& facts) {
  return [&](const Value* value) { return value->definedBy(Op::Constant) || facts.homeOf(value) != &body; };
}

/// Tells whether a carried number is a running sum: each pass yields it plus terms that do not depend on it.
///
/// A value "holds" the sum if it is the carried number plus such terms. So `%sum + %x` holds it, and so does a choice
/// between two values that do. Any other active use of such a value, as in `%sum * %x`, makes the answer no.
class SumCheck {
public:
  explicit SumCheck(const Activity& activity) : activity(activity) {}

  bool isSum(const Inst& inst, size_t slot) {
    Loop loop(inst);
    holders = {loop.carried[slot]};
    if (!onlyAdds(loop.body)) return false;
    for (size_t i = 0; i < loop.next.size(); ++i)
      if (activity.isActive(loop.carried[i]) && holds(loop.next[i]) != (i == slot)) return false;
    return true;
  }

private:
  bool holds(Value* value) const { return holders.contains(value); }

  bool onlyAdds(const Block& block) {
    return std::ranges::all_of(block.insts, [&](const Inst* inst) { return onlyAdds(*inst); });
  }

  /// Whether both sides of a choice hold the sum, or neither does.
  bool agree(Value* first, Value* second, Value* result) {
    if (holds(first) && holds(second)) holders.insert(result);
    return holds(first) == holds(second) || !activity.isActive(result);
  }

  bool onlyAdds(const Inst& inst) {
    if (isLoop(inst)) {
      Loop loop(inst);
      for (size_t i = 0; i < loop.carried.size(); ++i)
        if (holds(loop.initial[i])) holders.insert(loop.carried[i]);
      return onlyAdds(loop.body) && std::ranges::all_of(inst.results, [&](Value* result) {
               bool isKept = holds(loop.carried[result->index]) == holds(loop.next[result->index]);
               if (holds(loop.next[result->index])) holders.insert(result);
               return isKept || !activity.isActive(loop.carried[result->index]);
             });
    }
    if (!activity.isActive(inst)) return true;
    if (inst.op == Op::If) {
      Choice choice(inst);
      return std::ranges::all_of(choice.arms, [&](const Block* arm) { return onlyAdds(*arm); }) &&
             std::ranges::all_of(inst.results, [&](Value* result) {
               return agree(choice.yielded(0, result), choice.yielded(1, result), result);
             });
    }
    if (auto select = inst.match<op::Select>()) return agree(select->ifTrue, select->ifFalse, inst.result());
    auto count = std::ranges::count_if(inst.operands, [&](Value* operand) { return holds(operand); });
    auto difference = inst.match<op::Subtract>();
    if (count == 1 && (inst.op == Op::Add || (difference && holds(difference->left)))) {
      holders.insert(inst.result());
      return true;
    }
    return count == 0;
  }

  const Activity& activity;
  std::unordered_set<const Value*> holders;
};

/// Whether each pass touches one element of the carried array, and no other pass touches that one.
bool isElementwise(const Loop& loop, size_t slot, const BodyFacts& facts) {
  AffineValues affine(loop.index, invariantIn(loop.body, facts));
  auto isOwnIndex = [&](const Value* subscript) {
    std::optional<int64_t> slope = affine.slopeOf(subscript);
    return slope == 1 || slope == -1;
  };
  Value* current = loop.carried[slot];
  Value* element = nullptr;
  std::unordered_set<const Value*> versions{current};
  for (const Inst* inst : loop.body.insts) {
    if (!inst->regions.empty()) return false;
    auto uses = std::ranges::count_if(inst->operands, [&](Value* operand) { return versions.contains(operand); });
    if (uses == 0 || inst->op == Op::ArrayCount) continue;
    if (inst->op == Op::Yield) return uses == 1 && loop.next[slot] == current;
    if (inst->op != Op::Extract && inst->op != Op::Update) return false;
    Access access(*inst);
    if (access.base != current) return false;
    Value* subscript = access.subscripts.front();
    if (!isOwnIndex(subscript) || (element && element != subscript)) return false;
    element = subscript;
    if (inst->op == Op::Update) versions.insert(current = inst->result());
  }
  return false;
}

} // namespace

std::optional<Counter> counterOf(const Inst& inst, const Value* carried, const BodyFacts& facts) {
  Loop loop(inst);
  if (carried == loop.index || inst.has(Reversed)) return std::nullopt;
  return counterAt(loop, loop.positionOf(carried), invariantIn(loop.body, facts));
}

bool isSumOfTerms(const Inst& inst, const Activity& activity) {
  Loop loop(inst);
  Indices slots = activity.activeAmong(loop.carried);
  return slots.size() <= maxSums && std::ranges::all_of(slots, [&](int slot) {
           return loop.carried[slot]->type.isFloat() && SumCheck(activity).isSum(inst, slot);
         });
}

bool hasIndependentPasses(const Inst& inst, const Activity& activity, const BodyFacts& facts) {
  Loop loop(inst);
  Indices slots = activity.activeAmong(loop.carried);
  return slots.size() <= maxSums && std::ranges::all_of(slots, [&](int slot) {
           return loop.carried[slot]->type.isFloat() ? SumCheck(activity).isSum(inst, slot)
                                                     : isElementwise(loop, slot, facts);
         });
}

bool coversArray(const Inst& loop, Value* array, const ArrayCounts& counts) {
  Value* end = Loop(loop).isCounted ? Offset(Loop(loop).end).base : nullptr;
  auto counted = end ? end->match<op::ArrayCount>() : std::nullopt;
  Value* origin = counts.origin(array);
  auto trips = end ? integerConstant(end) : std::nullopt;
  auto count = integerConstant(origin);
  if (trips && count) return *trips >= *count / 2;
  return (counted ? counts.origin(counted->array) : end) == origin;
}

} // namespace talus::autodiff
