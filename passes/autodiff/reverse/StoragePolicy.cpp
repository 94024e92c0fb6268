#include "passes/autodiff/reverse/StoragePolicy.h"

#include "ir/Views.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

/// As many simple instructions as take about as long as a store and a load.
constexpr int recomputeBudget = 16;

/// Whether it is quick enough to run again. No is always a safe answer.
bool isSimple(const Inst& inst) {
  switch (inst.op) {
  case Op::Extract:
  case Op::WithoutDerivative: return true;
  case Op::Select: return inst.result()->type.isTrivial();
  case Op::Divide:
  case Op::Remainder: return inst.as<op::Binary>().right->definedBy(Op::Constant) && !inst.result()->type.isFloat();
  case Op::Math: {
    MathFunction function = inst.as<op::Math>().function;
    return function == MathFunction::Abs || function == MathFunction::Min || function == MathFunction::Max;
  }
  default: return isScalarOp(inst.op);
  }
}

} // namespace

bool StoragePolicy::isAvailable(const Value* array) const {
  while (const Value* outer = BodyFacts::lender(array)) array = outer;
  // What is borrowed here is a global, which can be read again, or a parameter, which has no defining instruction.
  if (facts.isBorrowed(array)) return array->def || std::ranges::find(given, array) != given.end();
  if (array->definedBy(Op::If)) {
    // It may only be borrowed from one of the arrays that it chooses among, and storing it would then copy that array.
    return facts.isView(array) && std::ranges::all_of(Choice(*array->def).arms, [&](const Block* arm) {
             return isAvailable(arm->outputs().front());
           });
  }
  return facts.isStable(array) || (facts.isReadDeeply(array) && isMadeInItsBlock(array));
}

/// Whether the block that defines the array also allocates it. It then does O(n) work already, so it may copy it.
bool StoragePolicy::isMadeInItsBlock(const Value* array) const {
  const Block* home = facts.homeOf(array);
  while (array->def && facts.homeOf(array) == home) {
    const Inst& inst = *array->def;
    if (inst.op == Op::ArrayAllocate || inst.op == Op::ArrayRepeat || inst.op == Op::ArrayLiteral) return true;
    if (isLoop(inst)) {
      array = Loop(inst).initial[array->index];
    } else if (auto append = inst.match<op::ArrayAppend>()) {
      array = append->array;
    } else if (inst.op == Op::Update || inst.op == Op::MatrixProduct) {
      array = changedInPlace(inst);
    } else {
      break;
    }
  }
  return false;
}

bool StoragePolicy::recomputes(const Value* value, FunctionRef<bool(const Value*)> isAtHand) const {
  if (!value->def) return false;
  // These are always made again. A function value must be, since its code would be unknown once it was stored.
  switch (value->def->op) {
  case Op::FunctionRef:
  case Op::GlobalGet:
  case Op::Closure: return true;
  case Op::Select:
    if (value->type.is(TypeKind::Function)) return true;
    break;
  default: break;
  }
  // To store a view would copy it.
  if (facts.isView(value) && isAvailable(value)) return true;
  Allowance allowance{recomputeBudget};
  // To store both a number and an array would take more room than the value itself.
  return isCheap(value, facts.homeOf(value), isAtHand, allowance) && !(allowance.source && allowance.keepsArray);
}

bool StoragePolicy::mustBeStored(const Value* value) const {
  if (auto extract = value->match<op::Extract>()) return !isAvailable(extract->base);
  return !value->def || (!isSimple(*value->def) && value->def->op != Op::GlobalGet);
}

/// Whether the value can be made again within the allowance. What is at hand, or defined outside the block `home`, is
/// free, since it is not stored for each run of that block.
bool StoragePolicy::isCheap(const Value* value, const Block* home, FunctionRef<bool(const Value*)> isAtHand,
                            Allowance& allowance) const {
  const Inst& inst = *value->def;
  // No array is kept for its count alone.
  if (auto count = inst.match<op::ArrayCount>()) return isAtHand(count->array) && facts.isStable(count->array);
  if (!isSimple(inst) || --allowance.instructions < 0) return false;
  return std::ranges::all_of(inst.operands, [&](const Value* operand) {
    if (operand->type.isArray() && !isAvailable(operand)) return false;
    allowance.keepsArray |= operand->type.isArray() && !facts.isBorrowed(operand) && !isAtHand(operand);
    if (isAtHand(operand) || facts.homeOf(operand) != home || operand->definedBy(Op::Constant)) return true;
    if (operand->type.isArray()) return !BodyFacts::lender(operand) || isCheap(operand, home, isAtHand, allowance);
    // One stored operand is allowed: for y = 2·x + 1, x costs no more to store than y, and may serve others too.
    if (value->type.isFloat() && operand->type.isFloat() && mustBeStored(operand)) {
      if (!allowance.source) allowance.source = operand;
      return allowance.source == operand;
    }
    // A carried `Int` is most often a subscript, which the reverse sweep needs anyway to find the adjoint's element.
    if (!operand->def) return operand->type.is(TypeKind::Int);
    return operand->definedBy(Op::GlobalGet) || isCheap(operand, home, isAtHand, allowance);
  });
}

} // namespace talus::autodiff
