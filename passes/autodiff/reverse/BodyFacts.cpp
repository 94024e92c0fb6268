#include "passes/autodiff/reverse/BodyFacts.h"

#include "ir/Views.h"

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
    if (auto math = inst->match<op::Math>()) {
      if (math->function == MathFunction::Sin) facts[math->arguments.front()].sine = inst;
      if (math->function == MathFunction::Cos) facts[math->arguments.front()].cosine = inst;
    }
    for (const Region& region : inst->regions) scan(*region.front(), depth + isLoop(*inst));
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
    // To consume an extracted part copies it, and leaves the outer array as it is.
    consumes &= !array->definedBy(Op::Extract);
  }
}

const Inst* BodyFacts::partnerOf(const Inst& inst) const {
  auto math = inst.match<op::Math>();
  if (!math) return nullptr;
  Facts operand = facts.lookup(math->arguments.front());
  const Inst* partner = &inst == operand.sine ? operand.cosine : &inst == operand.cosine ? operand.sine : nullptr;
  return partner && homeOf(partner->result()) == homeOf(inst.result()) ? partner : nullptr;
}

Value* BodyFacts::lender(const Value* array) {
  if (auto extract = array->match<op::Extract>()) return extract->base;
  if (auto alias = array->match<op::WithoutDerivative>()) return alias->operand;
  auto rule = array->match<op::WithRule>();
  return rule ? rule->values[array->index] : nullptr;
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
  while (auto extract = outer->match<op::Extract>()) outer = extract->base;
  return isStable(outer) || facts.lookup(value).lastUse <= facts.lookup(outer).consumedAt;
}

} // namespace talus::autodiff
