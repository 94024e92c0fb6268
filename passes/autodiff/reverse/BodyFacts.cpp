#include "passes/autodiff/reverse/BodyFacts.h"

#include "ir/Views.h"
#include "passes/autodiff/Rules.h"

namespace talus::autodiff {

BodyFacts::BodyFacts(const Function& function, bool returnConsumes)
    : function(function), returnConsumes(returnConsumes) {
  scan(function.entry(), 0);
}

void BodyFacts::scan(Block& block, unsigned depth) {
  for (Value* argument : block.arguments) facts[argument] = {&block, depth};
  for (const Inst* inst : block.insts) {
    ++position;
    for (size_t i = 0; i < inst->operands.size(); ++i)
      if (inst->operands[i]->type.isArray()) noteUse(*inst, i, depth);
    if (inst->op == Op::Math && inst->math() == MathFunction::Sin) facts[inst->operands[0]].sine = inst;
    if (inst->op == Op::Math && inst->math() == MathFunction::Cos) facts[inst->operands[0]].cosine = inst;
    for (const Region& region : inst->regions) scan(*region.front(), depth + (inst->op != Op::If));
    for (Value* result : inst->results) facts[result] = {&block, depth};
  }
}

void BodyFacts::noteUse(const Inst& inst, size_t operand, unsigned depth) {
  // A rule's closure becomes a direct call, which only borrows the captures.
  bool consumes = consumesOperand(inst, operand) && inst.op != Op::Closure && (inst.op != Op::Return || returnConsumes);
  for (Value* array = inst.operands[operand]; array; array = lender(array)) {
    Facts& known = facts[array];
    known.lastUse = position;
    if (inst.op == Op::Extract) known.readDepth = std::max(known.readDepth, depth);
    if (consumes && !known.consumedAt) known.consumedAt = position;
    consumes &= !array->definedBy(Op::Extract);
  }
}

const Inst* BodyFacts::partnerOf(const Inst& inst) const {
  Facts operand = facts.lookup(inst.operands[0]);
  const Inst* partner = &inst == operand.sine ? operand.cosine : &inst == operand.cosine ? operand.sine : nullptr;
  return partner && homeOf(partner->result()) == homeOf(inst.result()) ? partner : nullptr;
}

Value* BodyFacts::lender(const Value* array) {
  if (array->definedBy(Op::Extract) || array->definedBy(Op::WithoutDerivative)) return array->def->operands[0];
  return array->definedBy(Op::WithRule) ? RuleUse(*array->def).values[array->index] : nullptr;
}

bool BodyFacts::isBorrowed(const Value* array) const {
  if (array->def) return lender(array) || array->def->op == Op::GlobalGet;
  return homeOf(array) == &function.entry() && !function.parameters[array->index].owned;
}

bool BodyFacts::isStable(const Value* array) const {
  while (const Value* outer = lender(array)) array = outer;
  return isBorrowed(array) || !facts.lookup(array).consumedAt;
}

bool BodyFacts::isView(const Value* value) const {
  if (!value->type.isArray() || !value->definedBy(Op::Extract)) return false;
  const Value* outer = value;
  while (outer->definedBy(Op::Extract)) outer = outer->def->operands[0];
  return isStable(outer) || facts.lookup(value).lastUse <= facts.lookup(outer).consumedAt;
}

} // namespace talus::autodiff
