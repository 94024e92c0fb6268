#include "passes/autodiff/reverse/StoragePolicy.h"

#include "ir/Views.h"

#include <algorithm>
#include <unordered_set>

namespace talus::autodiff {
namespace {

/// As many simple instructions as take about as long as a store and a load.
constexpr int recomputeBudget = 16;
constexpr size_t maxSums = 64;

bool isSimple(const Inst& inst) {
  switch (inst.op) {
  case Op::Extract:
  case Op::WithoutDerivative: return true;
  case Op::Select: return inst.result()->type.isTrivial();
  case Op::Divide:
  case Op::Remainder: return inst.operands[1]->definedBy(Op::Constant) && !inst.result()->type.isFloat();
  case Op::Math:
    return inst.math() == MathFunction::Abs || inst.math() == MathFunction::Min || inst.math() == MathFunction::Max;
  default: return isScalarOp(inst.op);
  }
}

/// Follows one carried value through a loop's body, to see whether its derivative by itself is always 1.
class SumCheck {
public:
  explicit SumCheck(const Activity& activity) : activity(activity) {}

  bool isSum(const Inst& inst, size_t slot) {
    Loop loop(inst);
    holders = {loop.carried[slot]};
    if (!passes(loop.body)) return false;
    for (size_t i = 0; i < loop.next.size(); ++i)
      if (activity.isActive(loop.carried[i]) && holders.contains(loop.next[i]) != (i == slot)) return false;
    return true;
  }

private:
  bool holds(Value* value) const { return holders.contains(value); }

  bool passes(const Block& block) {
    return std::ranges::all_of(block.insts, [&](const Inst* inst) { return passes(*inst); });
  }

  bool joins(Value* first, Value* second, Value* result) {
    if (holds(first) && holds(second)) holders.insert(result);
    return holds(first) == holds(second) || !activity.isActive(result);
  }

