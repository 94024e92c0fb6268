#include "passes/vectorize/Variance.h"

#include "ir/Scalars.h"
#include "passes/analysis/Affine.h"

namespace talus::vectorize {
namespace {

Type wideType(Type type, unsigned width, std::vector<Type> enclosing) {
  if (isScalar(type) || type.is(TypeKind::Tape)) return Type::lanes(type, width);
  if ((!type.isArray() && !type.isAggregate()) || std::ranges::count(enclosing, type) != 0) return {};
  enclosing.push_back(type);
  std::vector<Type> parts = type.isArray() ? std::vector{type.element()} : type.fields();
  for (Type& part : parts) {
    part = wideType(part, width, enclosing);
    if (!part) return {};
  }
  return type.isArray() ? Type::array(parts[0]) : Type::tuple(parts);
}

} // namespace

Type wideType(Type type, unsigned width) { return wideType(type, width, {}); }

Variance::Variance(const Inst& loop, const std::vector<Dependence>& dependences, const Phases& phases)
    : index(Loop(loop).index) {
  interior.enter(loop);
  for (const Dependence& dependence : dependences)
    for (const Value* version : dependence.versions)
      if (dependence.role == Role::Shared) shared[version] = &dependence;
  for (const Value* argument : loop.body().arguments) mark(argument);
  for (unsigned phase = 1; phase < phaseCount; phase += 2)
    for (const Inst* inst : phases[phase]->insts)
      for (const Value* result : inst->results) mark(result);
  // What varies flows around inner loops and from a store to its loads, so this repeats until it settles.
  while (!isSettled) {
    isSettled = true;
    for (unsigned phase = 0; phase < phaseCount; phase += 2) visit(*phases[phase], false);
  }
}

bool Variance::anyVaries(ValueSpan values) const {
  return std::ranges::any_of(values, [&](const Value* value) { return varies(value); });
}

Stepping Variance::steppingOf(const Inst& loop) const {
  auto bounds = loop.as<op::For>();
  if (!varies(bounds.begin)) return varies(bounds.end) ? Stepping::SharedIndex : Stepping::Together;
  // In `for j in i + 1..<n`, the ranges of a group nearly agree.
  return !varies(bounds.end) && Offset(bounds.begin).base == index ? Stepping::SharedIndex : Stepping::SharedSteps;
}

bool Variance::diverges(const Inst& loop) const {
  return loop.op == Op::For ? steppingOf(loop) != Stepping::Together : varies(Loop(loop).again);
}

const Inst* Variance::stepCountedBy(const Inst& inst) const {
  auto difference = inst.match<op::Subtract>();
  const Inst* loop = difference ? loopOfIndex.lookup(difference->left) : nullptr;
  return loop && Loop(*loop).begin == difference->right && steppingOf(*loop) == Stepping::SharedSteps ? loop : nullptr;
}

void Variance::mark(const Value* value) {
  if (varying[value] || (shared.lookup(value) && !value->definedBy(Op::Extract))) return;
  varying[value] = true;
  isSettled = false;
}

// Records from before the loop are those of scalar code, so their tape must stay apart from the group's own.
bool Variance::passesVariance(const Value* value) const {
  return varies(value) ||
         (value->type.is(TypeKind::Tape) && interior.isInvariant(value) && !value->definedBy(Op::Default));
}

void Variance::visit(const Block& block, bool isMasked) {
  for (const Inst* inst : block.insts) visit(*inst, isMasked);
}

void Variance::visit(const Inst& inst, bool isMasked) {
  if (inst.op == Op::If) return stoppingArm(inst) ? void() : visitIf(inst, isMasked);
  if (isLoop(inst)) return visitLoop(inst, isMasked);
  if (inst.op == Op::TapeAllocate || inst.op == Op::TapeStore || inst.op == Op::TapeLoad) return visitTape(inst);
  if (inst.op == Op::TapeMark) ++openMarks;
  if (inst.op == Op::TapeRelease && openMarks > 0) --openMarks;
  // An array that only some lanes change is no longer the same in all.
  bool changesArray = changedInPlace(inst) || inst.op == Op::ArrayAppend || inst.op == Op::ArrayDropLast;
  bool takesVariance =
      std::ranges::any_of(inst.operands, [&](const Value* operand) { return passesVariance(operand); });
  if ((takesVariance && !stepCountedBy(inst)) || (isMasked && changesArray))
    for (const Value* result : inst.results) mark(result);
}

void Variance::visitIf(const Inst& inst, bool isMasked) {
  Choice choice(inst);
  for (const Block* arm : choice.arms) visit(*arm, isMasked || varies(choice.condition));
  for (const Value* result : inst.results) {
    Value* ifTrue = choice.yielded(0, result);
    Value* ifFalse = choice.yielded(1, result);
    // Lanes that have no tape never look at the group's.
    bool isOneTape =
        result->type.is(TypeKind::Tape) && (ifTrue->definedBy(Op::Default) || ifFalse->definedBy(Op::Default));
    if (passesVariance(ifTrue) || passesVariance(ifFalse) || (varies(choice.condition) && !isOneTape)) mark(result);
  }
}

void Variance::visitLoop(const Inst& inst, bool isMasked) {
  Loop loop(inst);
  if (loop.isCounted) {
    loopOfIndex[loop.index] = &inst;
    if (steppingOf(inst) == Stepping::SharedSteps) mark(loop.index);
  }
  // The lanes of a `while` start together, so a counter is the same in all that are still in it.
  auto keepsStep = [&](const Value* carried) {
    return !diverges(inst) || (!loop.isCounted && isScalar(carried->type));
  };
  auto markCarried = [&] {
    for (size_t i = 0; i < loop.carried.size(); ++i)
      if (passesVariance(loop.initial[i]) || passesVariance(loop.next[i]) || !keepsStep(loop.carried[i]))
        mark(loop.carried[i]);
  };
  markCarried();
  visit(loop.body, isMasked || diverges(inst));
  markCarried();
  for (const Value* result : inst.results)
    if (diverges(inst) || varies(loop.carried[result->index])) mark(result);
}

void Variance::visitTape(const Inst& inst) {
  auto giveOwnRecords = [&](int64_t layout) { isSettled &= !ownRecords.insert(layout).second; };
  if (auto allocation = inst.match<op::TapeAllocate>()) {
    if (openMarks == 0) giveOwnRecords(allocation->layout);
    if (hasOwnRecords(allocation->layout)) mark(inst.result());
    return;
  }
  TapeAccess access(inst);
  if (passesVariance(access.tape) || varies(access.index)) giveOwnRecords(access.layout);
  for (size_t i = 0; i < access.record.size(); ++i) {
    if (inst.op == Op::TapeStore && passesVariance(access.record[i]))
      isSettled &= !fields.insert({access.layout, i}).second;
    if (inst.op == Op::TapeLoad && (hasOwnRecords(access.layout) || fieldVaries(access.layout, i)))
      mark(access.record[i]);
  }
}

} // namespace talus::vectorize
