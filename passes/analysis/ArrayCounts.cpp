#include "passes/analysis/ArrayCounts.h"

#include "ir/Views.h"

namespace talus {

Value* requestedCount(const Inst& inst) {
  if (inst.op == Op::ArrayRepeat) return inst.as<op::ArrayRepeat>().count;
  if (inst.op == Op::ArrayAllocate) return inst.as<op::ArrayAllocate>().count;
  return nullptr;
}

// Whether a loop keeps a count shows only at the end of its body, so the origins inside it take a second pass.
ArrayCounts::ArrayCounts(const Function& function) {
  findKeptCounts(function.entry());
  forgetOrigins();
  noteOrigins(function.entry());
}

Value* ArrayCounts::origin(Value* array) const {
  Value* known = origins.lookup(array);
  return known ? known : array;
}

Value* ArrayCounts::originOfCount(Value* count) const {
  auto counted = count->match<op::ArrayCount>();
  return counted ? origin(counted->array) : count;
}

void ArrayCounts::findKeptCounts(const Block& block) {
  for (const Inst* inst : block.insts) {
    for (const Region& region : inst->regions) findKeptCounts(*region.front());
    if (isLoop(*inst)) {
      Loop loop(*inst);
      for (size_t i = 0; i < loop.carried.size(); ++i) {
        if (!loop.carried[i]->type.isArray()) continue;
        Value* next = origin(loop.next[i]);
        kept[loop.carried[i]] = next == loop.carried[i] || next == origin(loop.initial[i]);
      }
    }
    noteResults(*inst);
  }
}

void ArrayCounts::noteOrigins(const Block& block) {
  for (const Inst* inst : block.insts) {
    if (isLoop(*inst)) enterLoop(*inst);
    for (const Region& region : inst->regions) noteOrigins(*region.front());
    noteResults(*inst);
  }
}

void ArrayCounts::enterLoop(const Inst& inst) {
  Loop loop(inst);
  for (size_t i = 0; i < loop.carried.size(); ++i)
    if (isKept(loop.carried[i])) origins[loop.carried[i]] = origin(loop.initial[i]);
}

void ArrayCounts::noteIf(const Inst& inst) {
  Choice choice(inst);
  for (Value* result : inst.results) {
    if (!result->type.isArray()) continue;
    Value* ifTrue = origin(choice.yielded(0, result));
    if (ifTrue == origin(choice.yielded(1, result))) origins[result] = ifTrue;
  }
}

void ArrayCounts::noteResults(const Inst& inst) {
  if (auto update = inst.match<op::Update>(); update && update->path.empty()) {
    origins[inst.result()] = origin(update->element);
  } else if (Value* changed = changedInPlace(inst)) {
    origins[inst.result()] = origin(changed);
  } else if (Value* count = requestedCount(inst)) {
    origins[inst.result()] = originOfCount(count);
  } else if (inst.op == Op::If) {
    noteIf(inst);
  } else if (isLoop(inst)) {
    Loop loop(inst);
    for (Value* result : inst.results)
      if (isKept(loop.carried[result->index])) origins[result] = origin(loop.initial[result->index]);
  }
}

} // namespace talus