  bool passes(const Inst& inst) {
    if (inst.op == Op::For || inst.op == Op::While) {
      Loop loop(inst);
      for (size_t i = 0; i < loop.carried.size(); ++i)
        if (holds(loop.initial[i])) holders.insert(loop.carried[i]);
      return passes(loop.body) && std::ranges::all_of(inst.results, [&](Value* result) {
               bool isKept = holds(loop.carried[result->index]) == holds(loop.next[result->index]);
               if (holds(loop.next[result->index])) holders.insert(result);
               return isKept || !activity.isActive(loop.carried[result->index]);
             });
    }
    if (!activity.isActive(inst)) return true;
    if (inst.op == Op::If)
      return passes(inst.body(0)) && passes(inst.body(1)) && std::ranges::all_of(inst.results, [&](Value* result) {
               return joins(inst.body(0).terminator().operands[result->index],
                            inst.body(1).terminator().operands[result->index], result);
             });
    if (inst.op == Op::Select) return joins(inst.operands[1], inst.operands[2], inst.result());
    auto count = std::ranges::count_if(inst.operands, [&](Value* operand) { return holds(operand); });
    if (count == 1 && (inst.op == Op::Add || (inst.op == Op::Subtract && holds(inst.operands[0])))) {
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
  auto isOwnIndex = [&](Value* subscript) {
    const Inst* sum = subscript->definedBy(Op::Add) ? subscript->def : subscript->definedBy(Op::Subtract);
    if (!sum) return subscript == loop.index;
    auto isFixed = [&](Value* value) { return facts.homeOf(value) != &loop.body || value->definedBy(Op::Constant); };
    return (sum->operands[0] == loop.index && isFixed(sum->operands[1])) ||
           (sum->operands[1] == loop.index && isFixed(sum->operands[0]));
  };
  Value* current = loop.carried[slot];
  Value* element = nullptr;
  std::unordered_set<const Value*> versions{current};
  for (const Inst* inst : loop.body.insts) {
    if (!inst->regions.empty()) return false;
    auto uses = std::ranges::count_if(inst->operands, [&](Value* operand) { return versions.contains(operand); });
    if (uses == 0 || inst->op == Op::ArrayCount) continue;
    if (inst->op == Op::Yield) return uses == 1 && loop.next[slot] == current;
    if ((inst->op != Op::Extract && inst->op != Op::Update) || inst->operands[0] != current) return false;
    Value* subscript = inst->operands[1];
    if (!isOwnIndex(subscript) || (element && element != subscript)) return false;
    element = subscript;
    if (inst->op == Op::Update) versions.insert(current = inst->result());
  }
  return false;
}

} // namespace

bool StoragePolicy::isAvailable(const Value* array) const {
  while (const Value* outer = BodyFacts::lender(array)) array = outer;
  if (facts.isBorrowed(array)) return array->def || std::ranges::find(given, array) != given.end();
  // A choice among borrowed arrays is free only until it is stored.
  if (array->definedBy(Op::Select) || array->definedBy(Op::If)) return false;
  return facts.isStable(array) || (facts.isReadDeeply(array) && isMadeInItsBlock(array));
}

/// Then a copy costs no more than making it did.
bool StoragePolicy::isMadeInItsBlock(const Value* array) const {
  const Block* home = facts.homeOf(array);
  while (array->def && facts.homeOf(array) == home) {
    const Inst& inst = *array->def;
    if (inst.op == Op::ArrayAllocate || inst.op == Op::ArrayRepeat || inst.op == Op::ArrayLiteral) return true;
    if (inst.op == Op::For || inst.op == Op::While) {
      array = Loop(inst).initial[array->index];
    } else if (inst.op == Op::Update || inst.op == Op::ArrayAppend || inst.op == Op::MatrixProduct) {
      array = inst.operands[0];
    } else {
      break;
    }
  }
  return false;
}

bool StoragePolicy::recomputes(const Value* value, FunctionRef<bool(const Value*)> isAtHand) const {
  if (!value->def) return false;
  switch (value->def->op) {
  case Op::Constant:
  case Op::Default:
  case Op::FunctionRef:
  case Op::GlobalGet:
  case Op::Closure: return true;
  case Op::Select:
    if (value->type.is(TypeKind::Function)) return true;
    break;
  default: break;
  }
  Allowance allowance{recomputeBudget};
  return isCheap(value, facts.homeOf(value), isAtHand, allowance);
}

bool StoragePolicy::mustBeStored(const Value* value) const {
  if (value->definedBy(Op::Extract)) return !isAvailable(value->def->operands[0]);
  return !value->def || (!isSimple(*value->def) && value->def->op != Op::GlobalGet);
}

bool StoragePolicy::isCheap(const Value* value, const Block* home, FunctionRef<bool(const Value*)> isAtHand,
                            Allowance& allowance) const {
  const Inst& inst = *value->def;
  // No array is kept for its count alone.
  if (inst.op == Op::ArrayCount) return isAtHand(inst.operands[0]) && facts.isStable(inst.operands[0]);
  if (!isSimple(inst) || --allowance.instructions < 0) return false;
  return std::ranges::all_of(inst.operands, [&](const Value* operand) {
    if (operand->type.isArray() && !isAvailable(operand)) return false;
    if (isAtHand(operand) || facts.homeOf(operand) != home || operand->definedBy(Op::Constant)) return true;
    if (operand->type.isArray()) return !BodyFacts::lender(operand) || isCheap(operand, home, isAtHand, allowance);
    // Storing the one source of a value costs no more than storing the value, and other values may share it.
    if (value->type.isFloat() && operand->type.isFloat() && mustBeStored(operand)) {
      if (!allowance.source) allowance.source = operand;
      return allowance.source == operand;
    }
    // An index is mostly needed anyway, for the adjoint.
    if (!operand->def) return operand->type.is(TypeKind::Int);
    return operand->definedBy(Op::GlobalGet) || isCheap(operand, home, isAtHand, allowance);
  });
}

Value* inductionStep(const Inst& inst, const Value* carried, const BodyFacts& facts) {
  Loop loop(inst);
  if (!carried->type.is(TypeKind::Int) || carried == loop.index || inst.has(Reversed)) return nullptr;
  const Inst* sum = loop.next[carried->index - 1]->definedBy(Op::Add);
  if (!sum || sum->operands[0] != carried) return nullptr;
  Value* step = sum->operands[1];
  return step->definedBy(Op::Constant) || facts.homeOf(step) != &loop.body ? step : nullptr;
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

} // namespace talus::autodiff
