#include "passes/analysis/ArrayCounts.h"

#include "ir/Views.h"

namespace talus {
namespace {

bool isLoop(const Inst& inst) { return inst.op == Op::For || inst.op == Op::While; }

} // namespace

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
  return count->definedBy(Op::ArrayCount) ? origin(count->def->operands[0]) : count;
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
  for (Value* result : inst.results) {
    if (!result->type.isArray()) continue;
    Value* ifTrue = origin(inst.body(0).terminator().operands[result->index]);
    if (ifTrue == origin(inst.body(1).terminator().operands[result->index])) origins[result] = ifTrue;
  }
}

void ArrayCounts::noteResults(const Inst& inst) {
  switch (inst.op) {
  case Op::Update:
    origins[inst.result()] = origin(inst.attributes.indices.empty() ? inst.operands.back() : inst.operands[0]);
    break;
  case Op::Take:
  case Op::MatrixProduct: origins[inst.result()] = origin(inst.operands[0]); break;
  case Op::ArrayRepeat:
  case Op::ArrayAllocate: origins[inst.result()] = originOfCount(inst.operands.back()); break;
  case Op::If: noteIf(inst); break;
  case Op::For:
  case Op::While: {
    Loop loop(inst);
    for (Value* result : inst.results)
      if (isKept(loop.carried[result->index])) origins[result] = origin(loop.initial[result->index]);
    break;
  }
  default: break;
  }
}

} // namespace talus
